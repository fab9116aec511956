"""The instructions in x86-64 code that a processor lacks, as iced-x86 decodes them."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from iced_x86 import CpuidFeature, Decoder, EncodingKind, FlowControl, Instruction, Mnemonic

from stackgen.building.inspection.elf import ElfCode, ElfFunction, native_objects

INSTRUCTION_SET = re.compile(
    r"avx|(?<![a-z])(ss?se|fma|xop|bmi|zen(?=\d)|znver|skx|knl)(?![a-z])|f16c|popcnt|lzcnt|gfni"
    r"|vnni|x86[-_](64[-_])?v[234]|nehalem|sandy_?bridge|haswell|broadwell|skylake|icelake"
    r"|sapphirerapids|cooperlake|bulldozer|piledriver|ssse3|sse4",
    re.IGNORECASE,
)
"""In the name of a file or a function, it says that the caller has to choose."""
# By iced-x86's name, the flags in /proc/cpuinfo of what compilers generate by themselves.
# SSE3 is left out: conda-forge and others take it for granted, and every node has it.
_FLAGS = {
    "LZCNT": "abm",
    "AVX512_VBMI": "avx512vbmi",
    "AVX512_IFMA": "avx512ifma",
    **{
        name: name.lower()
        for name in """SSSE3 SSE4_1 SSE4_2 SSE4A POPCNT MOVBE BMI1 BMI2 TBM AVX AVX2 FMA FMA4 XOP
        F16C GFNI AVX512F AVX512VL AVX512BW AVX512DQ AVX512CD AVX512_VBMI2 AVX512_VNNI
        AVX512_BITALG AVX512_VPOPCNTDQ""".split()  # noqa: SIM905
    },
}
_FLAG_OF = {getattr(CpuidFeature, name): flag for name, flag in _FLAGS.items()}
_CPUID = re.compile(b"\x0f\xa2")
_ASKS_A_LIBRARY = re.compile(
    rb"cpu_?(id|info|model|indicator|flags|feat|cap|has|have|support|detect|arch|level|type)"
    rb"|x86_?(has|check|feat)|(has|have|supports?)_?(avx|sse|simd)|ia32cap|getauxval"
    rb"|supportedtargets|chosentarget|_rtld_global_ro|simd_?(level|support)"
)
# `main`, constructors, and the clone of a function that is run if no other fits.
_ALWAYS_RUN = re.compile(r"main|MAIN__|_GLOBAL__sub_I_.*|.*\.default(\.\d+)?")
# Tables between functions decode as anything, but soon also as what no program holds.
_NOT_CODE = {
    getattr(Mnemonic, name)
    for name in """INVALID IN OUT INSB INSD OUTSB OUTSD CLI STI IRETD RETF INT1 ENTER XLATB
    LOOPE LOOPNE""".split()  # noqa: SIM905
}
_ZEROS = bytes(16)
_NEARBY = 128
"""Bytes within which a decoder that starts anywhere falls into step, or meets what is no code."""
_SAMPLES, _SAMPLE_BYTES = 64, 8192
_FEW, _MANY_FUNCTIONS, _CALL_DEPTH = 4, 20, 2


@dataclass
class InstructionSurvey:
    """What one program or library has that the target lacks."""

    asks_the_processor: bool = False
    flags: set[str] = field(default_factory=set)
    """Those that it needs outside the functions that are named for an instruction set."""
    function: str = ""
    """One that needs them."""
    is_unavoidable: bool = False
    """Whether a function needs them that is run on every processor."""
    with_avx: int = 0
    with_sse: int = 0
    """How many functions have AVX that the target lacks, and how many have the older SSE."""

    @property
    def has_no_fallback(self) -> bool:
        """Whether the flag was given to all of the code, and not to a few kernels."""
        is_all_avx = self.with_avx >= max(_MANY_FUNCTIONS, 10 * self.with_sse)
        return self.is_unavoidable or is_all_avx


@dataclass(frozen=True)
class _InstructionForm:
    """One of iced-x86's forms of an instruction."""

    lacking: frozenset[str]
    is_sse: bool
    is_data: bool
    flow: int


def survey(file: Path, available: frozenset[str]) -> InstructionSurvey:
    """Decode a file's code. `available` has the target's flags."""
    found = InstructionSurvey()
    for elf in native_objects(file):
        found.asks_the_processor |= bool(_ASKS_A_LIBRARY.search(elf.linked_names.lower()))
        for index, address, data in elf.code():
            found.asks_the_processor = found.asks_the_processor or _has_cpuid(data)
            _CodeSection(elf, index, address, data, available).add_to(found)
    return found


def _has_cpuid(data: bytes) -> bool:
    ends = (match.end() for match in _CPUID.finditer(data))
    last = (list(Decoder(64, data[max(0, end - _NEARBY) : end]))[-1] for end in ends)
    return any(each.mnemonic == Mnemonic.CPUID for each in last)


