"""The module and the ingredients of an installation in an old tree of EasyBuild's."""

import re
from dataclasses import replace
from pathlib import Path

from stackgen.building.builder import BuildJob, BuildOutcome
from stackgen.building.diagnosis import BuildError
from stackgen.errors import InputError
from stackgen.model.build import Build, with_dependencies
from stackgen.model.ingredients import ingredients_of
from stackgen.support.files import read_file, write_tree
from stackgen.tools.easybuild.collection.reading import described, read
from stackgen.tools.easybuild.collection.trees import easyconfig_in
from stackgen.tools.module_text import loads_in, with_loads, with_new_names

# What a module has for the old tree's hierarchy.
_OPENS_A_LEVEL = re.compile(
    r"^(?:if .*\n)?\s*(?:prepend_path\(\"MODULEPATH\"|module use )"
    r".*/(?:Compiler|MPI|Toolchain)/.*\n(?:(?:end|\})\n)?",
    re.MULTILINE,
)
_BUILT_WITH = re.compile(r"EasyBuild version (\S+)")


def adopt(job: BuildJob) -> BuildOutcome:
    """Copy its module under its flat name, with flat names for all that it loads."""
    build, adopted = job.build, job.build.adopted
    assert adopted
    file, prefix = Path(adopted.module_file or ""), Path(adopted.prefix)
    try:
        text = read_file(file).decode()
        found = described(read(easyconfig_in(prefix)))
    except (OSError, UnicodeDecodeError, InputError) as error:
        raise BuildError(f"it cannot be adopted: {error}") from None
    # Of two with one name in a hierarchy, a direct dependency is meant.
    needed = (*with_dependencies(build.dependencies), *build.dependencies)
    below = (each.adopted for each in needed if each.adopted)
    names = {each.old_module: each.module for each in below if each.old_module}
    text, is_lua = (
        with_new_names(_OPENS_A_LEVEL.sub(_unless_unbalanced, text), names),
        file.suffix == ".lua",
    )
    if adopted.old_module and adopted.old_module.replace("/.", "/") != adopted.module:
        text = with_loads(text, _implied(build, loads_in(text)), is_lua)
    write_tree(job.modules / "all", {adopted.module + ".lua" * is_lua: text.encode()})
    version = _BUILT_WITH.search(text)
    whole = replace(build, package=found.package, steps=found.steps)
    return BuildOutcome(
        prefix,
        job.modules / "all",
        version[1] if version else "",
        ingredients=ingredients_of(whole),
    )


def _unless_unbalanced(match: re.Match[str]) -> str:
    """Only a guard that holds nothing else goes with the statement."""
    lines = match[0].splitlines(keepends=True)
    opens, closes = lines[0].startswith("if "), lines[-1].strip() in ("end", "}")
    return "" if opens == closes else lines[0] if opens else lines[-1]


def _implied(build: Build, loaded: tuple[str, ...]) -> list[str]:
    """In a hierarchy, a module does not load those that lead to its level."""
    return [each.module for each in build.dependencies if each.module not in loaded]
