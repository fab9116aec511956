"""Whatever is edited, an incremental render gives byte for byte what a fresh one gives."""

import os
import random
import shutil

import pytest
import yaml

from stackgen import InputError, load
from stackgen.caching.entries import CacheSlot
from stackgen.model import TOOLS
from stackgen.render import incremental
from stackgen.render.site import render_site

SEEDS = list(map(int, os.environ.get("STACKGEN_TEST_SEEDS", "1 2 3").split()))
STEPS = int(os.environ.get("STACKGEN_TEST_STEPS", "60"))
NAMES = [f"lib{letter}" for letter in "abcdefghij"]
PIN = {"sha256": "a" * 64}
PATCH = "--- a/notes\n+++ b/notes\n@@ -0,0 +1 @@\n+edition {}\n"


class RandomProject:
    """Recipes that need each other in all the ways that the resolver knows, and edits of them."""

    def __init__(self, root, seed):
        self.root, self.random = root, random.Random(seed)
        self.recipes = {name: self.new_recipe(name) for name in NAMES}
        self.patches = dict.fromkeys(NAMES, 1)
        listed = [name for name in NAMES if self.chance(0.65) or name == NAMES[-1]]
        self.included = {"builds": [self.new_entry(name) for name in listed[:2]]}
        self.site = {
            "format": 1,
            "include": ["../more.yaml"],
            "compiler": "gcc@12.2.0",
            "provided": {
                "gcc": {"version": "12.2.0", "prefix": "/usr"},
                "cmake": {"version": "3.31.6", "prefix": "/usr", "replaceable": self.chance(0.5)},
                "libb": {"version": "1.5", "prefix": "/usr", "replaceable": self.chance(0.5)},
            },
            "builds": [self.new_entry(name) for name in listed[2:]],
        }
        if seed % 2:
            self.site["partitions"] = {"old": {"target": "x86_64_v2"}, "new": {"target": "zen3"}}
        if seed % 3 == 0:
            self.site["easybuild"] = {"toolchain": "GCC/12.2.0"}

    def chance(self, share):
        return self.random.random() < share

    def word(self):
        return self.random.choice(["one", "two", "six", "ten"])

    def pin(self):
        return {"sha256": self.random.randbytes(32).hex()}

    def new_recipe(self, name):
        return {
            "format": 1,
            "name": name.title(),
            "description": "Number one.",
            "homepage": f"https://example.org/{name}",
            "source": {"url": f"https://example.org/{name}-{{version}}.tar.gz"},
            "versions": {"1.0": self.pin(), "2.0": self.pin()},
            "variants": {"fast": {"default": False}},
            "dependencies": [self.new_dependency(name) for _ in range(NAMES.index(name) // 3)],
            "provides": ["solver"] if name == "liba" else [],
            "patches": ["notes.patch"],
            "build": {"system": "cmake", "options": {"FAST": {"variant": "fast"}, "WORD": "one"}},
        }

    def new_dependency(self, name):
        other = self.random.choice(NAMES[: NAMES.index(name)] or ["zlib"])
        specs = [other] * 8 + [f"{other} +fast", f"{other}@:2.0", "zlib"]
        specs += [f"{other}@{{version}}"] * self.chance(0.2)
        entry = {"spec": self.random.choice(specs)}
        entry |= {"type": "build"} if self.chance(0.4) else {}
        return entry | ({"when": self.random.choice(["@3:", "+fast"])} if self.chance(0.2) else {})

    def new_entry(self, name):
        return self.random.choice([name, name, name, f"{name}@2.0", f"{name} +fast"])

    def edit(self):
        name, word = self.random.choice(NAMES), self.word()
        recipe, versions = self.recipes[name], self.recipes[name]["versions"]
        newest = max(versions, key=float)
        edits = [
            *[lambda: recipe.update(description=f"Number {word}.")] * 3,
            *[lambda: recipe["build"]["options"].update(WORD=word)] * 3,
            *[lambda: versions.update({f"{float(newest) + 1}": self.pin()})] * 3,
            *[lambda: self.patches.update({name: self.random.randrange(10)})] * 2,
            lambda: versions.update({newest: self.pin()}),
            lambda: len(versions) > 2 and versions.pop(newest),
            lambda: versions["2.0"].update(preferred=self.chance(0.5)),
            lambda: versions[newest].update(deprecated=self.chance(0.5)),
            lambda: recipe.update(patches=["notes.patch"] * self.chance(0.5)),
            lambda: recipe.update(sanity={"files": [f"bin/{word}"]}),
            lambda: recipe.update(smoke={"runs": {"run": word}} if self.chance(0.5) else {}),
            lambda: recipe.update(libraries=[word]),
            lambda: recipe.update(module={"env": {"WORD": word}}),
            lambda: recipe.update(homepage=f"https://{word}{':key@' * self.chance(0.2)}x.org"),
            lambda: recipe.update(spack={"name": f"{name}-{word}"}),
            lambda: recipe.update(
                easybuild={"parameters": {"group": word}} if self.chance(0.3) else {}
            ),
            lambda: recipe.update(languages=["c", *["fortran"] * self.chance(0.5)]),
            lambda: recipe["variants"]["fast"].update(default=self.chance(0.5)),
            lambda: recipe.update(dependencies=[self.new_dependency(name)]),
            lambda: recipe.update(dependencies=["solver"] * (name > "liba")),
            lambda: self.site["provided"]["cmake"].update(
                version=f"3.31.{self.random.randrange(9)}"
            ),
            lambda: self.site.update(builds=self.site["builds"][::-1]),
            lambda: self.edit_entry(self.site["builds"]),
            lambda: self.edit_entry(self.included["builds"]),
        ]
        self.random.choice(edits)()

    def edit_entry(self, entries):
        index = self.random.randrange(len(entries))
        entries[index] = self.new_entry(entries[index][: len("liba")])

    def save(self):
        """Half of the edits keep the file's time, and many keep its size."""
        files = {"site/default.yaml": self.site, "more.yaml": self.included}
        files |= {f"recipes/{name}/recipe.yaml": each for name, each in self.recipes.items()}
        texts = {path: yaml.safe_dump(each, sort_keys=False) for path, each in files.items()}
        texts |= {f"recipes/{x}/notes.patch": PATCH.format(n) for x, n in self.patches.items()}
        for path, text in texts.items():
            file = self.root / path
            before = file.stat() if file.exists() else None
            if not before or file.read_text() != text:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
                if before and self.chance(0.5):
                    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def outcome(render):
    try:
        output = render()
    except InputError as error:
        return str(error)
    return output.files, output.notices, output.packages


def fresh(root):
    project = load(root)
    return render_site(project, project.matrix(), TOOLS)


@pytest.fixture
def again(tmp_path, monkeypatch):
    """Renders incrementally, and notes each time that the whole site was resolved."""
    monkeypatch.setenv("STACKGEN_CACHE", str(tmp_path / "cache"))

    def again(root):
        def open_project():
            project = load(root)
            whole = project.matrix
            project.matrix = lambda **how: (again.whole_renders.append(root), whole(**how))[1]
            return project

        return incremental.render_incrementally(CacheSlot("render"), open_project, TOOLS)

    again.whole_renders = []
    return again


@pytest.mark.parametrize("seed", SEEDS)
def test_after_random_edits_the_output_is_a_fresh_one(tmp_path, again, seed):
    project, root = RandomProject(tmp_path / "project", seed), tmp_path / "project"
    sound, partial = None, 0
    for step in range(STEPS):
        for _ in range(project.random.choice([1, 1, 1, 2])):
            project.edit()
        project.save()
        expected, before = outcome(lambda: fresh(root)), len(again.whole_renders)
        assert outcome(lambda: again(root)) == expected, f"step {step}"
        partial += len(again.whole_renders) == before
        state = (project.recipes, project.site, project.included)
        if not isinstance(expected, str):
            sound = yaml.safe_dump(state, sort_keys=False)
        elif sound:
            project.recipes, project.site, project.included = yaml.safe_load(sound)
        else:
            project = RandomProject(root, project.random.randrange(1 << 30))
    assert partial >= STEPS // 5


@pytest.fixture
def chain(workspace):
    workspace.recipe("base", f"versions: {{1.0: {PIN}}}")
    workspace.recipe("top", "dependencies: [base]")
    workspace.recipe("other")
    workspace.site("top", "other", text="provided: {cmake: {version: 3.31.6, prefix: /usr}}")
    return workspace


def test_a_new_version_reaches_users_and_lists_without_a_whole_render(chain, again):
    again(chain.root)
    chain.recipe("base", f"versions: {{1.0: {PIN}, 1.1: {PIN}}}")
    output = again(chain.root)
    assert output.files == fresh(chain.root).files
    assert b"1.1" in output.files["easybuild/t/top/top-1.0.eb"]
    assert len(again.whole_renders) == 1


def test_a_sites_file_beside_a_recipe_counts_as_the_sites(chain, again):
    chain.write("site/default.yaml", "format: 1\nextends: ../recipes/top/builds.yaml\n")
    lower = "format: 1\nprovided: {cmake: {version: 3.31.6, prefix: /usr}}\nbuilds: [%s]"
    chain.write("recipes/top/builds.yaml", lower % "other")
    again(chain.root)
    chain.write("recipes/top/builds.yaml", lower % "top")
    assert "easybuild/t/top/top-1.0.eb" in again(chain.root).files


def test_recipes_come_and_go(chain, again):
    again(chain.root)
    chain.recipe("zlib")
    assert again(chain.root).files == fresh(chain.root).files
    shutil.rmtree(chain.root / "recipes/zlib")
    assert again(chain.root).files == fresh(chain.root).files
