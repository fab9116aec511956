"""What pyelftools reads from programs, libraries and object files."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import StringTableSection, SymbolTableSection

DAMAGED = (ELFError, ConstructError, ValueError, OverflowError, AssertionError)
"""What pyelftools raises for a file that is cut short or garbled."""
_LIBRARY = re.compile(r"\.so(\.[^/]*)?$")
_LINUX = ("ELFOSABI_SYSV", "ELFOSABI_LINUX")
_ARCHIVE_START, _MEMBER_HEADER, _MEMBER_SIZE = 8, 60, slice(48, 58)


@dataclass(frozen=True)
class ElfBinary:
    """An ELF file, as the dynamic loader sees it."""

    name: str
    interpreter: str = ""
    needed: tuple[str, ...] = ()
    run_path: tuple[str, ...] = ()
    soname: str = ""
    damage: str = ""

    @property
    def is_program(self) -> bool:
        """Whether the loader starts it. A few libraries, such as libc, can be started too."""
        return bool(self.interpreter) and not _LIBRARY.search(self.soname or self.name)


def read_binary(folder: Path, name: str) -> ElfBinary | None:
    """Nothing for a file that is for another processor or system, or for a GPU."""
    with open(folder / name, "rb") as file:
        try:
            elf = ELFFile(file)
            return _describe(elf, name) if _is_native(elf) else None
        except DAMAGED as error:
            return ElfBinary(name, damage=str(error) or "it is garbled")


class ElfFunction(NamedTuple):
    start: int
    end: int
    name: str


class ElfCode:
    """The code and the symbols of one ELF file."""

    def __init__(self, elf: Any) -> None:
        self._elf, self._sections = elf, {}
        for index in range(elf.num_sections()):
            # patchelf garbles some sections of Go programs, which still run.
            with suppress(*DAMAGED):
                self._sections[index] = elf.get_section(index)
        self._by_name = {section.name: section for section in self._sections.values()}

    def code(self) -> Iterator[tuple[int, int, bytes]]:
        """The index, the address and the bytes of each section of code."""
        for index, section in self._sections.items():
            if (
                section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
                and section["sh_type"] == "SHT_PROGBITS"
            ):
                yield index, section["sh_addr"], section.data()
        for segment in () if self._sections else self._elf.iter_segments("PT_LOAD"):
            if segment["p_flags"] & P_FLAGS.PF_X:
                yield 0, segment["p_vaddr"], segment.data()

    @cached_property
    def functions(self) -> dict[int, list[ElfFunction]]:
        """Those that have a symbol, by section and in order."""
        found: dict[int, list[ElfFunction]] = {}
        table = self._by_name.get(".symtab") or self._by_name.get(".dynsym")
        for symbol in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
            if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_size"]:
                start = symbol["st_value"]
                function = ElfFunction(start, start + symbol["st_size"], symbol.name)
                found.setdefault(symbol["st_shndx"], []).append(function)
        return {section: sorted(own) for section, own in found.items()}

    @property
    def linked_names(self) -> bytes:
        """The names of the symbols that it shares with other files."""
        table = self._by_name.get(".strtab" if self._elf["e_type"] == "ET_REL" else ".dynstr")
        return table.data() if isinstance(table, StringTableSection) else b""


def native_objects(file: Path) -> Iterator[ElfCode]:
    """An ELF file, or each one in a static library, if it is for this kind of machine."""
    with open(file, "rb") as stream:
        is_archive = stream.read(_ARCHIVE_START) == b"!<arch>\n"
        for part in _members(stream) if is_archive else [stream]:
            if _is_native(elf := ELFFile(part)):
                yield ElfCode(elf)


def _describe(elf: Any, name: str) -> ElfBinary:
    elf.header["e_shoff"] = 0  # The loader reads no sections, so they may be garbled.
    interpreter, tags = "", []
    for segment in elf.iter_segments():
        # A file of debug information has the segments of its program, with nothing in them.
        if segment["p_type"] == "PT_INTERP" and segment["p_filesz"]:
            interpreter = segment.get_interp_name()
        elif segment["p_type"] == "PT_DYNAMIC" and segment["p_filesz"]:
            tags = list(segment.iter_tags())
    if not tags:
        return ElfBinary(name)

    def values(attribute: str) -> list[str]:
        return [getattr(tag, attribute) for tag in tags if hasattr(tag, attribute)]

    run_path = ":".join(values("runpath") or values("rpath")).split(":")
    soname = "".join(values("soname"))
    return ElfBinary(
        name, interpreter, tuple(values("needed")), tuple(filter(None, run_path)), soname
    )


def _members(archive: io.BufferedReader) -> Iterator[io.BytesIO]:
    while header := archive.read(_MEMBER_HEADER):
        size = abs(int(header[_MEMBER_SIZE]))
        content = archive.read(size + size % 2)
        if content.startswith(b"\x7fELF"):
            yield io.BytesIO(content)


def _is_native(elf: Any) -> bool:
    return _machine(elf) == _this_machine() and elf["e_ident"]["EI_OSABI"] in _LINUX


def _machine(elf: Any) -> tuple[object, ...]:
    return elf["e_machine"], elf.elfclass, elf.little_endian


@cache
def _this_machine() -> tuple[object, ...]:
    with open("/proc/self/exe", "rb") as file:
        return _machine(ELFFile(file))
