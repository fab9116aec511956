"""A tree with the quick builder. The commands, the store and Lmod are the real ones."""

import json
import subprocess

import yaml

from stackgen.deploy import Tree
from tests.deploy.cluster import module_init
from tests.helpers.projects import Workspace


class QuickTree:
    def __init__(self, folder):
        self.init = module_init("lmod")
        self.project, self.prefix = Workspace(folder / "project"), folder / "apps"

    @property
    def tree(self):
        return Tree.at(self.prefix)

    def prefix_of(self, name, channel=""):
        """That of a package's first published module."""
        entries = self.tree.in_channel(channel).entries()
        return next(each.installation.prefix for each in entries if each.name == name)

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
