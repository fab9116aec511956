"""One recipe's `package.py`, with its patches and test programs."""

import ast
import posixpath
import re
from collections.abc import Iterable, Sequence

from stackgen.model.build import Stack
from stackgen.model.gpu import SPACK_BASE
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.tools import SpackRecipe
from stackgen.support.python_syntax import (
    INDENT,
    Statement,
    call,
    docstring,
    layout,
    prefixed,
    string,
    value,
)
from stackgen.tools.rendered import RenderedFiles
from stackgen.tools.spack.render import carried, compilers, directives, gpus
from stackgen.tools.spack.render.checks import checking_methods, sanity_attributes
from stackgen.tools.spack.render.dependents import for_dependents
from stackgen.tools.spack.render.methods import BuildMethods
from stackgen.tools.spack.render.shadowing import ShadowedRepository, Shadowing
from stackgen.tools.spack.render.sources import SourceDirectives
from stackgen.tools.spack.render.spelling import RecipeSpeller, class_name
from stackgen.tools.templates import fill_template

_MODULES = {
    "AspellDictPackage": "aspell_dict",
    "CachedCMakePackage": "cached_cmake",
    "GNUMirrorPackage": "gnu",
    "IntelOneApiLibraryPackage": "oneapi",
    "IntelOneApiPackage": "oneapi",
    "Package": "generic",
    "PythonExtension": "python",
}
_NO_SECTION = SpackRecipe.model_construct()


def spack_package_files(
    package: Package,
    stack: Stack,
    shadowed: Sequence[ShadowedRepository] = (),
    guarded: bool = True,
) -> RenderedFiles:
    """The files of one package's folder. `shadowed` may have a package of the same name.

    Unless it is `guarded`, a base class builds it with none of stackgen's own checks.
    """
    recipe = package.recipe
    section = recipe.spack or _NO_SECTION
    spelling = RecipeSpeller(recipe, stack)
    sources = SourceDirectives(spelling)
    rendered = RenderedFiles()
    shadowing = Shadowing(recipe, stack, shadowed)
    rendered.add(
        "package.py", _module(BuildMethods(spelling, guarded), sources, section, shadowing)
    )
    for file in (file for place, file in recipe.named_files if place[0] != "easybuild"):
        rendered.add(posixpath.normpath(file), package.files[file])
    for name, test in recipe.smoke.items():
        for path, content in package.files_under(test.cmake).items() if test.cmake else ():
            rendered.add(f"test/{name}/{path}", content)
    left_out = {d.name for d in recipe.dependencies if directives.is_left_out(spelling, d)}
    notices = [*sources.notices(), *(f"the site leaves out {name}" for name in sorted(left_out))]
    rendered.notices += [f"Spack: {package.name}: {notice}" for notice in notices]
    return rendered


def _module(
    building: BuildMethods, sources: SourceDirectives, section: SpackRecipe, shadowing: Shadowing
) -> bytes:
    spelling, recipe = building.spelling, building.recipe
    if not building.keeps_base:
        # Only the base class makes a URL of its own attributes.
        section = section.model_copy(update={"omit": tuple(set(section.omit) - {"url"})})
    bases = section.bases or (building.base, *gpus.gpu_bases(recipe).values())
    attributes: list[Statement] = [
        *shadowing.attributes(),
        *(prefixed(f"{name} = ", value(data)) for name, data in section.attributes.items()),
    ]
    offered = [*shadowing.methods(), *for_dependents(spelling)]
    if compilers.is_compiler(recipe, spelling.stack.site) and shadowing.has_builtin:
        attributes.append(compilers.inputs_variant())
        if not section.bases:
            bases = (*bases, compilers.BASE)
            attributes += compilers.attributes(recipe)
            offered += compilers.methods(recipe)
    if any(test.cmake for test in recipe.smoke.values()):
        attributes.append("test_requires_compiler = True")
    attributes += building.attributes()
    homepage = [] if "homepage" in section.omit else [f"homepage = {string(recipe.homepage)}"]
    licence = "" if "license" in section.omit else recipe.license
    paragraphs: list[Iterable[Statement]] = [
        [*homepage, *carried.addresses(sources, section)],
        [call("maintainers", *map(string, recipe.maintainers))] if recipe.maintainers else [],
        [call("license", string(licence))] if licence else [],
        attributes,
        carried.versions(sources, section),
        directives.variants(spelling),
        directives.dependencies(spelling, building.keeps_base, building.is_written),
        directives.provides(spelling),
        directives.conflicts(spelling),
        sources.resources(),
        sources.patches(),
        sanity_attributes(spelling),
        [] if "url" in section.omit else sources.url_method(),
        sources.staging_method(),
        *carried.not_in_code([*building.methods(), *offered, *checking_methods(spelling)], section),
    ]
    body = [text for statements in paragraphs if (text := "\n".join(layout(statements)))]
    body += [_indented(section.code)] if section.code else []
    body += filter(None, ["\n".join(layout(shadowing.variants()))])
    legacy = spelling.stack.site.spack.is_legacy
    return fill_template(
        "spack/package.py.j2",
        recipe=recipe.key,
        modules=sorted(spelling.modules),
        imports=[*([] if legacy else _class_imports(recipe, bases, section)), *section.imports],
        shadowed=list(shadowing.imports()),
        before=section.before,
        after=section.after,
        decorators=section.decorators,
        name=class_name(recipe.name_in("spack")),
        bases=", ".join(bases),
        docstring=docstring(recipe.description),
        paragraphs=body,
    )


def _class_imports(recipe: Recipe, bases: Iterable[str], section: SpackRecipe) -> list[str]:
    """Spack 1 keeps each build system in a module that is named after it."""
    classes = {*bases, *(SPACK_BASE[platform] for platform in gpus.own_platforms(recipe))}
    imported = set(re.findall(r"\w+", " ".join((*section.imports, section.before))))
    return sorted(
        "from spack_repo.builtin.build_systems."
        f"{_MODULES.get(name) or name.removesuffix('Package').lower()} import {name}"
        for name in classes - imported
        if "." not in name
    )


def _indented(code: str) -> str:
    """`code` as part of a class, with the insides of its multi-line strings left as they are."""
    inside = {
        line
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Constant | ast.JoinedStr)
        and node.end_lineno != node.lineno
        and re.search("'''|\"\"\"|\\\\\n", ast.get_source_segment(code, node) or "")
        for line in range(node.lineno, node.end_lineno or 0)
    }
    lines = enumerate(code.split("\n"))
    return "\n".join(text if row in inside or not text else INDENT + text for row, text in lines)
