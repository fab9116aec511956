"""What this machine has, found by asking it."""

import os
import platform
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stackgen.deploy.init.modules import available_modules, prefix_variable
from stackgen.deploy.init.nodes import SINFO, NodeGroup, read_nodes
from stackgen.deploy.init.software import NUMBER, Entry, answer, find_software
from stackgen.deploy.slurm import client
from stackgen.model import GpuArch, Version
from stackgen.model.machine import host_target
from stackgen.tools import BACKENDS

_PROGRAMS = {
    "gcc": ("g++", "-dumpfullversion", NUMBER),
    "llvm": ("clang++", "--version", rf"clang version {NUMBER}"),
    "cmake": ("cmake", "--version", NUMBER),
    "gmake": ("make", "--version", NUMBER),
    "meson": ("meson", "--version", NUMBER),
    "ninja": ("ninja", "--version", NUMBER),
    "cuda": ("nvcc", "--version", rf"\bV{NUMBER}"),
    "hip": ("hipconfig", "--version", r"^(\d+\.\d+)"),
}
_TOOLKITS = {
    "cuda": (("CUDA_HOME", "CUDA_PATH"), "/usr/local/cuda", "include/cuda_runtime.h"),
    "hip": (("ROCM_PATH", "HIP_PATH"), "/opt/rocm", "include/hip"),
}
_MODULE_NAMES = {"cmake": ("cmake",), "cuda": ("cuda", "cudatoolkit"), "hip": ("rocm", "hip")}
_KFD_NODES = Path("/sys/class/kfd/kfd/topology/nodes")


@dataclass(frozen=True)
class Machine:
    """The facts that go into a site."""

    provided: dict[str, Entry] = field(default_factory=dict)
    """As under a site's `provided`."""
    gpus: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    has_easybuild: bool = False
    spack: str = ""
    """Spack's version."""
    partitions: dict[str, bool] = field(default_factory=dict)
    """Slurm's, the default first, each with whether it has GPUs."""
    nodes: tuple[NodeGroup, ...] = ()
    """The kinds of node in those partitions."""
    target: str = ""
    """A target for this machine, such as x86_64_v3 or power9le."""
    os: str = ""
    """Its operating system, by Spack's name for it."""
    fortran: str = ""
    """The path of gfortran."""


def survey_machine() -> Machine:
    """Look around. Whatever does not answer is taken to be missing."""
    modules = available_modules()
    provided: dict[str, Entry] = dict(_programs())
    for name, titles in _MODULE_NAMES.items():
        # What a loaded module has put on PATH would be gone at the next login.
        is_lasting = name in provided and provided[name]["prefix"] in ("/usr", "/usr/local")
        if not is_lasting and (entry := _from_module(modules, titles, provided.get(name))):
            provided[name] = entry
    if hip := provided.get("hip"):
        provided |= _rocm(hip)
    provided |= _opencl(provided)
    provided |= find_software()
    fortran, llvm = _fortran(provided), provided.get("llvm")
    if fortran and llvm and not Path(llvm["prefix"], "bin/flang").exists():
        llvm["compilers"] = {"fortran": fortran}
    nodes = read_nodes(answer(*SINFO, env=client.environment()))
    with_gpus = {each.partition for each in nodes if each.has_gpus}
    tools = {tool.name: tool.installed_version() for tool in BACKENDS}
    return Machine(
        provided=provided,
        gpus=tuple(dict.fromkeys(_known([*_nvidia_gpus(), *amd_gpus()]))),
        modules=tuple(modules),
        has_easybuild=tools["easybuild"] is not None,
        spack=tools["spack"] or "",
        partitions={each.partition: each.partition in with_gpus for each in nodes},
        nodes=tuple(nodes),
        target=host_target(),
        os=_os_name(),
        fortran=fortran,
    )


