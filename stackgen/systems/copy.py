"""Sources that are installed as they are."""

import posixpath
from collections.abc import Iterator
from typing import Any

from stackgen.model.build import Build
from stackgen.model.options import Copy
from stackgen.model.text import Text, installed
from stackgen.support.easyconfig_syntax import literal
from stackgen.support.python_syntax import Block, Method, Statement, branches, call, string
from stackgen.systems.base import BuildSystem, SpackCode


class Copying(BuildSystem):
    name = "copy"
    easyblocks = ("Tarball",)
    easybuild_steps = ()
    spack_runner = ""

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        if not build.recipe.build.copies:
            return {"easyblock": "Tarball"}
        entries: list[str | tuple[list[str], str]] = []
        for copy in build.steps.copies:
            source = literal(posixpath.normpath(copy.dir or copy.files or ""))
            destination = literal(posixpath.normpath(copy.destination))
            if copy.dir and source == destination and "/" not in source and source != ".":
                entries.append(source)
            else:
                entries.append(([f"{source}/*" if copy.dir else source], destination))
        return {"easyblock": "MakeCp", "skipsteps": ["build"], "files_to_copy": entries}

    def spack_methods(self, code: SpackCode) -> Iterator[Method]:
        body: list[Statement] = []
        for copy in code.recipe.build.copies or (Copy(dir="."),):
            folder = code.text(installed(Text.of(posixpath.normpath(copy.destination))))
            steps: list[Statement] = [call("install_tree", string(copy.dir or ""), folder)]
            if copy.files:
                steps = [call("mkdirp", folder), call("install", string(copy.files), folder)]
            body += branches([(code.test(copy.when), steps)])
        yield [Block("def install(self, spec, prefix)", code.in_source(body))]
