"""The methods with which a package refuses or avoids what Spack alone would let through."""

import re
from collections.abc import Iterator, Sequence

from stackgen.support.python_syntax import (
    Block,
    BracketGroup,
    Method,
    Statement,
    branches,
    call,
    string,
)
from stackgen.systems import patching, system_of, unknown_options
from stackgen.systems.shell import Node
from stackgen.tools.spack.render import script
from stackgen.tools.spack.render.spelling import RecipeSpeller

_PATCH_DIRECTIVE = re.compile(r"^\s*patch\(", re.MULTILINE)


def without_jobserver(spelling: RecipeSpeller, phase: str) -> Method:
    """Then make runs as many jobs as its command says, as it does under EasyBuild."""
    spelling.modules |= {"os", "re"}
    body: list[Statement] = [
        "# Spack's jobserver stops a make before 4.4, and starts jobs that were not asked for.",
        'flags = os.environ.get("MAKEFLAGS", "")',
        r'os.environ["MAKEFLAGS"] = re.sub(r" *(-j\d* )?--jobserver-\S+", "", flags)',
    ]
    return [f'@run_before("{phase}")', Block("def leave_jobserver(self)", body)]


def exact_patches(spelling: RecipeSpeller, has_directives: bool) -> Iterator[Method]:
    """`has_directives` says whether stackgen writes any `patch()`."""
    section, exact = spelling.recipe.spack, patching.exact_versions(spelling.recipe)
    if exact is None or not (has_directives or (section and _PATCH_DIRECTIVE.search(section.code))):
        return
    spelling.modules.add("os")
    lines = [
        '"#!/bin/sh"',
        f"""which("patch", required=True).path + ' {patching.EXACTLY} "$@" && exit'""",
        string('echo patch: "error: this does not fit the source: $*"'),
        string(f"echo '{patching.REMEDY}'"),
        '"exit 1"',
    ]
    body: list[Statement] = [
        "# Spack passes no options to patch, whose fuzz can put a hunk in the wrong function.",
        "self.do_stage()",
        'wrapper, path = join_path(self.stage.path, ".exact", "patch"), os.environ["PATH"]',
        "mkdirp(os.path.dirname(wrapper))",
        BracketGroup("lines = [", lines, "]"),
        Block('with open(wrapper, "w") as file', [r'print(*lines, sep="\n", file=file)']),
        "set_executable(wrapper)",
        'os.environ["PATH"] = os.path.dirname(wrapper) + ":" + path',
        Block("try", ["super().do_patch()"]),
        Block("finally", ['os.environ["PATH"] = path']),
    ]
    if test := spelling.test(exact):
        body[:0] = branches([(f"not {test}", ["return super().do_patch()"])])
    yield [Block("def do_patch(self)", body)]


def known_options(spelling: RecipeSpeller, needed: Sequence[Node]) -> Method:
    """Refuses the build if the base class's configure phase warns of a `needed` option."""
    spelling.modules |= {"os", "re"}
    warning = f'r"(?s){unknown_options.WARNING}(.*?)(\\n\\S|$)"'
    message = f'f"{unknown_options.REFUSAL} {{option}}"'
    refusal = call("raise InstallError", message, string(unknown_options.REMEDY))
    check: list[Statement] = [
        *script.listing(spelling, needed, "needed"),
        call("warning = re.search", warning, "output"),
        Block(
            'for option in warning.group(2).replace(",", " ").split() if warning else []',
            [Block('if re.fullmatch("|".join(needed), option)', [refusal])],
        ),
    ]
    return system_of(spelling.recipe.build).spack_reading_configure(check)
