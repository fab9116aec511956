"""Writes a draft as a person would lay it out, with a comment on each guess."""

import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from stackgen.model.gpu import ARCH_VARIANT
from stackgen.model.spec import spell_variant
from stackgen.model.text import escape
from stackgen.support.yaml_text import WIDTH, dump
from stackgen.systems.drafting.findings import DetectedProject
from stackgen.upkeep.drafting import choices
from stackgen.upkeep.drafting.choices import ProposedDependency
from stackgen.upkeep.drafting.prose import one_line

_MOST_FILES = 3
_LONGEST_LINE = 200


@dataclass(frozen=True)
class DraftValue:
    """A key's value, and what it is a guess from; nothing for a fact."""

    value: Any
    guess: str = ""


@dataclass(frozen=True)
class DraftOutline:
    """All that a draft says."""

    about: Mapping[str, DraftValue]
    source: Mapping[str, DraftValue]
    versions: Mapping[str, DraftValue]
    found: DetectedProject
    variants: Mapping[str, str]
    """The variant of each option."""
    wishes: tuple[ProposedDependency, ...]
    optional: tuple[str, ...]
    warnings: tuple[str, ...]


def recipe_text(outline: DraftOutline, unmet: Collection[ProposedDependency]) -> str:
    """The dependencies that are `unmet` are written as comments."""
    found = outline.found
    head = _comment('Drafted by `stackgen new`. Check each "guess", and then remove its comment.')
    head += "".join(_comment(f"Warning: {each}.") for each in outline.warnings)
    sections = [
        f"{head}format: 1\n{_keys(outline.about)}",
        f"source:\n{_keys(outline.source, 2)}",
        f"versions:\n{_keys(outline.versions, 2)}",
        _variants(outline),
        _keys({"gpus": DraftValue({each: {"takes": "many"} for each in found.gpus}, "from CMake")}),
        _dependencies(outline, unmet),
        _build(outline, unmet),
        _sanity(found),
        _keys({"unsettled": DraftValue(found.unsettled or "")}),
    ]
    return "\n".join(filter(None, sections))


def _comment(text: str, indent: int = 0) -> str:
    margin = " " * indent + "# "
    lines = textwrap.wrap(one_line(text), WIDTH - len(margin), break_on_hyphens=False)
    return "".join(f"{margin}{line}\n" for line in lines)


def _keys(values: Mapping[str, DraftValue], indent: int = 0) -> str:
    text = ""
    for key, each in values.items():
        if each.value in ("", {}):
            continue
        first, _, rest = dump({key: each.value}, indent).partition("\n")
        remark = f"  # guess: {one_line(each.guess)}" if each.guess else ""
        if remark and len(first + remark) > WIDTH:
            text += f"{_comment(f'guess: {each.guess}', indent)}{first}\n{rest}"
        else:
            text += f"{first}{remark}\n{rest}"
    return text


def _variants(outline: DraftOutline) -> str:
    entries = {}
    for name, variant in outline.variants.items():
        option = outline.found.options[name]
        description = one_line(option.description)[:_LONGEST_LINE]
        entry: dict[str, Any] = {"description": description} if description else {}
        entry |= {"values": list(option.values)} if option.values else {}
        unneeded = option.default is True and choices.is_for_developers(variant)
        entry["default"] = False if unneeded else option.default
        entries[variant] = DraftValue(entry, "off, though upstream has it on" if unneeded else "")
    if not entries:
        return ""
    text = "guess: one for each option. Delete, with its option below, any that no user needs."
    if left := len(outline.found.options) - len(entries):
        text += f" {left} more options are left out."
    return f"{_comment(text)}variants:\n{_keys(entries, 2)}"


def _dependencies(outline: DraftOutline, unmet: Collection[ProposedDependency]) -> str:
    def lines(wishes: Collection[ProposedDependency]) -> str:
        text = ""
        for wish in wishes:
            kind = "build" if wish.for_building else ["build", "run"] if wish.at_run_time else ""
            keys = {"type": kind, "when": wish.when}
            entry = {"spec": wish.spec} | {key: value for key, value in keys.items() if value}
            text += dump([entry if len(entry) > 1 else wish.spec], 2)
        return text

    text = lines([wish for wish in outline.wishes if wish not in unmet])
    if unmet:
        text += _comment("As the site is, neither it nor a recipe can supply these:", 2)
        text += "".join(f"  #{line[1:]}\n" for line in lines(unmet).splitlines())
    if outline.optional:
        text += _comment(f"Used if they are found: {', '.join(outline.optional)}", 2)
    return text and f"dependencies:  # guess: from what the build looks for\n{text}"


def _build(outline: DraftOutline, unmet: Collection[ProposedDependency]) -> str:
    found = outline.found
    why = f"from {found.evidence}" if found.evidence else "the archive has no build system"
    text = "build:\n" + _keys({"system": DraftValue(found.system, why)}, 2)
    if not found.evidence and found.installed:
        text += _keys({"copy": DraftValue("include", "the folder of headers")}, 2)
    met = {wish.name for wish in outline.wishes if wish not in unmet}
    backend = next((x for x in (found.backend, found.backend.removeprefix("py-")) if x in met), "")
    text += _keys({"backend": DraftValue(backend, "from pyproject.toml")}, 2)
    text += _keys({"imports": DraftValue(found.imports or "", "the module that it installs")}, 2)
    options = _keys(dict(_options(outline, unmet)), 4)
    return text + (options and f"  options:\n{options}")


def _options(
    outline: DraftOutline, unmet: Collection[ProposedDependency]
) -> Iterator[tuple[str, DraftValue]]:
    found = outline.found
    for name, variant in outline.variants.items():
        option = found.options[name]
        other = (
            {} if option.is_passed_always else {"when": spell_variant(variant, not option.default)}
        )
        yield name, DraftValue({"variant": variant} | other)
    yield from (
        (name, DraftValue(value, f"from {found.evidence}")) for name, value in found.fixed.items()
    )
    for platform, name in found.gpus.items():
        yield name, DraftValue({"variant": ARCH_VARIANT[platform]})
    if ProposedDependency("hip") in outline.wishes and ProposedDependency("hip") not in unmet:
        yield "CMAKE_CXX_COMPILER", DraftValue("{hip.prefix}/bin/hipcc", "HIP code needs it")
    if found.minimum and tuple(map(int, found.minimum.split("."))) < (3, 5):
        yield (
            "CMAKE_POLICY_VERSION_MINIMUM",
            DraftValue("3.5", "CMake 4 refuses the project without it"),
        )


def _sanity(found: DetectedProject) -> str:
    files = [escape(path) for path in dict.fromkeys(found.installed)][:_MOST_FILES]
    keys = {
        "files": DraftValue(files or "", "files that it installs"),
        "commands": DraftValue(found.checks or "", "the module that it installs"),
    }
    text = _comment("After a first build, `stackgen sanity` adds checks from what was installed.")
    return f"{text}sanity:\n{_keys(keys, 2)}" if files or found.checks else text
