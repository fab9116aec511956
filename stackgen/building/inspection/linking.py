"""Whether a program that users link against the installation's libraries can be built and run."""

import os
import re
from collections.abc import Iterator

from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.libraries import GPU_DRIVER, PUBLIC_LIBRARY
from stackgen.building.inspection.subject import InspectionSubject

_SHARED = re.compile(r"(lib.+?)\.so[.\d]*")
_FOR_DEVELOPERS = (".h", ".hh", ".hpp", ".hxx", ".mod", ".pc", ".cmake", ".a")
_MEMBER = re.compile(r"(.+)/\n")
_TABLE_OF_NAMES = re.compile(r"// {46}(\d+) *`\n")


def check_linking(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    yield from _absent_sonames(subject)
    for name in filter(PUBLIC_LIBRARY.fullmatch, subject.files.thin_archives):
        members = _members(subject, name)
        if absent := subject.session.absent(members):
            detail = f"it is a thin archive, and users will not have its member {min(absent)}"
            yield InspectionFinding("build-path", name, detail)


def _absent_sonames(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    """A program asks the loader for a library's soname, whatever file it was linked against."""
    suspects = {}
    for binary in subject.binaries:
        own, soname = _SHARED.fullmatch(os.path.basename(binary.name)), binary.soname
        is_linked = own and PUBLIC_LIBRARY.fullmatch(binary.name) and soname.startswith(own[1])
        if is_linked and soname not in subject.by_base_name and not GPU_DRIVER.fullmatch(soname):
            suspects[binary.name] = soname
    # Where there is nothing to compile against, the libraries may all be plug-ins.
    if not (suspects and any(name.endswith(_FOR_DEVELOPERS) for name in subject.files.names)):
        return
    folders = subject.session.search_path("LD_LIBRARY_PATH")
    places = {name: [f"{each}/{suspects[name]}" for each in folders] for name in suspects}
    absent = subject.session.absent(path for own in places.values() for path in own)
    hosts = [each for each in subject.files.elf if each not in suspects]
    for name, soname in suspects.items():
        is_plug_in = any(subject.mentioning(f"{os.path.basename(name)}\0", hosts))
        if absent.issuperset(places[name]) and not is_plug_in:
            detail = f"programs that link it will need its soname {soname}, which is not installed"
            yield InspectionFinding("missing-library", name, detail)


def _members(subject: InspectionSubject, name: str) -> list[str]:
    """The paths of the object files that a thin archive stands for."""
    with open(subject.folder / name, "rb") as file:
        text = file.read().decode("latin-1")
    if not (table := _TABLE_OF_NAMES.search(text)):
        return []
    names = os.fsdecode(text[table.end() : table.end() + int(table[1])].encode("latin-1"))
    folder = os.path.dirname(subject.path(name))
    return [os.path.join(folder, each) for each in _MEMBER.findall(names)]
