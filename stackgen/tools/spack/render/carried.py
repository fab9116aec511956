"""Gives a recipe's `spack:` section its way over what stackgen would write."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from stackgen.model.tools import SpackRecipe
from stackgen.support.python_syntax import Block, BracketGroup, Code, Method, prefixed, value
from stackgen.tools.spack.render.sources import SourceDirectives


def addresses(sources: SourceDirectives, section: SpackRecipe) -> Iterator[Code]:
    """The `url` and `git` attributes."""
    for attribute in sources.attributes():
        name = str(attribute).partition(" ")[0].removesuffix("s")
        if name not in section.omit and name not in section.attributes:
            yield attribute


def versions(sources: SourceDirectives, section: SpackRecipe) -> Iterator[Code]:
    """The `version` directives, with the section's own arguments."""
    if "versions" in section.omit:
        return
    for version, directive in zip(sources.origins, sources.versions(), strict=True):
        assert isinstance(directive, BracketGroup)
        if not (section.versions or section.omit):
            yield directive
            continue
        own = dict(section.versions.get(version, {}))
        replaced = set(own)
        if "url" in section.omit and not sources.recipe.versions[version].url:
            replaced.add("url")
        if own.get("expand") is True:
            del own["expand"]
        kept = [item for item in directive.items if str(item).partition("=")[0] not in replaced]
        added = [prefixed(f"{name}=", value(data)) for name, data in own.items()]
        yield replace(directive, items=[*kept, *added])


def not_in_code(methods: Iterable[Method], section: SpackRecipe) -> Iterator[Method]:
    """Those of `methods` that the section's code does not define."""
    if not section.code:
        yield from methods
        return
    body = ast.parse(section.code).body
    defined = {each.name for each in body if isinstance(each, ast.FunctionDef)}
    for method in methods:
        heads = [str(each.head) for each in method if isinstance(each, Block)]
        if defined.isdisjoint(re.findall(r"^def (\w+)", "\n".join(heads), re.MULTILINE)):
            yield method
