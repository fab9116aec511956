"""Whether the code is for the site's processor.

Instructions that the target lacks are sound in kernels that are picked at run time. So they are a
finding where nothing asks the processor what it has, or where there is nothing else to pick.
"""

import os
import platform
import re
from collections.abc import Iterator

from stackgen.building.inspection.files import COMMAND
from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.subject import InspectionSubject
from stackgen.model.machine import required_flags, target_family

_READS_CPUINFO = re.compile(r"/proc/cpuinfo|lscpu|cpuinfo\b")
_FLAGS_SHOWN = 4
# A file that is named for SSE is the one that callers pick for a processor without AVX.
_SSE = re.compile(r"(?<![a-z])ss?se(?![a-z])|ssse3|sse4", re.IGNORECASE)
_SSE_FLAGS = frozenset({"ssse3", "sse4_1", "sse4_2", "sse4a", "popcnt"})


def check_processor(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    target, files = subject.build.target, subject.files
    if not (target and (files.elf or files.archives)):
        return
    if not target_family(target) == platform.machine() == "x86_64":
        return
    from stackgen.building.inspection import elf, x86

    names = [each.name for each in subject.binaries if not each.damage] + files.archives
    available, surveys = required_flags(target), {}
    for name in names:
        if x86.INSTRUCTION_SET.search(_SSE.sub("", name)):
            continue
        claimed = _SSE_FLAGS if _SSE.search(name) else frozenset()
        try:
            surveys[name] = x86.survey(subject.folder / name, available | claimed)
        except elf.DAMAGED as error:
            yield InspectionFinding("instructions", name, f"its code cannot be read: {error}")
    suspects = {
        name: own
        for name, own in surveys.items()
        if own.flags and (own.has_no_fallback or not own.asks_the_processor)
    }
    if not suspects:
        return
    choosers = [name for name, own in surveys.items() if own.asks_the_processor]
    choosers = [name for name in choosers if name not in suspects]
    for name in (each for each in files.texts if each in files.scripts or each.endswith(".py")):
        text = subject.text(name)
        if _READS_CPUINFO.search(text) and x86.INSTRUCTION_SET.search(text):
            choosers.append(name)
    for name, own in suspects.items():
        if not any(subject.mentioning(_as_named_by_others(name), choosers)):
            flags = ", ".join(sorted(own.flags)[:_FLAGS_SHOWN])
            where = f" in {own.function}" if own.function else ""
            yield InspectionFinding(
                "instructions", name, f"it uses {flags}{where}, which {target} lacks"
            )


def _as_named_by_others(name: str) -> str:
    """What a file that starts or loads this one would call it."""
    base = os.path.basename(name)
    if COMMAND.fullmatch(name):
        return f"/{base}"  # The bare name of a package's program is in most of its files.
    return "".join(base.partition(".so")[:2])
