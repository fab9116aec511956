"""The instructions in x86-64 code that a processor lacks, as iced-x86 decodes them."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from iced_x86 import CpuidFeature, Decoder, EncodingKind, FlowControl, Instruction, Mnemonic

from stackgen.install.inspection.elf import native_objects

INSTRUCTION_SET = re.compile(
    r"avx|sse\d|ssse3|(?<![a-z])sse(?![a-z])|fma(?![xdk])|xop|bmi[12]|f16c|popcnt|lzcnt|gfni|vnni"
    r"|x86[-_]64[-_]v[234]|x86_v[234]|nehalem|sandy_?bridge|haswell|broadwell|skylake|icelake"
    r"|sapphire|cooperlake|bulldozer|piledriver|(?<![a-z])(zen\d|znver\d|skx|knl)",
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
_ASKS_A_LIBRARY = re.compile(
    rb"(?i)cpu_?(id|info|model|indicator|flags|feat|cap|has|have|support|detect|arch|level|type)"
    rb"|x86_?(has|check|feat)|(has|have|supports?)_?(avx|sse|simd)|ia32cap|getauxval"
    rb"|SupportedTargets|ChosenTarget|_rtld_global_ro|CPUCapability|simd_?(level|support)"
)
_AT_START = re.compile(r"main|MAIN__|_GLOBAL__sub_I_.*")
# Tables between functions decode as anything, but soon also as what no program holds.
_NOT_CODE = {
    getattr(Mnemonic, name)
    for name in """INVALID IN OUT INSB INSD OUTSB OUTSD CLI STI IRETD RETF INT1 ENTER XLATB
    LOOPE LOOPNE""".split()  # noqa: SIM905
}
_ZEROS = bytes(16)
_NEAR_DATA = 192
_FEW = 4
_MANY_FUNCTIONS = 20


@dataclass
class Survey:
    """What one program or library has that the target lacks."""

    asks_the_processor: bool = False
    flags: set[str] = field(default_factory=set)
    """Those that it needs outside the functions that are named for an instruction set."""
    function: str = ""
    """One that needs them."""
    at_start: bool = False
    """Whether `main` or a constructor needs them."""
    with_avx: int = 0
    with_sse: int = 0
    """How many functions have AVX that the target lacks, and how many have the older SSE."""

    @property
    def has_no_fallback(self) -> bool:
        """Whether the flag was given to all of the code, and not to a few kernels."""
        is_all_avx = self.with_avx >= max(_MANY_FUNCTIONS, 10 * self.with_sse)
        return self.at_start or is_all_avx


@dataclass(frozen=True)
class _Kind:
    flags: frozenset[str]
    is_sse: bool
    is_data: bool
    mnemonic: int
    flow: int


def survey(file: Path, available: Collection[str]) -> Survey:
    """Decode all of a file's code. `available` has the target's flags."""
    found = Survey()
    for elf in native_objects(file):
        found.asks_the_processor |= bool(_ASKS_A_LIBRARY.search(elf.linked_names))
        for index, address, data in elf.code():
            # This first pass stays in compiled code, and is the only one for most files.
            kinds = {code: _kind(code) for code in set(map(attrgetter("code"), Decoder(64, data)))}
            found.asks_the_processor |= any(k.mnemonic == Mnemonic.CPUID for k in kinds.values())
            lacking = {code: own for code in kinds if (own := kinds[code].flags - {*available})}
            if lacking:
                _Section(address, data, kinds, lacking, elf.functions.get(index, [])).add_to(found)
            else:
                found.with_sse += any(each.is_sse for each in kinds.values())
    return found


@cache
def _kind(code: Any) -> _Kind:
    instruction = Instruction()
    instruction.code = code
    features, mnemonic = instruction.cpuid_features(), instruction.mnemonic
    # Compilers use tzcnt for every processor, since the older ones run it as bsf.
    flags = () if mnemonic == Mnemonic.TZCNT else filter(None, map(_FLAG_OF.get, features))
    is_old = instruction.encoding == EncodingKind.LEGACY
    is_sse = is_old and not {CpuidFeature.SSE, CpuidFeature.SSE2}.isdisjoint(features)
    is_sse &= not instruction.op_code().op_code_string.startswith(("0F 18", "NP 0F AE"))
    is_data = mnemonic in _NOT_CODE
    return _Kind(frozenset(flags), is_sse, is_data, mnemonic, instruction.flow_control)


@dataclass
class _Section:
    address: int
    data: bytes
    kinds: dict[int, _Kind]
    lacking: dict[int, frozenset[str]]
    functions: list[tuple[int, int, str]]

    def add_to(self, found: Survey) -> None:
        hits, tables, with_sse = self._scan()
        with_avx = set()
        for (stretch, code), place in hits.items():
            name = self._function_at(place)
            if not (INSTRUCTION_SET.search(name) or self._is_in_a_table(place, tables)):
                found.flags |= self.lacking[code]
                found.function = found.function or name
                with_avx |= {stretch} if "avx" in self.lacking[code] else set()
        found.with_avx += len(with_avx)
        found.with_sse += with_sse
        for start, end, name in self.functions:
            if _AT_START.fullmatch(name) and self._is_compiled_so(start, end):
                found.at_start, found.function = True, name

    def _scan(self) -> tuple[dict[tuple[int, int], int], list[int], int]:
        """Where it has what the target lacks, where it has no code, and how much of it has SSE.

        Code is counted in stretches between returns, which a stripped file has too. Of each
        instruction, the first in a stretch stands for the others.
        """
        hits: dict[tuple[int, int], int] = {}
        stretch, tables, with_sse = 0, [], set()
        notable = {
            code: kind
            for code, kind in self.kinds.items()
            if code in self.lacking or kind.is_sse or kind.is_data or kind.mnemonic == Mnemonic.RET
        }
        for instruction in Decoder(64, self.data, ip=self.address):
            if (code := instruction.code) not in notable:
                continue
            if code in self.lacking:
                hits.setdefault((stretch, code), instruction.ip)
            elif notable[code].is_sse:
                with_sse.add(stretch)
            elif notable[code].is_data:
                tables.append(instruction.ip)
            else:
                stretch += 1
        return hits, tables, len(with_sse)

    def _is_in_a_table(self, place: int, tables: list[int]) -> bool:
        offset = place - self.address
        if _ZEROS in self.data[max(0, offset - 64) : offset + 64] and not self._function_at(place):
            return True
        return bisect(tables, place - _NEAR_DATA) != bisect(tables, place + _NEAR_DATA)

    def _function_at(self, place: int) -> str:
        index = bisect(self.functions, (place + 1,)) - 1
        return self.functions[index][2] if index >= 0 and place < self.functions[index][1] else ""

    def _is_compiled_so(self, start: int, end: int) -> bool:
        """Whether a function is itself for a newer processor, and has not just a guarded line."""
        count, has_branched = 0, False
        for kind, is_lacking in self._decode(start, end):
            if is_lacking and not has_branched:
                return True
            count += is_lacking
            has_branched |= kind.flow not in (FlowControl.NEXT, FlowControl.CALL)
        return count >= _FEW and not any(kind.is_sse for kind, _ in self._decode(start, end))

    def _decode(self, start: int, end: int) -> Iterator[tuple[_Kind, bool]]:
        for each in Decoder(64, self.data[start - self.address : end - self.address]):
            yield _kind(each.code), each.code in self.lacking
