"""What format 1's early form hashed: the files that it rendered, of which the tools kept a copy.

An installation is the same thing as today's build if that copy means what today's file does.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from stackgen.building.identity import BuildIdentity
from stackgen.model.build import Build, Stack
from stackgen.model.site import Site
from stackgen.tools.easybuild.identity import MODULE_PARAMETERS, EasyBuildIdentity, files_by_name
from stackgen.tools.spack.render.environment import spack_spec
from stackgen.tools.spack.render.package import spack_package_files
from stackgen.tools.spack.render.spelling import values_of_rivals

# It built only sources that have a configure script.
_AUTORECONF_COMMAND = "(cd %(start_dir)s && test -e configure || autoreconf -fi) && "
_AUTORECONF_METHOD = re.compile(r"def autoreconf\(.*\n.*test -e configure \|\| autoreconf -fi.*\Z")
_NOT_FOR_BUILDING = re.compile(
    r"""['"]|homepage =|license\(|maintainers\(|def (setup_run_environment|test_\w+)\("""
)
_PROVIDED = ("version", "prefix", "module", "prefix_env", "easybuild", "spack", "provides")


def inputs(identity: BuildIdentity, build: Build, prefix: Path, with_module: bool) -> list[object]:
    """What was hashed for `prefix`; nothing unless it has the build's files, and its module too."""
    if not isinstance(identity, EasyBuildIdentity):
        return list(_of_spack(build, identity.stack, prefix, with_module))
    if identity.has_another_compiler(build):
        return []  # It was built with the gcc on PATH.
    return list(_of_easybuild(build, identity.stack.site, prefix, with_module))


def _of_easybuild(build: Build, site: Site, prefix: Path, with_module: bool) -> Iterator[object]:
    def meaning(easyconfig: bytes) -> set[str]:
        text = ast.unparse(ast.parse(easyconfig)).replace(_AUTORECONF_COMMAND, "")
        if (prefix / "lib").is_dir():
            # Without the type, some projects installed their libraries into the build folder.
            text = text.replace("-DCMAKE_INSTALL_LIBDIR:PATH=", "-DCMAKE_INSTALL_LIBDIR=")
        ignored = {"check_readelf_rpath", *(() if with_module else MODULE_PARAMETERS)}
        lines = set(text.splitlines()) - {"preconfigopts = ''"}
        return {line for line in lines if line.partition(" = ")[0] not in ignored}

    if with_module and not site.modules.is_plain:
        return
    files = files_by_name(build, site, guarded=False)
    name = next(iter(files))
    kept = prefix / "easybuild" / name
    if kept.is_file() and meaning(old := kept.read_bytes()) == meaning(files[name]):
        for pair in {**files, name: old}.items():
            yield from pair


def _of_spack(build: Build, stack: Stack, prefix: Path, with_module: bool) -> Iterator[object]:
    if values_of_rivals(build, stack):
        return  # The rival may have been installed in its place.
    site, files = stack.site, spack_package_files(build.package, stack, guarded=False).files
    # Spack dropped the backslashes of a variable's value.
    is_garbled = any("\\" in text.plain for text in build.steps.module_env.values())
    if with_module and (is_garbled or site.modules.syntax != "tcl"):
        return
    kept = prefix.glob(f".spack/repos/**/{site.spack.namespace}/packages/*/package.py")
    now = _meaning(files["package.py"], with_module)
    same = [old for file in kept if _meaning(old := file.read_bytes(), with_module) == now]
    if not same:
        return
    yield spack_spec(build, stack), _shown(site.spack, "version", "namespace"), site.compiler
    yield [(link.name, link.provided and _shown(link.provided, *_PROVIDED)) for link in build.links]
    for name, content in (files | {"package.py": same[0]}).items():
        if not name.startswith("test/"):
            yield from (name, content)


def _meaning(source: bytes, with_module: bool) -> str:
    tree = ast.parse(source)
    ignored = (_AUTORECONF_METHOD, *(() if with_module else [_NOT_FOR_BUILDING]))
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            node.body = [n for n in node.body if not any(e.match(ast.unparse(n)) for e in ignored)]
    return ast.dump(tree)


def _shown(model: object, *names: str) -> str:
    return " ".join(f"{name}={getattr(model, name)!r}" for name in names)
