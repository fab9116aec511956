"""What a package says of GPUs: its platforms, and the statements that list every architecture."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stackgen.model.gpu import ARCH_VARIANT, PLATFORM_OF_VARIANT, SPACK_BASE, Platform
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.versioning import without_empty
from stackgen.tools.spack.importing.conditions import conjunction
from stackgen.tools.spack.importing.directives import Directive
from stackgen.tools.spack.importing.entries import Entries, entries_of
from stackgen.tools.spack.importing.hosts import VerbatimCall
from stackgen.tools.spack.importing.reading import STAND_IN, PackageFile

_ARCHITECTURE = re.compile(rf"\s*\b(cuda_arch|amdgpu_target)=(?:gfx)?{STAND_IN}\b")
_OF_THE_BASE = {"cuda": "Build with CUDA", "rocm": "Enable ROCm support"}


@dataclass(frozen=True)
class GpuCode:
    """A package's code for one platform."""

    when: str
    takes_many: bool
    is_default: bool
    """Whether the default build has it."""
    is_required: bool
    """Whether the package refuses every build without it."""


def platforms_of(file: PackageFile) -> dict[Platform, GpuCode]:
    listing = [each for own in file.per_architecture.values() for each in own]
    variants = {d.first: d for d in (*file.directives, *listing) if d.name == "variant"}
    found = {}
    for platform, name in ARCH_VARIANT.items():
        own, switch = variants.get(name), variants.get(platform)
        is_on = bool(switch and switch.keywords.get("default") is True)
        refusals = (each for each in file.called("conflicts") if not each.conditions)
        is_required = is_on and any(each.first == f"~{platform}" for each in refusals)
        keywords = own.keywords if own else {"multi": True}
        takes_many = bool(keywords.get("multi")) or isinstance(keywords.get("values"), VerbatimCall)
        if SPACK_BASE[platform] in file.bases:
            found[platform] = GpuCode(f"+{platform}", takes_many, is_on, is_required)
        elif own in listing and own and own.conditions in ((), (f"+{platform}",)):
            found[platform] = GpuCode(
                "".join(own.conditions), takes_many, is_on or not own.conditions, is_required
            )
    return found


def attempts(platforms: dict[Platform, GpuCode]) -> list[frozenset[Platform]]:
    """The sets of platforms whose builds EasyBuild might be given, the largest first."""
    sets = [frozenset(platforms), *(frozenset([each]) for each in platforms), frozenset()]
    needed = {name for name, code in platforms.items() if code.is_default}
    return [each for each in dict.fromkeys(sets) if needed <= each]


def gpu_entries(file: PackageFile, platforms: dict[Platform, GpuCode]) -> Entries:
    """The recipe's `gpus`, and the variants that the base classes declare."""
    own = {each.first for each in file.called("variant")}
    entries: Entries = []
    for platform, code in platforms.items():
        if platform not in own and SPACK_BASE[platform] in file.bases:
            variant = {"description": _OF_THE_BASE[platform], "default": False}
            entries.append((("variants", platform), variant))
        support = {"when": code.when, "takes": not code.takes_many and "one"}
        entries.append((("gpus", platform), without_empty(support)))
    return entries


def entries_for_all(
    statement: ast.stmt, directives: tuple[Directive, ...], platforms: dict[Platform, GpuCode]
) -> Entries:
    """What a statement over every architecture asks of dependencies, but for the architecture.

    A build hands that on by itself. Raises `UnknownError` if the statement says more.
    """
    entries: Entries = []
    for each in directives:
        if each.name == "conflicts" or (each.name, each.first) in _VARIANTS:
            continue
        if each.name == "variant":
            raise UnknownError(f'a recipe cannot list architectures in the variant "{each.first}"')
        branches = any(isinstance(node, ast.If | ast.IfExp) for node in ast.walk(statement))
        if each.name != "depends_on" or not isinstance(each.first, str) or branches:
            raise UnknownError("it does more than hand GPU architectures on")
        spec = _ARCHITECTURE.sub("", each.first)
        when = conjunction(filter(str.strip, _conditions(each, platforms)))
        if STAND_IN in spec + when:
            raise UnknownError("it does more than hand GPU architectures on")
        entries += entries_of(replace(each, args=(spec,), conditions=(when,) if when else ()))
    return entries


_VARIANTS = [("variant", name) for name in PLATFORM_OF_VARIANT]


def _conditions(directive: Directive, platforms: dict[Platform, GpuCode]) -> Iterator[str]:
    for condition in directive.conditions:
        yield _ARCHITECTURE.sub("", condition)
        for variant in _ARCHITECTURE.findall(condition):
            if PLATFORM_OF_VARIANT[variant] not in platforms:
                raise UnknownError(f"the variant {variant} is not the package's own")
            yield platforms[PLATFORM_OF_VARIANT[variant]].when
