"""This machine's GPUs, and what a container needs in order to use them."""

import os
from dataclasses import dataclass
from pathlib import Path

from stackgen.runtimes.command import PRIVATE, Mount
from stackgen.support.processes import ask

DRIVER_FOLDER = PRIVATE / "nvidia"
NVIDIA_ICD = "libnvidia-opencl.so.1\n"
"""The file that tells the OpenCL loader about NVIDIA's driver."""


@dataclass(frozen=True)
class GpuDevices:
    """The device files of each vendor's GPUs. False where there is none."""

    nvidia: tuple[Path, ...] = ()
    amd: tuple[Path, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.devices)

    @property
    def devices(self) -> tuple[Path, ...]:
        return self.nvidia + self.amd


def find_gpus(dev: Path = Path("/dev")) -> GpuDevices:
    """The GPUs that have a loaded driver."""
    nvidia: tuple[Path, ...] = ()
    amd: tuple[Path, ...] = ()
    if any(dev.glob("nvidia[0-9]*")):
        files = (*dev.glob("nvidia*"), *dev.glob("nvidia-caps/*"))
        nvidia = tuple(sorted(file for file in files if not file.is_dir()))
    if (dev / "kfd").exists():
        amd = (dev / "kfd", *sorted(dev.glob("dri/renderD*")))
    return GpuDevices(nvidia, amd)


def lacks_unified_memory(gpus: GpuDevices) -> bool:
    """Whether NVIDIA's GPUs are without `nvidia-uvm`, which CUDA and OpenCL both need."""
    names = {device.name for device in gpus.nvidia}
    return "nvidiactl" in names and "nvidia-uvm" not in names


def gpus_for_container() -> GpuDevices:
    """The GPUs, with `nvidia-uvm`: the driver makes it on first use, but not in a container."""
    if lacks_unified_memory(find_gpus()):
        ask("nvidia-modprobe", "-u", "-c=0")
    return find_gpus()


def driver_on_library_path() -> list[Path]:
    """The folders of `LD_LIBRARY_PATH` that hold NVIDIA's driver, as on some cloud machines."""
    folders = (Path(each) for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each)
    return [each for each in folders if each.name != "stubs" and (each / "libcuda.so.1").exists()]


def nvidia_driver() -> list[Mount]:
    """The driver's libraries, which must match the kernel and so cannot come from an image."""
    folders = driver_on_library_path()
    for line in ask("/sbin/ldconfig", "-p")[1].splitlines():
        entry, _, path = line.partition(" => ")
        if "libcuda.so.1 " in entry and "64" in entry:
            folders.append(Path(path).parent)
    for folder in folders:
        if folder.name != "stubs" and (folder / "libcuda.so.1").exists():
            libraries = (*folder.glob("libcuda.so*"), *folder.glob("libnvidia-*.so*"))
            return [
                Mount(library.resolve(), DRIVER_FOLDER / library.name)
                for library in sorted(libraries)
                if library.exists()
            ]
    return []
