"""What an installation's hash covers, and what only its module depends on.

Every field of a build counts unless it is named here, so a new one cannot be forgotten. A field at
its default does not count, so a release that adds one rebuilds nothing. No rendered text counts.
"""

import dataclasses
from collections.abc import Container, Mapping
from functools import cache

from pydantic import BaseModel

from stackgen.model.build import AppliedPatch, Build, Download, Link, Steps
from stackgen.model.components import Component
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.origin import Origin
from stackgen.model.site import Provided
from stackgen.model.spec import Spec
from stackgen.model.text import Text
from stackgen.model.versions import Version

_WHERE_OFFERED = ("partition", "partitions", "toolchain_name", "toolchains", "hidden", "deprecated")
# These count in their resolved form, or through the tool's own installer.
_OF_BUILD = {*_WHERE_OFFERED, "package", "suffix", "steps", "provides", "skipped", "request"}
_OF_REQUEST = {*_WHERE_OFFERED, *TOOLS, "spec", "toolchain", "suffix", "options", "source"}
_OF_STEPS = {each.name for each in dataclasses.fields(Steps)}
_NOT_OF_MODULE = {name for name in _OF_STEPS if not name.startswith("module_")}
_NOT_OF_FILES = {"smoke", *(_OF_STEPS - _NOT_OF_MODULE)}
_SCALARS = {str, bool, int, type(None)}
_NAMES_AND_ADDRESSES: dict[type, set[str]] = {
    AppliedPatch: {"file_name", "file", "url"},
    Component: {"url", "mirrors", "type", "identity"},
    Download: {"file_name"},
    Link: {"provided_as"},
    Origin: {"mirrors", "content", "shape", "type"},
    Provided: {"identity"},
}


def file_inputs(build: Build, tool: Tool, keys: Mapping[Build, str]) -> object:
    """All that can change a build's files, as JSON. `keys` has those of its dependencies."""
    recipe, own = build.recipe, changed_fields(build, _OF_BUILD)
    own["variants"] = dict(sorted(build.variants.items()))
    parts = [
        (recipe.name_in(tool), recipe.version_in(tool, build.version), recipe.languages),
        own,
        changed_fields(build.steps, _NOT_OF_FILES),
        (recipe.build.system, recipe.build.targets, recipe.build.install_targets),
        changed_fields(build.request, _OF_REQUEST) if build.request else {},
    ]
    return plain(parts, tool, keys)


def module_inputs(build: Build, tool: Tool) -> object:
    """All that can change a build's module though the files stay the same, as JSON."""
    recipe, steps = build.recipe, changed_fields(build.steps, _NOT_OF_MODULE)
    parts = [
        (recipe.summary, recipe.description, recipe.homepage, recipe.docs),
        (recipe.module.category, recipe.module.whatis),
        steps,
    ]
    return plain(parts, tool)


def changed_fields(value: object, ignored: Container[str] = ()) -> dict[str, object]:
    """The fields of a dataclass or a model that are not at their defaults."""
    kind: type = type(value)
    return {
        name: own
        for name, default in _defaults(kind).items()
        if name not in ignored and (own := getattr(value, name)) is not default and own != default
    }


def plain(value: object, tool: Tool, keys: Mapping[Build, str] | None = None) -> object:
    """A value of the model as JSON, without what is there for another tool than `tool`."""
    kind: type = type(value)
    if kind in _SCALARS or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Text):
        if not value.placeholders:
            return [False, *value.parts]
        value = value.parts
    if isinstance(value, (tuple, list)):
        items = [item if type(item) in _SCALARS else plain(item, tool, keys) for item in value]
        # EasyBuild reads a tuple and a list differently.
        return [isinstance(value, list), *items]
    if isinstance(value, Build):
        return (keys or {})[value]
    if isinstance(value, dict) or (not _defaults(kind) and isinstance(value, Mapping)):
        return {
            str(key): item if type(item) in _SCALARS else plain(item, tool, keys)
            for key, item in value.items()
        }
    if isinstance(value, (set, frozenset)):
        return sorted([plain(item, tool, keys) for item in value], key=str)
    if isinstance(value, (Spec, Version)) or not _defaults(kind):
        return str(value)
    fields = changed_fields(value, _ignored(kind, tool))
    if isinstance(value, Origin) and value.sha256:
        # The checksum fixes the bytes, and the URL says only how they are unpacked or named.
        fields["url"] = value.extension or value.base_name
    return plain(fields, tool, keys)


@cache
def _ignored(kind: type, tool: Tool) -> set[str]:
    return {*_NAMES_AND_ADDRESSES.get(kind, ()), *TOOLS} - {tool}


@cache
def _defaults(kind: type) -> dict[str, object]:
    """The default of each field, in the order of their names; `None` where there is none."""
    found: dict[str, object] = {}
    if issubclass(kind, BaseModel):
        for name, info in kind.model_fields.items():
            found[name] = (
                None if info.is_required() else info.get_default(call_default_factory=True)
            )
    for each in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        default = each.default_factory() if callable(each.default_factory) else each.default
        found[each.name] = None if default is dataclasses.MISSING else default
    return dict(sorted(found.items()))
