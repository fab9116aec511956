"""Packing a staged tree with the field's own programs."""

import platform
import shlex
import shutil
import stat
import tarfile
import uuid
from pathlib import Path
from typing import Literal, assert_never

from stackgen.deploy.export.contents import Export
from stackgen.errors import InputError, UnavailableError
from stackgen.model.container import Container
from stackgen.runtimes.apptainer import Apptainer, apptainer_environment
from stackgen.runtimes.images import Image, find_image, make
from stackgen.runtimes.oci import Podman
from stackgen.runtimes.podman_session import podman_command
from stackgen.support.processes import ask

Format = Literal["squashfs", "sif", "oci", "tar"]

_PROGRAMS: dict[Format, tuple[str, str]] = {
    "squashfs": ("mksquashfs", "install the squashfs-tools package, version 4.4 or newer"),
    "sif": (Apptainer.program, Apptainer.remedy),
    "oci": (Podman.program, Podman.remedy),
}
# Named so that a login shell reads it after the module tool's own file.
_PROFILE = "/etc/profile.d/zz-stackgen.sh"


def check_program(kind: Format) -> None:
    program, remedy = _PROGRAMS.get(kind, ("", ""))
    if program and not shutil.which(program):
        raise UnavailableError(f"--as {kind} needs {program}, which is not on PATH; {remedy}")


def write_as(kind: Format, export: Export, work: Path, out: Path, base: Container | None) -> None:
    """Pack the folder `tree` in `work`."""
    match kind:
        case "tar":
            _tar(export, work / "tree", out)
        case "squashfs":
            # With -all-root, a licence group would lose its files.
            owners = ["-force-uid", "0"] if export.is_restricted else ["-all-root"]
            flags = [*owners, "-mkfs-time", "0", "-no-xattrs", "-noappend", "-no-progress"]
            # It refuses -mkfs-time beside that variable, which would also change the files' times.
            argv = ["env", "-uSOURCE_DATE_EPOCH", "mksquashfs", str(work / "tree"), str(out)]
            make("the squashfs", [*argv, *flags])
        case "sif":
            _sif(export, work, out, Apptainer(_base_image(export, base)).path)
        case "oci":
            _oci(export, work, out, Podman(_base_image(export, base)).stored_image())
        case _:
            assert_never(kind)


def _tar(export: Export, staged: Path, out: Path) -> None:
    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.uname = 0, "root"
        if member.mode & stat.S_IROTH:
            member.gid, member.gname, member.mode = 0, "root", member.mode & 0o755
        return member

    with tarfile.open(out, "w") as archive:
        archive.add(staged, export.tree.root.relative_to("/"), filter=owned_by_root)


def _sif(export: Export, work: Path, out: Path, base: Path) -> None:
    # %files would follow symbolic links.
    copies = {work / "tree": str(export.tree.root), _profile(export, work): _PROFILE}
    lines = ["Bootstrap: localimage", f"From: {base}", "%setup"]
    for source, target in copies.items():
        inside = f'"$APPTAINER_ROOTFS"{shlex.quote(target)}'
        lines.append(f'mkdir -p "$(dirname {inside})"')
        lines.append(f"cp -RPT --preserve=mode,timestamps {shlex.quote(str(source))} {inside}")
    (work / "stack.def").write_text("\n".join([*lines, ""]), encoding="utf-8")
    argv = [Apptainer.program, "build", str(out), str(work / "stack.def")]
    make("the SIF file", argv, apptainer_environment())


def _oci(export: Export, work: Path, out: Path, base: str) -> None:
    copies = [f"COPY tree {export.tree.root}", f"COPY {_profile(export, work).name} {_PROFILE}"]
    (work / "Containerfile").write_text("\n".join([f"FROM {base}", *copies, ""]), encoding="utf-8")
    podman, tag = podman_command(), f"localhost/stackgen-export:{uuid.uuid4().hex[:12]}"
    try:
        make("the image", [*podman, "build", "--layers=false", f"--tag={tag}", str(work)])
        make("the archive", [*podman, "save", "--format=oci-archive", f"--output={out}", tag])
    finally:
        ask(*podman, "rmi", "--no-prune", tag)


def _profile(export: Export, work: Path) -> Path:
    """What puts the modules on the path of a login shell in the image."""
    live, script = export.tree.live, export.tree.root / "init.sh"
    if any(partition for partition, _ in export.slots):
        lines = [f". {script}"]
    else:
        lines = [f"module use {live.modules(tool)}" for _, tool in reversed(export.slots)]
    file = work / "profile.sh"
    file.write_text("\n".join([*lines, ""]), encoding="utf-8")
    file.chmod(0o644)
    return file


def _base_image(export: Export, base: Container | None) -> Image:
    """`base`, or else the system that the modules were built on."""
    if base:
        return find_image(base, Path())
    place, *others = {each.place.image: each.place for each in export.entries}.values()
    if others:
        raise InputError("these modules were built on several systems; name one with --base")
    if place.container:
        return find_image(place.container, place.project)
    system = platform.freedesktop_os_release()
    if system["ID"] != "debian" or "VERSION_CODENAME" not in system:
        raise InputError(
            f"these modules were built on {place.image.removeprefix('host-')}, with no container; "
            "give --base an image or a root folder of that system, with Lmod in it"
        )
    return find_image(Container(debian=system["VERSION_CODENAME"]), Path())
