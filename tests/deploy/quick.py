"""A tree whose installer is a few lines of Python, for tests of all that comes after installing.

The commands, the store and Lmod are the real ones. Each package's program prints what it is and
what it was built with, as in "top 1 on base 2".
"""

import json
import subprocess

import yaml

from stackgen.deploy import Tree
from stackgen.install import Installer
from stackgen.install.installer import Outcome
from tests.deploy.cluster import module_init
from tests.support.projects import Workspace


class QuickInstaller(Installer):
    tool = "easybuild"

    def module(self, build):
        return build.module

    def fetch(self, builds):
        pass

    def prepare(self, builds):
        pass

    def _inputs(self, build):
        return []

    def _module_inputs(self, build):
        return []

    def _command(self, job, lines):
        return self._script(job, lines, [])

    def _install(self, job):
        build, prefix = job.build, job.folder / "software"
        edition = next(each.plain for each in build.steps.arguments if "EDITION" in each.plain)
        said = [f"{build.name} {edition.rpartition('=')[2]}"]
        said += [_output(self._installed(each).prefix, each.name) for each in build.dependencies]
        program = prefix / "bin" / build.name
        program.parent.mkdir(parents=True)
        program.write_text(f"#!/bin/sh\necho {' on '.join(said)}\n")
        program.chmod(0o755)
        (prefix / "data").write_text("some data\n")
        return self._write_module(job, prefix)

    def _write_module(self, job, prefix):
        loaded = [link.build for link in job.build.links if link.build and link.at_run_time]
        lines = ["#%Module", *(f"depends-on {each.module}" for each in loaded)]
        module = job.modules / job.build.module
        module.parent.mkdir(parents=True)
        module.write_text("\n".join([*lines, f"prepend-path PATH {prefix}/bin", ""]))
        return Outcome(prefix, job.modules, "1")


class QuickAsSpack(QuickInstaller):
    tool = "spack"


def make_quick_installer(tool, stack, runtime, store, settings):
    kind = QuickInstaller if tool == "easybuild" else QuickAsSpack
    return kind(stack, runtime, store, settings)


def _output(prefix, name):
    return (prefix / "bin" / name).read_text().rpartition("echo ")[2].strip()


class QuickTree:
    def __init__(self, folder):
        self.init = module_init("lmod")
        self.project, self.prefix = Workspace(folder / "project"), folder / "apps"

    @property
    def tree(self):
        return Tree.at(self.prefix)

    def package(self, name, edition=1, *needs, versions=("1.0",), **more):
        recipe = {
            "versions": {each: {"sha256": "a" * 64} for each in versions},
            "build": {"system": "cmake", "options": {"EDITION": edition}},
            "dependencies": list(needs),
        }
        self.project.recipe(name, yaml.safe_dump(recipe | more))

    def site(self, *builds, name="default", **sections):
        site = {"format": 1, "builds": list(builds), **sections}
        site["provided"] = {"cmake": {"version": "3.25", "prefix": "/usr"}} | site.get(
            "provided", {}
        )
        self.project.write(f"site/{name}.yaml", yaml.safe_dump(site, sort_keys=False))

    def run(self, *arguments, code=0):
        done = self.project.run(*arguments, "--prefix", self.prefix)
        assert code in (None, done.exit_code), f"exit {done.exit_code}\n{done.output}"
        return done

    def rows(self, *arguments, code=0):
        return json.loads(self.run(*arguments, "--format=json", code=code).stdout)["results"]

    def field(self, name, *arguments, code=0):
        """One field of each row, by module; in a site with partitions, by both."""
        return {
            " ".join(filter(None, [row["partition"], row["module"]])): row[name]
            for row in self.rows(*arguments, code=code)
        }

    def shell(self, script, **env):
        """What a user sees who has sourced the login script."""
        lines = f". {self.init}; . {self.prefix}/init.sh; set -e; {script}"
        env = {"PATH": "/usr/bin:/bin", "HOME": str(self.prefix.parent), **env}
        done = subprocess.run(["bash", "-c", lines], env=env, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return done.stdout.strip()

    def says(self, name, channel="", partition=""):
        asked = {"STACKGEN_CHANNEL": channel, "STACKGEN_PARTITION": partition}
        return self.shell(f"module load {name}; {name.partition('/')[0]}", **asked)