@cache
def _kind(code: Any, available: frozenset[str]) -> _InstructionForm:
    instruction = Instruction()
    instruction.code = code
    features, mnemonic = instruction.cpuid_features(), instruction.mnemonic
    # Compilers use tzcnt for every processor, since the older ones run it as bsf.
    flags = () if mnemonic == Mnemonic.TZCNT else filter(None, map(_FLAG_OF.get, features))
    is_old = instruction.encoding == EncodingKind.LEGACY
    is_sse = is_old and "xmm" in instruction.op_code().instruction_string
    lacking = frozenset(flags) - available
    return _InstructionForm(lacking, is_sse, mnemonic in _NOT_CODE, instruction.flow_control)


@dataclass
class _CodeSection:
    """Places in it are offsets from its start."""

    elf: ElfCode
    index: int
    address: int
    data: bytes
    available: frozenset[str]

    def add_to(self, found: InstructionSurvey) -> None:
        parts = [(0, len(self.data))]
        if found.asks_the_processor and (step := len(self.data) // _SAMPLES) > _SAMPLE_BYTES:
            # Then only the share of newer code matters, which samples show.
            parts = [(n * step, n * step + _SAMPLE_BYTES) for n in range(_SAMPLES)]
        # This first pass stays in compiled code, and is the only one for most files.
        codes = (map(attrgetter("code"), self._decode(*part)) for part in parts)
        kinds = {code: _kind(code, self.available) for code in set().union(*codes)}
        if not any(kind.lacking for kind in kinds.values()):
            found.with_sse += any(kind.is_sse for kind in kinds.values())
            return
        for start, end in parts:
            self._add_part(found, start, end, kinds)
        for function in self._functions:
            if _ALWAYS_RUN.fullmatch(function.name) and (flags := self._compiled_for(function)):
                found.is_unavoidable, found.function = True, function.name
                found.flags |= flags

    def _add_part(
        self, found: InstructionSurvey, start: int, end: int, kinds: dict[Any, _InstructionForm]
    ) -> None:
        """Functions are counted as the stretches between returns, which a stripped file has too."""
        notable = {
            code: kind
            for code, kind in kinds.items()
            if kind.lacking or kind.is_sse or kind.is_data or kind.flow == FlowControl.RETURN
        }
        hits: dict[tuple[int, Any], int] = {}
        stretch, tables, with_sse, with_avx = 0, [], set(), set()
        for instruction in self._decode(start, end):
            if not (kind := notable.get(code := instruction.code)):
                continue
            if kind.lacking:
                hits.setdefault((stretch, code), instruction.ip)
            elif kind.is_sse:
                with_sse.add(stretch)
            elif kind.is_data:
                tables.append(instruction.ip)
            else:
                stretch += 1
        for (stretch, code), place in hits.items():
            name = self._function_at(place)
            is_data = bisect(tables, place - _NEARBY) != bisect(tables, place + _NEARBY)
            is_data |= not name and _ZEROS in self.data[max(0, place - 32) : place + 32]
            if not (is_data or INSTRUCTION_SET.search(name)):
                found.flags |= kinds[code].lacking
                found.function = found.function or name
                if "avx" in kinds[code].lacking:
                    with_avx.add(stretch)
        found.with_avx += len(with_avx)
        found.with_sse += len(with_sse)

    def _compiled_for(self, function: ElfFunction) -> frozenset[str]:
        """What a function lacks, if it was compiled so and has not just a guarded line."""
        body = self._decode(function.start - self.address, function.end - self.address)
        kinds = [_kind(each.code, self.available) for each in body]
        hits = [kind.lacking for kind in kinds if kind.lacking]
        if len(hits) >= _FEW and not any(kind.is_sse for kind in kinds):
            return frozenset().union(*hits)
        return self._on_the_way(function.start - self.address, _CALL_DEPTH)

    def _on_the_way(self, place: int, depth: int) -> frozenset[str]:
        """What is lacking before the first branch, there or in the functions that it calls."""
        for instruction in self._decode(place, place + _SAMPLE_BYTES):
            kind, callee = _kind(instruction.code, self.available), instruction.near_branch_target
            if kind.lacking or kind.flow not in (FlowControl.NEXT, FlowControl.CALL):
                return kind.lacking
            # In an object file, the linker has yet to fill in the address.
            is_call = depth and self.address and callee and self._function_at(callee)
            if is_call and (lacking := self._on_the_way(callee, depth - 1)):
                return lacking
        return frozenset()

    @property
    def _functions(self) -> list[ElfFunction]:
        return self.elf.functions.get(self.index, [])

    def _function_at(self, place: int) -> str:
        address, functions = self.address + place, self._functions
        index = bisect(functions, address, key=attrgetter("start")) - 1
        return functions[index].name if index >= 0 and address < functions[index].end else ""

    def _decode(self, start: int, end: int) -> Iterator[Instruction]:
        return iter(Decoder(64, self.data[start:end], ip=max(0, start)))
