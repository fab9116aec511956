"""A build's GPU architectures, as a package's methods see them.

The methods get two stand-ins. What they make of those shows how they would spell any number.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

from stackgen.model.gpu_lists import DOTTED, ArchitectureList
from stackgen.tools.importing.evaluator import HostFunction, HostObject, UnknownError

MARK = "\ue000"
"""Encloses a placeholder in evaluated text."""
NO_ARCHITECTURE = ("none", "auto")
"""Spack's values for a build that names none. A site always does."""

_STAND_IN = re.compile(rf"{MARK}(cuda_arch|amdgpu_target)#[12](\.?){MARK}")
_ONE = re.compile(rf"{MARK}(cuda_arch|amdgpu_target)(#[12])?{MARK}")


class Architectures(HostObject):
    """`spec.variants["cuda_arch"].value`. `takes_one` is called if only the first is used."""

    label = "the GPU architectures"

    def __init__(self, variant: str, takes_one: Callable[[], None]) -> None:
        self._variant, self._takes_one = variant, takes_one

    def __iter__(self) -> Iterator[str]:
        return (f"{MARK}{self._variant}#{number}{MARK}" for number in (1, 2))

    def __getitem__(self, index: Any) -> str:
        if index != 0:
            self.refuse()
        self._takes_one()
        return f"{MARK}{self._variant}{MARK}"

    def __bool__(self) -> bool:
        return True

    def __contains__(self, value: object) -> bool:
        if not is_no_architecture(value):
            self.refuse()
        return False

    def __eq__(self, other: object) -> bool:
        return other in self

    __hash__ = HostObject.__hash__


def is_no_architecture(value: object) -> bool:
    if isinstance(value, tuple | list):
        return bool(value) and all(map(is_no_architecture, value))
    return isinstance(value, str) and value in NO_ARCHITECTURE


def is_an_architecture(value: object) -> bool:
    return isinstance(value, str) and bool(_ONE.fullmatch(value))


def _cuda_flags(architectures: Any) -> list[str]:
    start = "--generate-code arch=compute_{0},code="
    return [f"{start}sm_{{0}} {start}compute_{{0}}".format(each) for each in architectures]


def _with_dots(architectures: Any) -> list[str]:
    return [_STAND_IN.sub(lambda found: f"{found[0][:-1]}.{MARK}", x) for x in architectures]


def helpers() -> dict[str, dict[str, HostFunction]]:
    """By base class, its functions that spell architectures."""
    functions: dict[str, dict[str, Callable[[Any], Any]]] = {
        "CudaPackage": {"cuda_flags": _cuda_flags, "compute_capabilities": _with_dots},
        "ROCmPackage": {"hip_flags": lambda targets: "--amdgpu-target=" + ",".join(targets)},
    }
    return {
        base: {name: HostFunction(name, each) for name, each in own.items()}
        for base, own in functions.items()
    }


def with_lists(text: str) -> str:
    """`text`, with one placeholder wherever it spells both stand-ins in turn."""
    while first := _STAND_IN.search(text):
        variant, start = first[1], first.start()
        second = text.find(f"{MARK}{variant}#2", start)
        end = text.rfind(MARK, 0, max(second, 0)) + 1
        one, between = text[start:end], text[end:second]
        if not one or not text.startswith(one.replace("#1", "#2"), second):
            raise UnknownError("it has an argument or a command for each GPU architecture")
        before, after = text[:start], text[second + len(one) :]
        head = _common_start(before[::-1], between[:0:-1])[::-1]
        between = between.removesuffix(head)
        tail = _common_start(after, between[:-1])
        pattern = head + _STAND_IN.sub(lambda found: DOTTED if found[2] else "*", one) + tail
        try:
            listed = ArchitectureList.parse(f"{variant}|{pattern}|{between.removeprefix(tail)}")
        except ValueError:
            raise UnknownError("a recipe cannot spell GPU architectures in this way") from None
        text = f"{before.removesuffix(head)}{MARK}{listed}{MARK}{after.removeprefix(tail)}"
    return text


def _common_start(first: str, second: str) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return "".join(letter for letter, _ in pairs)
