"""Spells a recipe's names, versions, conditions and texts as Spack must see them."""

import keyword
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Iterable
from copy import copy
from dataclasses import replace
from typing import TypeVar

from stackgen.model.build import Build, Stack
from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.model.gpu_lists import DOTTED, ArchitectureList
from stackgen.model.options import BuildSettings
from stackgen.model.origin import origin_of
from stackgen.model.recipe import Dependency, Recipe
from stackgen.model.spec import Spec
from stackgen.model.text import COMPILERS, LIBDIR, Part, Placeholder, Text
from stackgen.model.versions import Interval, Version, VersionRange
from stackgen.support.python_syntax import Code, string, value
from stackgen.systems import system_of

H = TypeVar("H", bound=Hashable)

_NUMBER = r"(0|[1-9][0-9]*)"
# Spack's own way to each part of a version, and the versions for which it gives the typed text.
_VERSION_PARTS = {
    "": ("{}", ".*"),
    "major": ("{}.up_to(1)", rf"{_NUMBER}(\..*)?|[a-z]+"),
    "major_minor": ("{}.up_to(2)", rf"{_NUMBER}(\.{_NUMBER}(\..*)?)?|[a-z]+"),
    "minor": ("{}[1]", rf"{_NUMBER}\.{_NUMBER}(\..*)?"),
    "patch": ("{}[2]", rf"({_NUMBER}\.){{2}}{_NUMBER}(\..*)?"),
    "underscored": ("{}.underscored", ".*"),
    "dashed": ("{}.dashed", ".*"),
    "joined": ("{}.joined", ".*"),
}
_EXPRESSIONS = {
    "prefix": "self.prefix",
    "top": "self.stage.source_path",
    "work": "self.stage.path",
    "files": "self.package_dir",
    "jobs": "make_jobs",
    "root": "{}.prefix",
    "release": "{}.version",
    "short_release": "{}.version.up_to(2)",
    "libs": "{}.libs.ld_flags",
    "python": "{}.command.path",
}
_KNOWN: dict[str, str | Text] = {
    "libdir": LIBDIR,
    "site_packages": Text.parse("lib/python{python.version.major_minor}/site-packages"),
}


def class_name(name: str) -> str:
    spelled = "".join(word.capitalize() for word in name.split("-"))
    return f"_{spelled}" if spelled[0].isdigit() or keyword.iskeyword(spelled) else spelled


def folder_name(name: str, legacy: bool) -> str:
    """Spack 1 imports a package's folder as a Python module."""
    if legacy:
        return name
    return ("_" if name[0].isdigit() or keyword.iskeyword(name) else "") + name.replace("-", "_")


def dependency_type(dependency: Dependency) -> Code | None:
    """The `type=` of its directive."""
    kinds = dependency.type
    return None if kinds == ("build", "link") else value(kinds[0] if len(kinds) == 1 else kinds)


def label(recipe: Recipe, version: Version) -> Version:
    return recipe.versions[version].labels.spack or version


class _Labels:
    """What is asked about a recipe's versions once for each of them."""

    def __init__(self, recipe: Recipe) -> None:
        self.versions = recipe.versions
        self.any = any(release.labels.spack for release in recipe.versions.values())
        self.in_order = sorted(label(recipe, version) for version in recipe.versions)


_recent: dict[int, _Labels] = {}


def _labels(recipe: Recipe) -> _Labels:
    # A recipe cannot be a key. An entry holds its table of versions, so no other takes its id.
    if not (found := _recent.get(id(recipe.versions))):
        if len(_recent) > 256:
            _recent.clear()
        found = _recent[id(recipe.versions)] = _Labels(recipe)
    return found


def has_labels(recipe: Recipe) -> bool:
    return _labels(recipe).any


