"""Projects on disk, and the command line run on them."""

import json
from textwrap import dedent

from click.testing import CliRunner

from stackgen import load
from stackgen.cli import main

RECIPE = """\
format: 1
name: {name}
description: A library.
homepage: https://example.org/{key}
"""
DEFAULTS = {
    "source:": "source:\n  url: https://example.org/{key}-{{version}}.tar.gz\n",
    "versions:": "versions:\n  1.0: {{}}\n",
    "build:": "build:\n  system: cmake\n",
}


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def recipe_text(name="prims", text=""):
    """A recipe with `text` in it, and whatever else is required."""
    text = dedent(text).lstrip("\n")
    missing = [part for start, part in DEFAULTS.items() if f"\n{start}" not in f"\n{text}"]
    return (RECIPE + "".join(missing)).format(name=name, key=name.lower()) + text


class Workspace:
    """A project that is written as a person would type it."""

    def __init__(self, root):
        self.root = root
        (root / "recipes").mkdir(parents=True, exist_ok=True)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def recipe(self, name="prims", text=""):
        return self.write(f"recipes/{name.lower()}/recipe.yaml", recipe_text(name, text))

    def site(self, *builds, text=""):
        listed = json.dumps(builds)
        return self.write("site/default.yaml", f"format: 1\nbuilds: {listed}\n{dedent(text)}")

    def resolve(self, *names):
        return load(self.root).resolve(names)

    def build(self, spec, site=""):
        """What `spec` resolves to as a site's only build."""
        self.site(spec, text=site)
        return self.resolve().builds[-1]

    def run(self, *arguments):
        return run(*arguments, "--project", self.root)
