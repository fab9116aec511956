"""Having Spack write a build's module."""

import platform
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stackgen.building.builder import Builder, BuildJob
from stackgen.model.build import Build, with_dependencies
from stackgen.model.site import Site
from stackgen.model.text import Part, Text
from stackgen.store import module_file
from stackgen.support.files import write_tree
from stackgen.tools.module_help import mend_spacks
from stackgen.tools.module_text import LoadTimeVariable, Piece, set_variable, with_encoding
from stackgen.tools.spack.config import ConcreteSpec, Solution
from stackgen.tools.spack.left_out import leaving_out

_SET = "stackgen"
_LIBRARY_PATHS = ["LIBRARY_PATH", "LD_LIBRARY_PATH"]
# Some projects choose this folder by themselves, unless the package sets another.
_DEBIAN_LIB = f"./lib/{platform.machine()}-linux-gnu"
# Spack reads a value as a format of its own, and then writes it with no quoting.
_GARBLED = re.compile(r'["\\{}\n]')
_FOOTER = "module-footer"
# What Spack's Lua module of a compiler or an MPI has for Spack's hierarchy, which is not ours.
_OWN_HIERARCHY = re.compile(
    rb'^-- Services provided by the package\nfamily\("compiler"\)\n'
    rb'|^-- Loading this module unlocks .*\n(?:prepend_path\("MODULEPATH", .*\n)*',
    re.MULTILINE,
)


def refresh(
    builder: Builder, job: BuildJob, solutions: Mapping[Build, Solution]
) -> tuple[dict[str, Any], str]:
    """The `modules` section for one build, and the command that writes its modules."""
    solution, site = solutions[job.build], builder.stack.site
    # A package that compiles nothing has one hash under all toolchains, and a module for each.
    names = {
        each.collected.address if each.collected else solutions[each].node.hash: builder.module(
            each
        )
        for each in with_dependencies([job.build])
        if each in solutions or each.collected
    }
    ours = {name: text for name, text in job.build.steps.module_env.items() if _is_garbled(text)}
    statements = (set_variable(n, [_piece(each, solution) for each in ours[n].parts]) for n in ours)
    footer = "".join(f"{each.in_syntax(site.modules.syntax)}\n" for each in statements)
    write_tree(job.work, {_FOOTER: footer.encode()})
    nodes, folder = (solution.node, *solution.loaded), builder.store.inside(job.modules)
    without = [node for node in solution.loaded if not node.has_module]
    writer, section = settings(site, folder, nodes, without, names)
    own = [node for node in solution.loaded if node.has_module and node.hash not in names]
    command = shlex.join(["spack", *refresh_command(writer, [solution.node, *own])])
    return section, f"{leaving_out(ours)} {command}"


def settings(
    site: Site,
    folder: Path,
    nodes: Sequence[ConcreteSpec],
    without_module: Sequence[ConcreteSpec],
    names: Mapping[str, str],
) -> tuple[str, dict[str, Any]]:
    """Spack's name for the site's syntax, and the `modules` section. `names` go by hash."""
    projections = {node.spec: names[node.hash] for node in nodes if node.hash in names}
    rules: dict[str, Any] = {
        "hash_length": 0,
        "projections": {**projections, "all": "{name}/{version}-{hash:7}"},
        "exclude": [node.spec for node in without_module],
        "all": {"autoload": "direct", "conflict": ["{name}"]},
        **{node.spec: {"load": list(node.loads)} for node in nodes if node.loads},
    }
    writer = "lmod" if site.modules.syntax == "lua" else "tcl"
    if writer == "lmod":
        # All goes to Core/, for `deploy` makes the hierarchy. Spack would guess a core compiler.
        rules |= {"core_compilers": ["gcc"], "core_specs": ["@:"]}
    return writer, {
        # The installer would otherwise write into the site's own module tree.
        "default": {"enable:": []},
        "prefix_inspections": {
            "./include": ["CPATH"],
            "./lib": _LIBRARY_PATHS,
            "./lib64": _LIBRARY_PATHS,
            _DEBIAN_LIB: _LIBRARY_PATHS,
            f"{_DEBIAN_LIB}/pkgconfig": ["PKG_CONFIG_PATH"],
        },
        _SET: {"roots": {writer: str(folder)}, "arch_folder": False, writer: rules},
    }


def refresh_command(writer: str, nodes: Sequence[ConcreteSpec]) -> list[str]:
    specs = (node.spec for node in nodes)
    return ["module", writer, f"--name={_SET}", "refresh", "-y", "--upstream-modules", *specs]


def without_hierarchy(module: bytes) -> bytes:
    return _OWN_HIERARCHY.sub(b"", module)


def finish(builder: Builder, job: BuildJob) -> None:
    """Complete the modules that Spack has written."""
    (job.modules / "module-index.yaml").unlink(missing_ok=True)
    for folder in job.modules.glob("Core/*"):
        folder.rename(job.modules / folder.name)
    # Spack gives a module its package's modes, and root's Lmod reads only what everyone may.
    for path in job.modules.rglob("*"):
        path.chmod(
            path.stat().st_mode | (0o555 if path.is_dir() else 0o444) & ~(builder.umask or 0)
        )
    if file := module_file(job.modules, builder.module(job.build)):
        text = mend_spacks(without_hierarchy(file.read_bytes()), job.build.recipe.description)
        file.write_bytes(with_encoding(text + (job.work / _FOOTER).read_bytes()))


def _is_garbled(value: Text) -> bool:
    return any(isinstance(part, str) and _GARBLED.search(part) for part in value.parts)


def _piece(part: Part, solution: Solution) -> Piece:
    if isinstance(part, str):
        return part
    if part.kind == "env":
        return LoadTimeVariable(part.name)
    if part.kind == "prefix":
        return str(solution.prefix)
    if part.kind == "root":
        return str(solution.roots[part.name])
    return next(node.version for node in solution.needed if node.name == part.name)