def covering(recipe: Recipe, versions: Collection[Version]) -> VersionRange:
    """A range that holds, of the recipe's versions, `versions` and no others."""
    every = _labels(recipe).in_order
    wanted = sorted(label(recipe, version) for version in versions)
    if len(wanted) < 2:
        return VersionRange.exactly(*wanted or [Version.parse("none")])
    low = None if wanted[0] == every[0] else wanted[0]
    high = None if wanted[-1] == every[-1] else wanted[-1]
    span = VersionRange((Interval(low, high),))
    start = bisect_left(every, wanted[0])
    # A range also holds what starts with its upper end, and that comes next in the order.
    near = every[max(start - 1, 0) : start + len(wanted) + 1]
    if [version for version in near if version in span] == wanted:
        return span
    return VersionRange.exactly(*wanted)


def grouped(versions: Iterable[Version], key: Callable[[Version], H]) -> dict[H, list[Version]]:
    """Versions that share a value, the largest group last so that it can be the default."""
    groups: dict[H, list[Version]] = {}
    for version in sorted(versions, reverse=True):
        groups.setdefault(key(version), []).append(version)
    return dict(sorted(groups.items(), key=lambda group: len(group[1])))


def values_of_rivals(build: Build, stack: Stack) -> list[tuple[str, str]]:
    """The variants' values that tell `build` from other builds that satisfy its spec in Spack."""
    marks: list[tuple[str, str]] = []
    for other in stack.builds_of(build.name, build.version):
        if other is build or "spack" in other.skipped:
            continue
        for name, values in other.variants.items():
            own = build.variants.get(name)
            if isinstance(values, tuple) and isinstance(own, tuple) and set(own) < set(values):
                marks += [(name, value) for value in values if own and value not in own]
    return list(dict.fromkeys(marks))


