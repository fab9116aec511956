"""One package for each recipe, and a list of what its contributor has to fill in."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from stackgen.model import Build, Recipe, Site, Stack, origin_of
from stackgen.model.fields import FORMAT
from stackgen.tools.evidence import BuildEvidence
from stackgen.tools.importing.names import collections
from stackgen.tools.rendered import RenderedFiles
from stackgen.tools.spack.render.package import spack_package_files
from stackgen.tools.spack.render.spelling import folder_name
from stackgen.tools.spack.upstream.recipe import plain_recipe
from stackgen.tools.spack.upstream.source import restyled

_PACKAGES = "repos/spack_repo/builtin/packages"
_HELPERS = re.compile(r"^    def (source_folder|check_files|check_dirs)\(", re.MULTILINE)


def render_upstream(stack: Stack, builds: Mapping[Build, BuildEvidence]) -> RenderedFiles:
    # A public package is for every site, so nothing of this one may reach it.
    anywhere = Stack(Site(format=FORMAT, builds=()), stack.packages, ())
    newest = {build.name: build for build in sorted(builds, key=lambda each: each.version)}
    rendered = RenderedFiles()
    for build in newest.values():
        recipe, evidence = build.recipe, builds[build]
        package = replace(build.package, recipe=plain_recipe(recipe, evidence))
        files = spack_package_files(package, anywhere, guarded=False).files
        text = restyled(files["package.py"].decode(), not _has_one_url_pattern(recipe))
        name = recipe.name_in("spack")
        for path, content in (files | {"package.py": text.encode()}).items():
            rendered.add(f"{_PACKAGES}/{folder_name(name, legacy=False)}/{path}", content)
        rendered.notices += [
            f"to fill in: {name}/package.py: {each}"
            for each in _left_to_do(recipe, evidence, stack, text)
        ]
    return rendered


def _has_one_url_pattern(recipe: Recipe) -> bool:
    """Whether Spack finds each version's URL by putting its number in the place of another's."""
    patterns = set()
    for version in recipe.versions:
        origin = origin_of(recipe, version)
        if origin and origin.url and not recipe.versions[version].url:
            if not re.search(rf"[/_v-]{re.escape(str(version))}\.(tar|tgz|zip)[^/]*$", origin.url):
                return False
            patterns.add(origin.url.replace(str(version), ""))
    return len(patterns) < 2


def _left_to_do(recipe: Recipe, evidence: BuildEvidence, stack: Stack, text: str) -> Iterator[str]:
    known = collections()
    if recipe.name_in("spack") in known.spack:
        yield "Spack has a package of this name; merge the new versions and variants into that"
    if not recipe.maintainers:
        yield "maintainers(), with your GitHub name"
    if not recipe.license:
        yield "license(), with an SPDX expression"
    if recipe.compiled_languages and recipe.languages is None and evidence.languages is None:
        yield "the languages, which are assumed; after `stackgen mirror` they come from the source"
    for name in dict.fromkeys(each.name for each in recipe.dependencies):
        own = stack.packages[name].recipe.name_in("spack") if name in stack.packages else name
        if own not in known.spack and own not in known.virtuals:
            yield f"Spack has no package {own}; contribute it too"
    if 'which("bash"' in text:
        yield "it runs shell commands; maintainers prefer filter_file() and the base class's phases"
    for helper in _HELPERS.findall(text):
        yield f"the method {helper} differs by version; fold it into the methods that use it"
