"""The recipe's entry for one directive. `UnknownError` means that it has to stay Python."""

import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from stackgen.errors import FieldPath
from stackgen.model.spec import Spec
from stackgen.model.text import escape
from stackgen.tools.importing.evaluator import UnknownError, is_plain
from stackgen.tools.importing.versioning import when, without_empty
from stackgen.tools.spack.importing.conditions import conjunction
from stackgen.tools.spack.importing.directives import Directive
from stackgen.tools.spack.importing.hosts import VerbatimCall

Entries = list[tuple[FieldPath, Any]]
"""Each place in the recipe with its value. A place that ends in `APPEND` is the end of a list."""
APPEND = -1

LANGUAGES = ("c", "cxx", "fortran")
_TYPES = ("build", "link", "run", "test")
BOOST_DEFAULTS = "Boost.with_default_variants"
"""A spec of Boost with its usual libraries, which many packages take from Boost's class."""


def is_for_boost(directive: Directive) -> bool:
    is_code = directive.name == "depends_on" and isinstance(directive.first, VerbatimCall)
    return is_code and directive.first.text == BOOST_DEFAULTS


def implied_entries(directive: Directive) -> Entries:
    """What a recipe can state beside a directive that stays Python, with no change to Spack."""
    return entries_of(replace(directive, args=("boost",))) if is_for_boost(directive) else []


def entries_of(directive: Directive) -> Entries:
    if directive.name not in _CONVERTERS:
        raise UnknownError(f"a recipe has no {directive.name}()")
    convert, known = _CONVERTERS[directive.name]
    if others := [key for key in directive.keywords if key not in known.split()]:
        raise UnknownError(f"a recipe has no {others[0]}= for {directive.name}()")
    if not is_plain([directive.args, dict(directive.keywords)]):
        raise UnknownError(f"a recipe cannot hold the arguments of this {directive.name}()")
    return convert(directive, conjunction(directive.conditions))


def _spec(text: Any) -> str:
    """A spec that the recipe reads as Spack does."""
    try:
        spec = Spec.parse(text) if isinstance(text, str) else Spec()
    except ValueError as error:
        raise UnknownError(str(error)) from None
    if not spec.name or not text.strip().startswith(spec.name):
        raise UnknownError("a recipe cannot hold this spec")
    return escape(text.strip())


def _texts(value: Any) -> list[str]:
    values: Iterable[Any] = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, str) for each in values):
        raise UnknownError("a value is not text")
    return list(values)


def _dependency(directive: Directive, condition: str) -> Entries:
    spec = _spec(directive.first)
    typed = _texts(directive.keywords.get("type", _TYPES[:2]))
    types = [kind for kind in _TYPES if kind in typed or typed == ["all"]]
    if Spec.parse(directive.first).name in LANGUAGES:
        if condition or spec not in LANGUAGES or types != ["build"]:
            raise UnknownError("a recipe's languages have no conditions")
        return [(("languages", APPEND), spec)]
    if not types:
        raise UnknownError("a dependency has no type")
    entry: Any = {"spec": spec, "type": types[0] if len(types) == 1 else types}
    entry = spec if types == ["build", "link"] else entry
    return [(("dependencies", APPEND), when(entry, condition, "spec"))]


def _variant(directive: Directive, condition: str) -> Entries:
    keywords = directive.keywords
    default, values = keywords.get("default"), keywords.get("values")
    entry = without_empty({"description": " ".join(_texts(keywords.get("description", "")))})
    if isinstance(default, bool) and values is None and not keywords.get("multi"):
        entry["default"] = default
    elif isinstance(default, str) and default.lower() not in ("", "true", "false"):
        if values is not None and (not isinstance(values, list | tuple) or "any" in values[:1]):
            raise UnknownError("a recipe cannot hold these values")
        entry["values"] = "any" if values is None else _texts(values)
        entry |= {"multi": True, "default": default.split(",")} if keywords.get("multi") else {}
        entry.setdefault("default", default)
    else:
        raise UnknownError("a recipe cannot hold this default")
    return [(("variants", _texts(directive.first)[0]), when(entry, condition, ""))]


def _conflict(directive: Directive, condition: str) -> Entries:
    both = conjunction([*_texts(directive.first), *filter(None, [condition])])
    entry = without_empty({"when": both, "message": directive.keywords.get("msg")})
    return [(("conflicts", APPEND), entry)]


def _requirement(directive: Directive, condition: str) -> Entries:
    specs = _texts(directive.args)
    if len(specs) != 1 or not re.fullmatch(r"(\s*[+~]\w+)+", specs[0]):
        raise UnknownError("only Spack can meet this requirement")
    entry = without_empty({"spec": specs[0].strip(), "message": directive.keywords.get("msg")})
    return [
        (
            ("requires", APPEND),
            when(entry if entry.keys() - {"spec"} else entry["spec"], condition, "spec"),
        )
    ]


def _provides(directive: Directive, condition: str) -> Entries:
    if len(directive.args) != 1:
        raise UnknownError("a recipe cannot provide several packages as one")
    return [(("provides", APPEND), when(_spec(directive.first), condition, "spec"))]


def _patch(directive: Directive, condition: str) -> Entries:
    keywords, [name] = directive.keywords, _texts([directive.first])
    details = {
        "sha256": keywords.get("sha256") if "://" in name else None,
        "subdir": keywords.get("working_dir", ".") != "." and keywords["working_dir"],
    }
    entry = {"url" if "://" in name else "file": name, **without_empty(details)}
    entry |= {"level": keywords["level"]} if keywords.get("level", 1) != 1 else {}
    return [(("patches", APPEND), when(name if [*entry] == ["file"] else entry, condition, "file"))]


def _resource(directive: Directive, condition: str) -> Entries:
    entry = dict(directive.keywords)
    name, placement = entry.pop("name", None), entry.pop("placement", None)
    if not (isinstance(name, str) and isinstance(placement, str)):
        raise UnknownError("only the archive tells where this resource goes")
    entry["path"] = posixpath.join(*_texts(entry.pop("destination", "")), placement)
    entry |= {"url": escape(entry["url"])} if "url" in entry else {}
    return [(("extra_sources", name), when(entry, condition, ""))]


def _license(directive: Directive, condition: str) -> Entries:
    if condition or directive.keywords:
        raise UnknownError("a recipe has one plain licence")
    return [(("license",), _texts([directive.first])[0])]


def _maintainers(directive: Directive, condition: str) -> Entries:
    return [(("maintainers", APPEND), name) for name in _texts(directive.args)]


_CONVERTERS: dict[str, tuple[Callable[[Directive, str], Entries], str]] = {
    "conflicts": (_conflict, "msg"),
    "depends_on": (_dependency, "type patches"),
    "license": (_license, "checked_by"),
    "maintainers": (_maintainers, ""),
    "patch": (_patch, "level working_dir sha256"),
    "provides": (_provides, ""),
    "requires": (_requirement, "msg"),
    "resource": (
        _resource,
        "name destination placement url sha256 git tag commit branch submodules",
    ),
    "variant": (_variant, "default description values multi"),
}
