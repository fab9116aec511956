"""What differs between two builds of one package, for `deploy --dry-run`, `status` and `diff`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from stackgen.model.origin import Origin
from stackgen.model.spec import Setting, spell_variant
from stackgen.store.installation import BuildDescription, Inputs

_WORDS = {
    "revision": "deploy.revision",
    "group": "its licence group",
    **{name: f"its {name}" for name in ("toolchain", "compiler", "target", "processor")},
}


class InputChange(NamedTuple):
    """One input that differs."""

    summary: str
    details: tuple[str, ...]


def input_changes(old: BuildDescription, new: BuildDescription) -> list[InputChange]:
    """The most telling first. What either record does not know is not compared."""
    is_complete = old.inputs.is_complete and new.inputs.is_complete
    found = [
        *_of_machine(old.inputs, new.inputs, is_complete),
        *_of_recipe(old, new, is_complete),
        *_of_dependencies(old, new, is_complete),
        *(_of_settings(old.inputs, new.inputs) if is_complete else ()),
    ]
    found = [each for each in found if each.details]
    if not found and old.recipe != new.recipe and old.inputs != new.inputs:
        return [_single("its recipe changed")]
    return found or (
        [] if old.inputs == new.inputs else [_single("the site, or stackgen, changed")]
    )


def _of_machine(old: Inputs, new: Inputs, is_complete: bool) -> Iterator[InputChange]:
    if old.system != new.system:
        yield InputChange("the system that it is built on changed", ("built on another system",))
    known = _WORDS.keys() - ({"processor"} if not is_complete else set())
    known = known if old.options is not None and new.options is not None else {"revision"}
    for name in (name for name in _WORDS if name in known):
        was, now = getattr(old, name) or "none", getattr(new, name) or "none"
        if was != now:
            summary = f"{_WORDS[name]} changed from {was} to {now}"
            yield InputChange(summary, (f"{name} {was} -> {now}",))


def _of_recipe(
    old: BuildDescription, new: BuildDescription, is_complete: bool
) -> Iterator[InputChange]:
    before, after = old.inputs, new.inputs
    if before.version != after.version:
        yield _single(f"version {before.version} -> {after.version}")
    variants = (
        f"variant {_variant(before.variants, name)} -> {_variant(after.variants, name)}"
        for name in sorted(before.variants | after.variants)
        if before.variants.get(name) != after.variants.get(name)
    )
    yield InputChange("its variants changed", tuple(variants))
    pins = [[_pin(origin) for origin in each.sources] for each in (old, new)]
    if before.version == after.version and (
        pins[0] != pins[1] or (is_complete and before.sources != after.sources)
    ):
        lines = _sets("source", map(_source, old.sources), map(_source, new.sources))
        yield InputChange("its source changed", lines or ("source changed",))
    sums = [list(each.patches.values()) for each in (old, new)]
    if sums[0] != sums[1] or (is_complete and before.patches != after.patches):
        edited = (name for name, own in new.patches.items() if old.patches.get(name, own) != own)
        lines = (*_sets("patch", old.patches, new.patches), *(f"patch {n} changed" for n in edited))
        yield InputChange("its patches changed", lines or ("patches are applied differently",))
    if before.options is not None and after.options is not None:
        yield from _of_list("option", before.options, after.options)


def _of_dependencies(
    old: BuildDescription, new: BuildDescription, is_complete: bool
) -> Iterator[InputChange]:
    before, after = old.direct_dependencies, new.direct_dependencies
    stems = {key.rpartition("-")[0] for key in before.values()}
    for module, key in after.items():
        if key not in before.values():
            was_there = module in before or key.rpartition("-")[0] in stems
            detail = f"dependency {module} {'was rebuilt' if was_there else 'added'}"
            yield InputChange(f"its dependency {module} changed", (detail,))
    if not is_complete:
        return
    for module, key in before.items():
        if module not in after and key not in after.values():
            yield _single(f"dependency {module} removed")
    was = {each.name: each for each in old.inputs.dependencies}
    now = {each.name: each for each in new.inputs.dependencies}
    for name in sorted(was | now):
        own, other = was.get(name), now.get(name)
        if not (own and other):
            if (each := own or other) and each.provided is not None:
                yield _single(f"the provided {name} {'removed' if own else 'added'}")
        elif own.provided != other.provided:
            prefix = (own.provided or {}).get("prefix")
            has_moved = prefix and prefix != (other.provided or {}).get("prefix")
            how = f"is no longer the one in {prefix}" if has_moved else "changed"
            yield _single(f"the provided {name} {how}")
        elif own.types != other.types:
            yield _single(f"dependency {name} is now for {', '.join(other.types)}")


def _of_settings(old: Inputs, new: Inputs) -> Iterator[InputChange]:
    yield from _of_list("tool option", old.tool_options, new.tool_options)
    for path in _differing(old.settings, new.settings):
        yield _single(f"its setting {path} changed")


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for name in dict.fromkeys([*old, *new]):
        was, now = old.get(name, {}), new.get(name, {})
        if isinstance(was, dict) and isinstance(now, dict):
            yield from (f"{name}.{path}" for path in _differing(was, now))
        elif was != now:
            yield name


def _of_list(noun: str, old: tuple[str, ...], new: tuple[str, ...]) -> Iterator[InputChange]:
    if old != new:
        lines = _sets(noun, old, new) or (f"the order of its {noun}s changed",)
        yield InputChange("; ".join(lines), lines)


def _single(text: str) -> InputChange:
    return InputChange(text, (text,))


def _sets(noun: str, old: Iterable[str], new: Iterable[str]) -> tuple[str, ...]:
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    removed = [f"{noun} {each} removed" for each in before if each not in after]
    return (*removed, *(f"{noun} {each} added" for each in after if each not in before))


def _variant(variants: Mapping[str, Setting], name: str) -> str:
    return spell_variant(name, variants[name]) if name in variants else f"no {name}"


def _pin(origin: Origin) -> object:
    return origin.sha256 or origin.commit or (origin.url, origin.git, origin.tag, origin.branch)


def _source(origin: Origin) -> str:
    pin, address = origin.commit or origin.sha256, origin.url or origin.git
    return f"{address} ({pin[:8]})" if pin else str(address)