class RecipeSpeller:
    """Spells what one recipe says. It notes the modules that the code it returns needs."""

    def __init__(self, recipe: Recipe, stack: Stack) -> None:
        self.recipe, self.stack = recipe, stack
        self.modules: set[str] = set()
        self.is_case = False
        self.builds = [b for b in stack.builds_of(recipe.key) if "spack" not in b.skipped]
        self.origins = {version: origin_of(recipe, version) for version in recipe.versions}

    def of_case(self, settings: BuildSettings) -> "RecipeSpeller":
        """For one case of `build`, which no base class helps with."""
        own = copy(self)
        own.recipe, own.is_case = self.recipe.model_copy(update={"build": settings}), True
        return own

    def name(self, name: str) -> str:
        package = self.stack.packages.get(name)
        return package.recipe.name_in("spack") if package else name

    def spec(self, spec: Spec) -> Spec:
        """A condition on this recipe, or a spec of another, with Spack's names and labels."""
        package = self.stack.packages.get(spec.name)
        recipe = (package.recipe if package else None) if spec.name else self.recipe
        if recipe and spec.versions and has_labels(recipe):
            single = spec.versions.single
            if (
                single
                and single in recipe.versions
                and spec.versions == VersionRange.exactly(single)
            ):
                fitting = [single]
            else:
                fitting = [version for version in recipe.versions if version in spec.versions]
            spec = replace(spec, versions=covering(recipe, fitting))
        if spec.dependencies:
            spec = replace(spec, dependencies=tuple(map(self.spec, spec.dependencies)))
        name = self.name(spec.name)
        return spec if name == spec.name else replace(spec, name=name)

    def when(self, condition: Spec) -> str | None:
        """The `when=` of a directive."""
        return string(str(self.spec(condition))) if condition else None

    def test(self, *conditions: Spec) -> str:
        """An expression for whether all `conditions` hold; empty where they always do."""
        if not any(conditions):
            return ""
        spelled = dict.fromkeys(filter(None, map(self.when, conditions)))
        return " and ".join([f"self.spec.satisfies({each})" for each in spelled])

    def version_part(self, part: str, subject: str, versions: Iterable[Version]) -> str | None:
        """Spack's expression for a part of `versions`, if it gives the typed text for them all."""
        expression, fitting = _VERSION_PARTS[part]
        exact = fitting == ".*" or all(re.fullmatch(fitting, str(version)) for version in versions)
        return expression.format(subject) if exact and not has_labels(self.recipe) else None

    def text(self, text: Text) -> str:
        """An expression whose value is `text`."""
        if not text.placeholders:
            return string(text.plain)
        return join_parts(text.fill(lambda each: _KNOWN.get(each.kind, each)), self._expression)

    def shell(self, text: Text) -> str:
        """An expression for shell code. The shell reads variables, since a script may set them."""

        def variable(each: Placeholder) -> Part:
            if each.kind == "tool" and each.name in COMPILERS:
                return f"${{{COMPILERS[each.name]}}}"
            return f"${{{each.name}}}" if each.kind == "env" else each

        return self.text(text.fill(variable))

    def _expression(self, placeholder: Placeholder) -> str:
        dependency = f'self.spec["{self.name(placeholder.dependency)}"]'
        match placeholder.kind:
            case "tool" if placeholder.dependency:
                return f"{dependency}.{placeholder.name}"
            case "tool":
                return self._expression(Placeholder("env", COMPILERS[placeholder.name]))
            case "build" if system_of(self.recipe.build).out_of_tree:
                return (
                    'join_path(self.stage.path, "build")'
                    if self.is_case
                    else "self.build_directory"
                )
            case "jobs" if self.is_case and not self.recipe.build.parallel:
                return "1"
            case "jobs" if caps := {int(placeholder.name or 0), self.recipe.build.jobs or 0} - {0}:
                return f"min(make_jobs, {min(caps)})"
            case "variant":
                values = f'self.spec.variants["{placeholder.name}"].value'
                is_multi = self.recipe.variants[placeholder.name].multi
                return f'",".join({values})' if is_multi else values
            case "gpus":
                return self._architectures(placeholder.architectures)
            case "env":
                self.modules.add("os")
                return f'os.environ.get("{placeholder.name}", "")'
            case "source" | "build":
                return "self.source_folder" if self.has_subdir else "self.stage.source_path"
            case "version":
                recipe = self.recipe
                if found := self.version_part(placeholder.name, "self.version", recipe.versions):
                    return found
                table = {
                    str(label(recipe, v)): placeholder.of_version(str(v)) for v in recipe.versions
                }
                return f"{value(table)}[str(self.version)]"
        return _EXPRESSIONS[placeholder.kind].format(dependency)

    def _architectures(self, listed: ArchitectureList) -> str:
        support = self.recipe.gpus[PLATFORM_OF_VARIANT[listed.variant]]
        values = f'self.spec.variants["{listed.variant}"].value'
        values = values if support.takes == "many" else f"[{values}]"
        if DOTTED in listed.pattern:
            self.modules.add("re")
        dotted = "{re.sub('(?=[0-9][a-z]?$)', '.', arch)}"
        each = 'f"' + listed.pattern.replace(DOTTED, dotted).replace("*", "{arch}") + '"'
        unnamed = "" if support.needs_architecture else ' if arch != "none"'
        if listed.pattern != "*" or unnamed:
            values = f"{'arch' if listed.pattern == '*' else each} for arch in {values}{unnamed}"
        return f"{string(listed.separator)}.join({values})"

    @property
    def has_subdir(self) -> bool:
        releases = self.recipe.versions.values()
        source = self.recipe.source
        return bool(source and source.subdir) or any(each.subdir for each in releases)


def join_parts(text: Text, expression: Callable[[Placeholder], str]) -> str:
    """`text` as a string, an f-string or, where an f-string could not hold it, a sum."""
    if not text.placeholders:
        return string(text.plain)
    codes = {placeholder: expression(placeholder) for placeholder in text.placeholders}
    literals = "".join(part for part in text.parts if isinstance(part, str))
    if not literals and len(text.parts) == 1 and codes[text.placeholders[0]].endswith("prefix"):
        return codes[text.placeholders[0]]
    if string(literals) == f'"{literals}"' and not any("{" in code for code in codes.values()):
        inner = "".join(
            part.replace("{", "{{").replace("}", "}}")
            if isinstance(part, str)
            else "{" + codes[part].replace('"', "'") + "}"
            for part in text.parts
        )
        return f'f"{inner}"'
    return " + ".join(string(p) if isinstance(p, str) else f"str({codes[p]})" for p in text.parts)
