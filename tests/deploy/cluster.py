"""A project and its deployed tree on a node, driven as admins and users would."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from textwrap import dedent

import pytest
import yaml

from tests.deploy.node import APPS, Node, finish, wait_until
from tests.helpers.archives import files_of, make_archive, sha256
from tests.helpers.projects import Workspace
from tests.helpers.tools import LMOD, Spack, provided_here

TALLY = Path(__file__).parent.parent / "data" / "tally"
MODULE_TOOLS = ("lmod", "environment-modules")
NOW = ("--unused", "--older-than=0s")
"""For a clean-up that spares only what is published."""
_MAKEFILE = "all:\n\tsh build.sh\ninstall:\n\tinstall -D program $(PREFIX)/bin/{name}\n"


def module_init(tool):
    """The script that gives bash that tool's `module` command."""
    if tool == "lmod":
        script = LMOD.parent.parent / "init" / "bash"
    else:
        program = shutil.which("modulecmd")
        script = Path(program or "/nowhere").parent.parent / "init" / "bash"
    if not script.exists():
        pytest.skip(f"{tool} is not installed")
    return script


def by_module(done, field="status"):
    """One field of each result of `--format json`."""
    return {row["module"]: row[field] for row in json.loads(done.stdout)["results"]}


class Cluster:
    def __init__(self, node):
        module_init("lmod")
        self.node, self.folder = node, node.folder
        self.project = Workspace(self.folder / "my projéct")
        self.mirror, self.signals = self.folder / "mirror", self.folder / "signals"
        self.prefix = self.folder / "apps" / "stack"
        for shared in (self.prefix.parent, self.signals):
            shared.mkdir()
            os.chown(shared, 0, APPS)
            shared.chmod(0o775)
        self.env = {"STACKGEN_MIRROR": self.mirror}
        self.tool, self._sections = "easybuild", {}

    def use_spack(self, spack, **sections):
        """Give each admin that Spack, with the index of packages that takes minutes to make."""
        config = Workspace(self.folder / "site-spack")
        for name, section in sections.items():
            config.write(f"{name}.yaml", yaml.safe_dump({name: section}))
        for admin in ("alice", "bob"):
            cache = self.node.home(admin) / ".spack" / "cache"
            for index in (Path.home() / ".spack" / "cache").glob("*/builtin-*.json"):
                (cache / index.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copy2(index, cache / index.parent.name)
            self.node.run("root", "chown", "-R", f"{admin}:", self.node.home(admin))
        self.tool, self._sections = "spack", {"spack": {"version": spack.series}}
        self.env |= {"SPACK_ROOT": spack.root, "SPACK_PYTHON": sys.executable}
        self.env["SPACK_SYSTEM_CONFIG_PATH"] = config.root

    def site(self, *builds, name="default", provided=None, **sections):
        here = provided_here("gcc", "cmake", "gmake")
        compiler = f"gcc@{here['gcc']['version']}"
        site = {"format": 1, "compiler": compiler, "provided": here | (provided or {})}
        site |= {"builds": list(builds), **self._sections, **sections}
        self.project.write(f"site/{name}.yaml", yaml.safe_dump(site))

    def tally(self):
        """The tests' C library."""
        checksum = self.source(files_of(TALLY / "source"), "tally-1.10")
        for name, content in files_of(TALLY / "recipe").items():
            pinned = content.replace(b"1.10: {}", f"1.10: {{sha256: {checksum}}}".encode())
            self.project.write(f"recipes/tally/{name}", pinned)

    def program(
        self, name, edition=1, *, needs=None, build="", smoke="true", versions=("1.0",), more=""
    ):
        """A package that builds in no time. Its program says what it is, and was built with.

        So `top` prints "top 1 on base 1". `build` and `smoke` are shell commands for those steps.
        """
        said = f"{name} {edition}" + (f" on $({needs})" if needs else "")
        script = f"set -e\n{build}\nprintf '#!/bin/sh\\necho %s\\n' \"{said}\" > program\n"
        files = {"Makefile": _MAKEFILE.format(name=name), "build.sh": script}
        pins = {each: {"sha256": self.source(files, f"{name}-{each}")} for each in versions}
        recipe = {
            "versions": pins,
            "build": {"system": "make"},
            "dependencies": [{"spec": needs, "type": ["build", "run"]}] if needs else [],
            "sanity": {"files": [f"bin/{name}"]},
            "smoke": {"speak": {"run": f"{smoke} && {name}", "expect": f"{name} {edition}"}},
        }
        self.project.recipe(name, yaml.safe_dump(recipe) + dedent(more))

    def edit(self, name, old, new):
        """Replace some text in a recipe."""
        recipe = self.project.root / "recipes" / name / "recipe.yaml"
        assert old in recipe.read_text()
        recipe.write_text(recipe.read_text().replace(old, new))

    def script(self, name):
        """A copy of one of the tests' own programs, where every user can run it."""
        return self.project.write(name, Path(__file__).with_name(name).read_text())

    def gate(self, name):
        """A shell command that says where it is, and waits there until the gate is opened."""
        place = self.signals / name
        return f"touch {place}.reached && until [ -e {place}.open ]; do sleep 0.1; done"

    def wait_at(self, name, process=None):
        self.wait_until((self.signals / f"{name}.reached").exists, process)

    def wait_until(self, condition, process=None):
        """Wait, for as long as `process` runs."""

        def holds():
            assert not process or process.poll() is None, process.communicate()
            return condition()

        wait_until(holds)

    def open(self, name):
        (self.signals / f"{name}.open").touch()

    def start(self, command, *arguments, user="alice", env=None, program=("-m", "stackgen")):
        argv = [sys.executable, *program, command, "--prefix", self.prefix, *arguments]
        argv += ["--tool", self.tool] if command == "deploy" else []
        return self.node.start(user, *argv, env=self.env | (env or {}), cwd=self.project.root)

    def run(self, *arguments, code=0, **how):
        return finish(self.start(*arguments, **how), code)

    def results(self, *arguments, field="status", **how):
        return by_module(self.run(*arguments, "--format", "json", **how), field)

    def rows(self, *arguments, **how):
        """The results, by package."""
        results = json.loads(self.run(*arguments, "--format=json", **how).stdout)["results"]
        return {row["package"]: row for row in results}

    def user_script(self, script, tool="lmod"):
        """A bash script, after the one line that users are told to run."""
        use = f". {module_init(tool)}; module use {self.prefix}/modules/{self.tool}"
        return f"exec 2>&1; {use}; set -e\n{dedent(script)}"

    def shell(self, script, tool="lmod", code=0):
        """What a plain user sees."""
        argv = ["bash", "-c", self.user_script(script, tool)]
        return self.node.run("carol", *argv, cwd=self.node.home("carol"), code=code).stdout.strip()

    def says(self, module, *programs, tool="lmod"):
        """The lines that the programs print with that module loaded; by default, its own."""
        commands = "; ".join(programs or [module.partition("/")[0]])
        return self.shell(f"module load {module} >/dev/null 2>&1; {commands}", tool).splitlines()

    def offered(self):
        """The modules of software that a user is shown."""
        lines = self.shell("module --terse avail").partition(f"/modules/{self.tool}:")[2].split()
        names = (each for each in lines if "/" in each.strip("/") and each[0] != "/")
        return sorted(each for each in names if not each.startswith("user-builds/"))

    def source(self, files, root):
        archive = make_archive(files, root)
        checksum = sha256(archive)
        file = self.mirror / "_source-cache" / "archive" / checksum[:2] / f"{checksum}.tar.gz"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(archive)
        return checksum


@contextmanager
def folder_for_all_users(prefix):
    """Not under `tmp_path`, which only its owner can enter."""
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@contextmanager
def open_cluster(spack_root=None, kind=Cluster):
    """An empty cluster with no network, for EasyBuild or for the Spack at `spack_root`."""
    with folder_for_all_users("cluster-") as folder, ExitStack() as cleanup:
        cleanup.callback(os.umask, os.umask(0o022))
        cluster = kind(cleanup.enter_context(closing(Node(folder))))
        if spack_root:
            cluster.use_spack(Spack(spack_root, folder))
        yield cluster
