"""A package's versions, URLs, resources and patches.

Spack guesses one version's URL from another's. No guess is left to it: a version has either its
own URL, or a `url_for_version` that gives the one which `verify` checks.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from stackgen.model.components import Component, component_folder
from stackgen.model.origin import (
    Origin,
    component_origin,
    leading_component,
    pinned_origin,
)
from stackgen.model.recipe import Recipe
from stackgen.model.source import ExtraSource
from stackgen.model.spec import Spec
from stackgen.model.versions import Version, VersionRange
from stackgen.support.python_syntax import (
    Block,
    Code,
    Statement,
    branches,
    call,
    prefixed,
    string,
    value,
)
from stackgen.tools.spack.render.methods import patches_by_script
from stackgen.tools.spack.render.spelling import RecipeSpeller, covering, grouped, join_parts, label

_WITHOUT_MACOSX = Block(
    "def expand_without_macosx(self, resource=None)",
    [
        'named = [s for s in self.stage if hasattr(s, "resource") and s.resource.name == resource]',
        "stage = named[0] if resource else self.stage[0]",
        Block("if stage.expanded or not stage.archive_file", ["return"]),
        "stage.fetcher.expand()",
        'outer = stage.source_path + "-outer"',
        "os.rename(stage.source_path, outer)",
        'remove_linked_tree(join_path(outer, "__MACOSX"))',
        '[top] = glob.glob(join_path(glob.escape(outer), "*"))',
        "os.rename(top, stage.source_path)",
        "remove_linked_tree(outer)",
    ],
)


class SourceDirectives:
    def __init__(self, spelling: RecipeSpeller) -> None:
        self.spelling, self.recipe = spelling, spelling.recipe
        recipe = self.recipe
        newest_first = sorted(recipe.versions, key=lambda v: label(recipe, v), reverse=True)
        self.origins = {v: spelling.origins[v] or _stand_in(recipe, v) for v in newest_first}
        self.archives = {v: origin for v, origin in self.origins.items() if origin and origin.url}
        self.git = recipe.source.git if recipe.source else None
        self._joined: dict[tuple[object, ...], str] = {}
        self._formulas = {version: self._formula(version) for version in self.archives}

    def _formula(self, version: Version) -> str | None:
        """The expression for a version's URL; nothing where the version spells its URL out."""
        cases = self.recipe.source.urls if self.recipe.source else ()
        if self.recipe.versions[version].url or not cases or len(self.archives) == 1:
            return None
        pattern = next(c.value for c in cases if not c.when.versions or version in c.when.versions)
        names = [each.name for each in pattern.placeholders]
        parts = [self.spelling.version_part(name, "version", [version]) for name in names]
        if not all(parts):
            return None
        if (key := (pattern, *parts)) not in self._joined:
            self._joined[key] = join_parts(pattern, lambda each: str(parts[names.index(each.name)]))
        return self._joined[key]

    def _is_beyond_doubt(self, version: Version) -> bool:
        """Whether `url` alone will do: Spack puts the version where it sees one, even there."""
        section = self.recipe.spack
        if list(self.archives) != [version] or (section and "url" in section.omit):
            return False
        origin, number = self.archives[version], str(label(self.recipe, version))
        name = rf"/([A-Za-z+._-]+[_-])?v?{re.escape(number)}\.(tar\.(gz|bz2|xz)|tgz|zip)$"
        return bool(re.fullmatch(r"[0-9.]+", number) and re.search(name, origin.url or ""))

    def attributes(self) -> Iterator[Code]:
        if newest := next(iter(self.archives.values()), None):
            if newest.mirrors:
                yield prefixed("urls = ", value([newest.url, *newest.mirrors]))
            else:
                yield f"url = {value(newest.url)}"
        if self.git:
            yield f"git = {string(self.git)}"

    def notices(self) -> Iterator[str]:
        if any(self.recipe.versions[v].mirrors for v in list(self.archives)[1:]):
            yield "it has one list of mirrors a package, so an older version's own are left out"
        if any(extra.mirrors for extra in self.recipe.extra_sources.values()):
            yield "a resource has one URL, so the mirrors of extra sources are left out"

    def versions(self) -> Iterator[Code]:
        for version, origin in self.origins.items():
            release = self.recipe.versions[version]
            keywords = _fetching(origin) if origin else {}
            if self._formulas.get(version) or self._is_beyond_doubt(version):
                keywords.pop("url", None)
            if origin and origin.git == self.git:
                keywords.pop("git", None)
            flags = {"preferred": release.preferred, "deprecated": release.deprecated}
            keywords |= {name: "True" for name, flag in flags.items() if flag}
            yield call("version", string(str(label(self.recipe, version))), **keywords)

    def url_method(self) -> list[Statement]:
        patterned = [version for version, formula in self._formulas.items() if formula]
        if not patterned:
            return []
        body: list[Statement] = []
        if len(patterned) < len(self.archives):
            own = 'return self.versions[version]["url"]'
            body.append(Block('if "url" in self.versions.get(version, {})', [own]))
        *special, (usual, _) = grouped(patterned, self._formulas.get).items()
        for formula, versions in special:
            test = f'if version.satisfies(ver("{covering(self.recipe, versions)}"))'
            body.append(Block(test, [f"return {formula}"]))
        return [Block("def url_for_version(self, version)", [*body, f"return {usual}"])]

    def resources(self) -> Iterator[Code]:
        for name, extra in self.recipe.extra_sources.items():
            yield from self._resource(name, extra)
        for name, cases in self.recipe.components.items():
            for index, case in enumerate(cases):
                condition = self._when_first(case, cases[:index])
                yield call(
                    "resource",
                    name=string(f"{name}-{index}" if index else name),
                    **_fetching(_packed(case)),
                    placement=string(f"../{component_folder(name, case)}"),
                    when=self.spelling.when(condition),
                )

    def _when_first(self, case: Component, earlier: Sequence[Component]) -> Spec:
        """A case's condition, less the builds that earlier cases take, where Spack can say so."""
        versions = [
            v for v in self.recipe.versions if not case.when.versions or v in case.when.versions
        ]
        left, variants = versions, dict(case.when.variants)
        for other in (each.when for each in earlier):
            if other.versions and not replace(other, versions=None):
                left = [version for version in left if version not in other.versions]
            elif len(other.variants) == 1 and not replace(other, variants=()):
                [(name, setting)] = other.variants
                if isinstance(setting, bool) and not self.recipe.variants[name].when:
                    variants.setdefault(name, not setting)
        condition = replace(case.when, variants=tuple(variants.items()))
        if left == versions:
            return condition
        return replace(condition, versions=VersionRange.exactly(*left or [Version.parse("none")]))

    def _resource(self, name: str, extra: ExtraSource) -> Iterator[Code]:
        allowed = extra.when.versions
        versions = [v for v in self.recipe.versions if not allowed or v in allowed]
        groups = grouped(versions, lambda version: pinned_origin(extra, version))
        for origin, members in groups.items():
            assert origin
            when = self.spelling.spec(extra.when)
            if len(groups) > 1:
                when = replace(when, versions=covering(self.recipe, members))
            yield '# With "new/..", Spack also fills a folder that exists, as a submodule\'s does.'
            yield call(
                "resource",
                name=string(name),
                **_fetching_resource(origin),
                destination=string(posixpath.normpath(extra.path)),
                placement=string("new/.."),
                when=string(str(when)) if when else None,
            )

    def staging_method(self) -> list[Statement]:
        """Spack takes `__MACOSX` for a part of the source, and gives no download an execute bit."""
        before: list[Statement] = []
        after: list[Statement] = []
        for test, name, _, _ in self._downloads(lambda origin: origin.shape == "macos"):
            arguments = [string(name)] if name else []
            before += branches([(test, [call("self.expand_without_macosx", *arguments)])])
        for test, _, folder, base in self._downloads(lambda origin: origin.type == "executable"):
            file = call("join_path", "self.stage.source_path", string(posixpath.join(folder, base)))
            after += branches([(test, [call("set_executable", file)])])
        methods: list[Statement] = []
        if before:
            self.spelling.modules.update(("glob", "os"))
            body = ["super().do_fetch(mirror_only)", *before]
            methods += [
                Block("def do_fetch(self, mirror_only=False)", body),
                "",
                _WITHOUT_MACOSX,
                "",
            ]
        if after:
            body = ["super().do_stage(mirror_only)", *after]
            methods += [Block("def do_stage(self, mirror_only=False)", body), ""]
        return methods[:-1]

    def _downloads(self, wanted: Callable[[Origin], bool]) -> Iterator[tuple[str, str, str, str]]:
        """For each wanted download: its test, its resource's name and folder, and its file name."""
        versions: dict[tuple[Spec, str, str, str], list[Version]] = defaultdict(list)
        for version, origin in self.origins.items():
            places = [("", "", Spec(), origin)] + [
                (name, extra.path, extra.when, pinned_origin(extra, version))
                for name, extra in self.recipe.extra_sources.items()
                if not extra.when.versions or version in extra.when.versions
            ]
            for name, folder, when, each in places:
                if each and wanted(each):
                    versions[when, name, folder, each.base_name].append(version)
        for (when, name, folder, base), members in versions.items():
            if len(members) < len(self.origins):
                when = replace(when, versions=VersionRange.exactly(*members))
            yield self.spelling.test(when), name, folder, base

    def patches(self) -> Iterator[Code]:
        later = patches_by_script(self.recipe)
        for patch in (each for each in self.recipe.patches if each not in later):
            yield call(
                "patch",
                string(patch.url or posixpath.normpath(str(patch.file))),
                sha256=string(patch.sha256) if patch.url and patch.sha256 else None,
                level=str(patch.level) if patch.level != 1 else None,
                working_dir=string(patch.subdir) if patch.subdir else None,
                when=self.spelling.when(patch.when),
            )


