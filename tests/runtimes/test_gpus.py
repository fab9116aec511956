from stackgen.runtimes import gpus
from stackgen.runtimes.gpus import find_gpus, nvidia_driver


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_a_driver_without_a_card_and_a_display_adapter_are_no_gpu(tmp_path):
    touch(tmp_path, "nvidiactl", "dri/renderD128")
    assert not find_gpus(tmp_path)


def test_each_vendors_devices_are_found(tmp_path):
    nvidia = ["nvidia-caps/nvidia-cap1", "nvidia-uvm", "nvidia0", "nvidiactl"]
    touch(tmp_path, *nvidia, "kfd", "dri/renderD128", "dri/card0")
    found = find_gpus(tmp_path)
    assert set(found.nvidia) == {tmp_path / name for name in nvidia}
    assert found.amd == (tmp_path / "kfd", tmp_path / "dri/renderD128")


def test_the_drivers_libraries_are_taken_and_the_toolkits_stubs_are_not(tmp_path, monkeypatch):
    touch(tmp_path, "stubs/libcuda.so.1", "lib/libcuda.so.580", "lib/libnvidia-opencl.so.1")
    touch(tmp_path, "lib/libc.so.6")
    (tmp_path / "lib/libcuda.so.1").symlink_to("libcuda.so.580")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}/stubs:{tmp_path}/lib")
    assert {mount.inside.name: mount.source.name for mount in nvidia_driver()} == {
        "libcuda.so.1": "libcuda.so.580",
        "libcuda.so.580": "libcuda.so.580",
        "libnvidia-opencl.so.1": "libnvidia-opencl.so.1",
    }


def test_the_device_for_unified_memory_is_made_before_a_container_starts(tmp_path, monkeypatch):
    for name in ("nvidia0", "nvidiactl"):
        (tmp_path / name).touch()
    assert gpus.lacks_unified_memory(find_gpus(tmp_path))
    helper = tmp_path / "bin" / "nvidia-modprobe"
    helper.parent.mkdir()
    helper.write_text(f'#!/bin/sh\ntest "$*" = "-u -c=0" && touch {tmp_path}/nvidia-uvm\n')
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", str(helper.parent), prepend=":")
    monkeypatch.setattr(gpus, "find_gpus", lambda: find_gpus(tmp_path))
    assert tmp_path / "nvidia-uvm" in gpus.gpus_for_container().devices
