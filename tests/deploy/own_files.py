"""Tiny packages in each tool's own words: a C library, and programs that link to it."""

from textwrap import dedent

from tests.deploy.node import finish
from tests.helpers.tools import provided_here

_LIBRARY = """\
all:
\t$(CC) -shared -fPIC -o lib{name}.so {name}.c
install:
\tinstall -D lib{name}.so $(PREFIX)/lib/lib{name}.so
\tinstall -D {name}.h $(PREFIX)/include/{name}.h
"""
_PROGRAM = """\
all:
\t$(CC) -o {name} main.c -l{needs}
install:
\tinstall -D {name} $(PREFIX)/bin/{name}
"""
_EASYCONFIG = """\
easyblock = 'ConfigureMake'
name = '{name}'
version = '1.0'
homepage = 'https://example.org/{name}'
description = 'The {name} of the tests.'
toolchain = {toolchain}
source_urls = ['https://example.org/{name}/releases']
sources = [SOURCE_TAR_GZ]
checksums = ['{checksum}']
dependencies = {dependencies}
skipsteps = ['configure']
buildopts = 'CC=gcc'
installopts = 'PREFIX=%(installdir)s'
sanity_check_paths = {{'files': ['{file}'], 'dirs': []}}
moduleclass = 'lib'
"""
_PACKAGE = '''\
from spack_repo.builtin.build_systems.makefile import MakefilePackage
from spack.package import *

class {title}(MakefilePackage):
    """The {name} of the tests."""

    homepage = "https://example.org/{name}"
    url = "https://example.org/{name}/releases/{name}-1.0.tar.gz"
    version("1.0", sha256="{checksum}")
    variant("fast", default=False, description="Changes nothing")
    depends_on("c", type="build")
    {dependencies}

    def install(self, spec, prefix):
        make("install", "PREFIX=" + prefix)
'''


def source_files(name, needs=None):
    """A library whose function gives 42, or a program that prints what `needs` gives."""
    if needs:
        main = f"#include <stdio.h>\n#include <{needs}.h>\n"
        main += f'int main() {{ printf("%d\\n", {needs}()); }}\n'
        return {"Makefile": _PROGRAM.format(name=name, needs=needs), "main.c": main}
    code = {
        f"{name}.c": f"int {name}(void) {{ return 42; }}\n",
        f"{name}.h": f"int {name}(void);\n",
    }
    return {"Makefile": _LIBRARY.format(name=name), **code}


def easyconfig(name, checksum="0" * 64, needs=None, toolchain=None, more=""):
    """Its file name and its text."""
    label = f"-{toolchain.replace('/', '-')}" if toolchain else ""
    spelled = (
        dict(zip(("name", "version"), toolchain.split("/"), strict=True)) if toolchain else "SYSTEM"
    )
    file = f"bin/{name}" if needs else f"lib/lib{name}.so"
    fields = {"toolchain": spelled, "dependencies": [(needs, "1.0")] if needs else [], "file": file}
    return f"{name}-1.0{label}.eb", _EASYCONFIG.format(
        name=name, checksum=checksum, **fields
    ) + more


class OwnFiles:
    """The site's own easyconfigs or Spack repository, and a tree that the plain tool makes."""

    def __init__(self, cluster):
        self.cluster, self.is_spack = cluster, cluster.tool == "spack"
        self.old = cluster.prefix.parent / "old"
        self.folder = cluster.project.root.parent / "own"
        self.folder.mkdir()
        self.sections = {"easybuild": {"robot_paths": [str(self.folder)]}}
        if self.is_spack:
            repo = self._write(
                "spack_repo/centre/repo.yaml", "repo: {namespace: centre, api: v2.0}"
            )
            config = cluster.env["SPACK_SYSTEM_CONFIG_PATH"] / "repos.yaml"
            config.parent.mkdir(exist_ok=True)
            config.write_text(f"repos: {{centre: {repo.parent}}}\n")

    def package(self, name, needs=None, **keys):
        """Write it, and return its entry for a site."""
        checksum = self.cluster.source(source_files(name, needs), f"{name}-1.0")
        if self.is_spack:
            dependencies = f'depends_on("{needs}")' if needs else ""
            fields = {"title": name.title(), "checksum": checksum, "dependencies": dependencies}
            self.file = self._write(
                f"spack_repo/centre/packages/{name}/package.py",
                _PACKAGE.format(name=name, **fields),
            )
            return {"collection": name}
        file, text = easyconfig(name, checksum, needs, **keys)
        self.file = self._write(file, text)
        archive = self.cluster.mirror / f"_source-cache/archive/{checksum[:2]}/{checksum}.tar.gz"
        (self.folder / f"{name}-1.0.tar.gz").write_bytes(archive.read_bytes())
        return {"collection": file}

    def recipe(self, name, needs):
        checksum = self.cluster.source(source_files(name, needs), f"{name}-1.0")
        text = f"""
            versions:
              1.0: {{sha256: {checksum}}}
            languages: [c]
            dependencies: [{needs}]
            build:
              system: make
            sanity: {{files: [bin/{name}]}}
            smoke:
              answer: {{run: {name}, expect: "42"}}
            """
        self.cluster.project.recipe(name, text)

    def install_plainly(self, *entries, flags=()):
        """With no stackgen, into the old tree."""
        cluster, names = self.cluster, [each["collection"] for each in entries]
        argv = [
            "eb",
            f"--prefix={self.old}",
            f"--robot={self.folder}",
            f"--sourcepath={self.old}/sources:{self.folder}",
            *flags,
            *names,
        ]
        if self.is_spack:
            here = provided_here("gcc", "gmake")
            scope = f"""
                spack:
                  specs: {names}
                  view: false
                  config: {{install_tree: {{root: {self.old}}}, source_cache: ~/sources}}
                  mirrors: {{own: "file://{cluster.mirror}"}}
                  packages:
                    gmake: {{externals: [{{spec: gmake@{here["gmake"]["version"]}, prefix: /usr}}]}}
                    gcc:
                      externals:
                      - spec: gcc@{here["gcc"]["version"]} languages=c,c++
                        prefix: /usr
                        extra_attributes: {{compilers: {{c: /usr/bin/gcc, cxx: /usr/bin/g++}}}}
                """
            plan = self._write(f"plan-{names[0]}/spack.yaml", dedent(scope)).parent
            plan.chmod(0o777)
            (plan / "spack.yaml").chmod(0o666)
            argv = [cluster.env["SPACK_ROOT"] / "bin/spack", "-e", plan, "install"]
        script = '. /usr/share/lmod/lmod/init/bash; exec "$@"'
        home = cluster.node.home("alice")
        finish(
            cluster.node.start(
                "alice", "bash", "-c", script, "-", *argv, env=cluster.env, cwd=home
            ),
            0,
        )

    def snapshot(self):
        """All that could tell a write to the old tree."""
        states = {path: path.lstat() for path in self.old.rglob("*")}
        return {path: (x.st_mode, x.st_gid, x.st_size, x.st_ctime_ns) for path, x in states.items()}

    def _write(self, path, text):
        (file := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file