def _os_name() -> str:
    """Spack keeps the minor release only for Ubuntu."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return ""
    name, version = release["ID"].replace("-", "_"), release.get("VERSION_ID", "")
    return name + (version if name == "ubuntu" else version.partition(".")[0]) if version else ""


def amd_gpus(nodes: Path = _KFD_NODES) -> Iterator[str]:
    """The driver gives gfx90a as 90010: two decimal digits for each of the last two places."""
    for file in sorted(nodes.glob("*/properties")):
        if number := int(_search(file, r"^gfx_target_version (\d+)") or 0):
            yield f"gfx{number // 10000}{number // 100 % 100:x}{number % 100:x}"


def _nvidia_gpus() -> list[str]:
    return answer("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").split()


def _known(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        with suppress(ValueError):
            yield GpuArch.parse(name).name


def _programs() -> Iterator[tuple[str, dict[str, str]]]:
    for name, (program, flag, pattern) in _PROGRAMS.items():
        for file in _places(name, program):
            if version := re.search(pattern, answer(str(file), flag), re.MULTILINE):
                yield name, {"version": version[1], "prefix": str(file.parent.parent)}
                break


def _places(name: str, program: str) -> list[Path]:
    """Where the program may be installed, the likeliest first."""
    variables, usual, header = _TOOLKITS.get(name, ((), "", ""))
    files = []
    if found := shutil.which(program):
        file = Path(found).absolute()
        # A link in /usr/bin, or a folder of ccache's, is not where the software is.
        files = [file.resolve(), file, Path("/usr/bin", program)]
    homes = filter(None, [*map(os.environ.get, variables), usual])
    files += [Path(home, "bin", program).resolve() for home in homes]
    # Nor is a script that starts a toolkit's compiler, which has no headers beside it.
    return [
        each
        for each in files
        if each.match(f"bin/{program}") and (each.parent.parent / header).exists()
    ]


def _from_module(
    modules: Iterable[str], titles: tuple[str, ...], on_path: dict[str, str] | None
) -> dict[str, str] | None:
    """The module with the version that is on PATH; if nothing is, the newest."""
    named = (re.fullmatch(rf"([\w-]+)/{NUMBER}[\w.+-]*", module) for module in modules)
    versions = {each[0]: each[2] for each in named if each and each[1].lower() in titles}
    if on_path:
        minor = on_path["version"].split(".")[:2]
        versions = {name: each for name, each in versions.items() if each.split(".")[:2] == minor}
    if not versions:
        return None
    module = max(versions, key=lambda name: (Version.parse(versions[name]), -len(name)))
    return {"version": versions[module], "module": module, **prefix_variable(module)}


def _rocm(hip: dict[str, str]) -> dict[str, dict[str, str]]:
    if "prefix" not in hip:
        return {"hip": hip | {"spack": "hip+rocm"}, "rocm-cmake": hip}
    prefix = Path(hip["prefix"])
    # The last part of HIP's own version is a build number, not ROCm's patch level.
    hip = hip | {"version": _search(prefix / ".info/version", NUMBER) or hip["version"]}
    found = {"hip": hip | {"spack": "hip+rocm"}}
    if any(prefix.glob("share/rocm*/cmake/ROCM*Config.cmake")):
        found["rocm-cmake"] = hip
    return found


def _opencl(provided: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    toolkits = (provided.get(name, {}).get("prefix") for name in _TOOLKITS)
    for prefix in map(Path, ["/usr", "/usr/local", *filter(None, toolkits)]):
        libraries = (*prefix.glob("lib*/libOpenCL.so"), *prefix.glob("lib/*/libOpenCL.so"))
        header = prefix / "include/CL/cl.h"
        if libraries and header.exists():
            levels = re.findall(r"CL_VERSION_(\d)_(\d)", header.read_text(errors="replace"))
            version = ".".join(max(levels, default=("1", "2")))
            # Spack knows an installed OpenCL only as this loader.
            loader = answer("pkg-config", "--modversion", "ocl-icd") or "2.3.2"
            spack = f"ocl-icd@{loader}+headers"
            return {"opencl": {"version": version, "prefix": str(prefix), "spack": spack}}
    return {}


def _fortran(provided: dict[str, Entry]) -> str:
    """GCC's Fortran compiler, which is a package of its own on most systems."""
    program = Path(provided["gcc"]["prefix"], "bin/gfortran") if "gcc" in provided else None
    return str(program) if program and program.exists() else ""


def _search(file: Path, pattern: str) -> str:
    with suppress(OSError):
        if match := re.search(pattern, file.read_text(errors="replace"), re.MULTILINE):
            return match[1]
    return ""
