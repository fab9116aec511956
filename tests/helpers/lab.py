"""A project of small libraries with local sources, on the default site's container."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from stackgen.paths import shipped
from tests.helpers.archives import files_of, make_archive, sha256
from tests.helpers.containers import share_images
from tests.helpers.projects import Workspace

TALLY = Path(__file__).parent.parent / "data" / "tally"
STACKGEN = [sys.executable, "-m", "stackgen"]


def cmake_project(text, minimum="3.16"):
    """The files of a library that has no compiled part, and so builds in a moment."""
    start = f"cmake_minimum_required(VERSION {minimum})\nproject(small NONE)\n"
    install = "install(FILES small.h DESTINATION include)\n"
    return {"CMakeLists.txt": f"{start}{text}\n{install}", "small.h": "#define SMALL 1\n"}


def processes_with(word):
    """The numbers of this machine's processes that have `word` among their arguments."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [int(file.parent.name)] * (word.encode() in file.read_bytes())
        except OSError:
            continue
    return found


class Lab(Workspace):
    def __init__(self, folder, cache):
        super().__init__(folder / "my projéct")
        self.cache = cache

    def source(self, name, files):
        """A version's entry for an archive of `files`."""
        content = make_archive(files, name)
        file = self.write(f"downloads/{name}-{sha256(content)[:8]}.tar.gz", content)
        return json.dumps({"url": file.as_uri(), "sha256": sha256(content)})

    def library(self, name, files=None, text=""):
        versions = f"versions:\n  1.0: {self.source(name, files or cmake_project(''))}\n"
        sanity = "" if "sanity:" in text else "sanity: {files: [include/small.h]}\n"
        self.recipe(name, versions + sanity + text)

    def tally(self, name="tally", *, source=("", ""), recipe=("", "")):
        """The tests' own library, with one replacement in its CMakeLists.txt and its recipe."""
        files = files_of(TALLY / "source")
        files["CMakeLists.txt"] = _replaced(files["CMakeLists.txt"].decode(), *source)
        folder = shutil.copytree(TALLY / "recipe", self.root / "recipes" / name, dirs_exist_ok=True)
        text = _replaced((folder / "recipe.yaml").read_text(), *recipe)
        text = text.replace("1.10: {}", f"1.10: {self.source(name, files)}")
        (folder / "recipe.yaml").write_text(text.replace("name: Tally", f"name: {name.title()}"))

    def default_site(self, *builds, change=lambda site: None):
        site = yaml.load((shipped() / "site" / "default.yaml").read_text(), yaml.BaseLoader)
        change(site)
        self.write("site/default.yaml", yaml.safe_dump(site | {"builds": list(builds)}))

    def start(self, *arguments, **how):
        """`stackgen build`, as a program of its own."""
        env = os.environ | {"STACKGEN_CACHE": str(share_images(self.cache))}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        argv = [*STACKGEN, "build", "--project", self.root, *arguments]
        return subprocess.Popen(list(map(str, argv)), env=env, text=True, **pipes | how)

    def say(self, *arguments, code=0, typed=""):
        process = self.start(*arguments)
        out, err = process.communicate(typed)
        assert process.returncode == code, out + err
        assert "Traceback" not in err, err
        return out, err

    def results(self, *arguments, code=0):
        """The rows of a build with one tool, by package."""
        out, _ = self.say(*arguments, "--format=json", code=code)
        return {row["package"]: row for row in json.loads(out)["results"]}


def verdicts(row):
    return {test["name"]: test["verdict"] for test in row["smoke"]}


def _replaced(text, old, new):
    assert old in text
    return text.replace(old, new) if old else text