def _extension(origin: Origin) -> str:
    """Spack does not know zstd. It hands a `tar` to the system's tar, which does."""
    return origin.extension.removesuffix(".zst")


def _fetching_resource(origin: Origin) -> dict[str, Code | None]:
    """Spack takes a resource's type from its URL alone. No server is sent a URL's fragment."""
    keywords = _fetching(origin)
    if (origin.type or origin.extension == "tar.zst") and keywords.pop("extension", None):
        keywords["url"] = string(f"{origin.url}#.{_extension(origin)}")
    return keywords


def _stand_in(recipe: Recipe, version: Version) -> Origin | None:
    """Spack stages resources only beside a source, so a bundle's first component stands in."""
    component = leading_component(recipe, version)
    return _packed(component) if component else None


def _packed(component: Component) -> Origin:
    """The script unpacks components itself, so that both tools get the same tree."""
    return replace(component_origin(component), type="file")


def _fetching(origin: Origin) -> dict[str, Code | None]:
    """The keywords that tell Spack how to fetch."""
    fields = ("sha256", "url", "git", "tag", "commit", "branch")
    keywords: dict[str, Code | None] = {
        field: string(text) for field in fields if (text := getattr(origin, field))
    }
    if origin.submodules:
        keywords["submodules"] = "True"
    extension = _extension(origin)
    if origin.url and not extension:
        keywords["expand"] = "False"
    elif origin.url and not origin.url.partition("?")[0].endswith(extension):
        keywords["extension"] = string(extension)
    return keywords
