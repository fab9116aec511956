"""Software that has no recipe: a tool's own file describes it, or it was adopted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stackgen.model.adopted import AdoptedExternal, AdoptedInstallation
from stackgen.model.fields import FORMAT, Tool
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.resolved_steps import Steps
from stackgen.model.spec import Setting, Spec, entry_name
from stackgen.model.system_rules import DependencyType
from stackgen.model.tools import Toolchain
from stackgen.model.versions import Version

AT_RUN_TIME = frozenset[DependencyType](["build", "link"])
TO_BUILD = frozenset[DependencyType](["build"])
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class CollectedDependency:
    """One dependency, as its tool names it."""

    addresses: tuple[str, ...]
    """Those that may meet it, in the order in which the tool looks."""
    types: frozenset[DependencyType] = AT_RUN_TIME
    is_external: bool = False
    """Whether it is a module that the tool does not build."""
    may_be_external: bool = False
    """Whether it is taken for one where the collection has no file of it."""


@dataclass(frozen=True, eq=False)
class CollectedBuild:
    """One installation's worth of a tool's collection."""

    tool: Tool
    address: str
    """What its dependents call it: EasyBuild's module, or Spack's hash."""
    module: str
    package: Package
    """A stand-in for a recipe, with its one version."""
    steps: Steps
    """Its downloads and patches, as far as they are known."""
    needs: tuple[CollectedDependency, ...] = ()
    toolchain: Toolchain = field(default_factory=Toolchain)
    suffix: str = ""
    variants: Mapping[str, Setting] = field(default_factory=dict)
    provides: tuple[str, ...] = ()
    known_as: tuple[str, ...] = ()
    """More names by which recipes may ask for it."""
    externals: Mapping[str, AdoptedExternal] = field(default_factory=dict)
    inputs: Mapping[str, object] = field(default_factory=dict)
    """All else that can change its files, by name."""
    module_inputs: object = ()
    content: bytes = b""
    """What the tool is given: the easyconfig, or the lock file of the solve."""
    hidden: bool = False
    is_solved: bool = True
    """False for a stand-in that has only the entry's name, since the tool was not asked."""
    adopted: AdoptedInstallation | None = None

    @property
    def version(self) -> Version:
        return next(iter(self.package.recipe.versions))


def version_of(label: str) -> str:
    """A tool's version as one that a recipe could have."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", label)[:100].strip("._-") or "0"


def stand_in(
    tool: Tool,
    name: str,
    label: str,
    about: Mapping[str, Any],
    file: str = "",
    files: Mapping[str, bytes] | None = None,
) -> Package:
    """A package that only `tool` builds. `about` has its description, home page and licence."""
    version = version_of(label)
    texts = {key: _CONTROL.sub(" ", str(value or "")).strip() for key, value in about.items()}
    labels = {"labels": {"easybuild": label}} if tool == "easybuild" and label != version else {}
    document = {
        "format": FORMAT,
        "name": name,
        "description": texts.get("description") or name,
        "homepage": " ".join(texts.get("homepage", "").split()) or "(none)",
        "license": " ".join(texts.get("license", "").split()),
        "versions": {version: labels},
        "build": {"system": "native"},
        tool: {"defaults": False},
    }
    return Package(Recipe.model_validate(document), files or {}, file, is_a_recipe=False)


def unsolved(tool: Tool, text: str) -> CollectedBuild:
    """A stand-in for an entry, where its tool is not asked."""
    package = stand_in(tool, entry_name(text), "unknown", {})
    return CollectedBuild(tool, text, text, package, Steps(), is_solved=False)


def variants_in(text: str) -> dict[str, Setting]:
    """Word by word, since Spack allows values that a recipe does not."""
    found: dict[str, Setting] = {}
    for word in text.split():
        name, has_value, values = word.partition("=")
        found |= {name: tuple(values.split(","))} if has_value else {word[1:]: word[0] == "+"}
    return found


def virtual_specs(collected: CollectedBuild) -> tuple[Spec, ...]:
    return tuple(map(Spec, collected.provides))
