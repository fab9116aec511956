"""Spack's part of an installation's hash, and how Spack is held to what is installed."""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from stackgen.install.identity import plain
from stackgen.model.build import Build, Stack
from stackgen.model.site import Site
from stackgen.tools.spack.render.environment import spack_spec
from stackgen.tools.spack.render.package import spack_package_files
from stackgen.tools.spack.render.spelling import values_of_rivals

_NOT_FOR_BUILDING = re.compile(
    r"""['"]|homepage =|license\(|maintainers\(|def (setup_run_environment|test_\w+)\("""
)
# It says what Spack did by itself for the first release.
_AUTORECONF = re.compile(r"def autoreconf\(.*\n.*test -e configure \|\| autoreconf -fi.*\Z")
_FORMAT_1_PROVIDED = ("version", "prefix", "module", "prefix_env", "easybuild", "spack", "provides")


def file_inputs(build: Build, site: Site) -> Iterator[object]:
    section = build.recipe.spack
    yield site.spack.is_legacy, site.spack.namespace, plain(section, "spack")
    yield from (build.package.files[file] for file in (section.files if section else ()))
    compiler = site.provided_compiler(build.compiler)
    # Spack chooses, and may build, each dependency that is no build of ours.
    provided = {link.name for link in build.links if link.provided}
    is_native = build.recipe.is_native
    asked = [each for each in build.recipe.dependencies if is_native or each.name in provided]
    yield plain((compiler, asked), "spack")


def pinned_spec(build: Build, stack: Stack, built: Mapping[Build, Path]) -> str:
    """A build's spec, which names by its hash whatever is installed in `built` already.

    Spack hashes the code of `package.py`, so it would build again for a new module setting.
    """

    def installed(each: Build) -> str:
        return f"{each.recipe.name_in('spack')}/{built[each].name.rpartition('-')[2]}"

    if build in built:
        return installed(build)
    pins = [installed(each) for each in build.dependencies if each in built]
    return " ^".join([spack_spec(build, stack), *pins])


def format_1_inputs(build: Build, stack: Stack, prefix: Path, module: bool) -> Iterator[object]:
    """What the first release hashed, if the `package.py` that Spack kept says what today's does."""
    if values_of_rivals(build, stack):
        return  # That release may have installed the rival in its place.
    site, files = stack.site, spack_package_files(build.package, stack).files
    # That release let Spack drop the backslashes of a variable's value.
    is_garbled = any("\\" in text.plain for text in build.steps.module_env.values())
    if module and (is_garbled or site.modules.syntax != "tcl"):
        return
    kept = prefix.glob(f".spack/repos/**/{site.spack.namespace}/packages/*/package.py")
    now = _meaning(files["package.py"], module)
    if not (same := [old for file in kept if _meaning(old := file.read_bytes(), module) == now]):
        return
    yield spack_spec(build, stack), _shown(site.spack, "version", "namespace"), site.compiler
    yield [
        (link.name, link.provided and _shown(link.provided, *_FORMAT_1_PROVIDED))
        for link in build.links
    ]
    for name, content in (files | {"package.py": same[0]}).items():
        if not name.startswith("test/"):
            yield from (name, content)


def _meaning(source: bytes, module: bool) -> str:
    tree = ast.parse(source)
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            ignored = (_AUTORECONF,) if module else (_AUTORECONF, _NOT_FOR_BUILDING)
            node.body = [n for n in node.body if not any(e.match(ast.unparse(n)) for e in ignored)]
    return ast.dump(tree)


def _shown(model: object, *names: str) -> str:
    return " ".join(f"{name}={getattr(model, name)!r}" for name in names)
