"""Turns a recipe's smoke test into a case that needs no recipe to run."""

import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from stackgen.building.smoke.cases import SmokeCase
from stackgen.errors import InputError
from stackgen.model.build import Build, ResolvedDependency
from stackgen.model.resolved_steps import ResolvedSmokeTest
from stackgen.model.site import Site
from stackgen.model.text import Placeholder, Text
from stackgen.runtimes import shell
from stackgen.store import Installation

_SMOKE_TOOLS = ("cmake", "gmake")


def plan_case(
    test: ResolvedSmokeTest,
    build: Build,
    own: Installation,
    site: Site,
    module_of: Callable[[ResolvedDependency], str | None],
    root_of: Callable[[ResolvedDependency], Path | str | None],
) -> SmokeCase:
    """`root_of` gives a dependency's prefix, or the name of the variable that holds it."""

    def spell(text: Text, quoted: bool) -> Iterator[str]:
        for part in text.parts:
            value = lookup(part) if isinstance(part, Placeholder) else part
            if isinstance(part, Placeholder) and isinstance(value, str):
                yield f'"${{{value}}}"' if quoted else f"${{{value}}}"
            else:
                yield shlex.quote(os.fspath(value)) if quoted else os.fspath(value)

    def lookup(placeholder: Placeholder) -> Path | str:
        if placeholder.kind == "env":
            return placeholder.name
        if placeholder.kind != "root":
            return own.prefix
        if root := root_of(build.link(placeholder.name)):
            return root
        raise InputError(f"{build.name}: {placeholder} needs a prefix or prefix_env in the site")

    texts = [*test.arguments, *filter(None, [test.run])]
    named = {each.name for text in texts for each in text.placeholders if each.kind == "root"}
    compiling = {*_SMOKE_TOOLS, test.device} if test.cmake else set()
    tools = [link for link in build.links if link.name in named | compiling or link.at_run_time]
    # What the installation needs at run time, its module must load: that is under test.
    tools = [link for link in tools if not (link.at_run_time and module_of(link))]
    modules = [module_of(link) for link in (*(x for x in build.links if x.compiles), *tools)]
    roots = [root_of(link) for link in tools if not module_of(link)]
    compiler = site.provided_compiler(build.compiler) if own.compilers else None
    return SmokeCase(
        name=test.name,
        files=build.package.files_under(test.cmake) if test.cmake else {},
        arguments=tuple("".join(spell(text, quoted=True)) for text in test.arguments),
        run="".join(spell(test.run, quoted=False)) if test.run else "",
        expect=test.expect,
        device=test.device,
        timeout=test.timeout,
        modules=tuple(filter(None, (compiler and compiler.module, *modules))),
        programs=tuple(shell.program_folders(root for root in roots if isinstance(root, Path))),
        compiler_expected=any(link.name == test.device for link in build.links),
        ranks=test.ranks,
        pass_env=site.pass_env,
        network=site.deploy.allows_network(build.name),
    )
