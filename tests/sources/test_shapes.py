"""Archives as upstreams publish them: what is recorded, and the tree that each real tool makes."""

import gzip
import json
import subprocess

import pytest
import yaml

from stackgen.sources import MismatchCause, content_digest, read_contents
from stackgen.sources.archive import zstd
from stackgen.sources.contents import ArchiveContents
from stackgen.sources.explain import explain
from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository

TREE = {"README": "read me\n", "include/a.h": "a\n"}
NESTED = {"include/lib/a.h": "a\n"}
MAC = {"._lib-1.0": "\0\5\26\7", **{f"lib-1.0/{name}": text for name, text in TREE.items()}}
FINDER = {"__MACOSX/lib-1.0/._README": "\0\5\26\7", **MAC}
SCRIPT = b"#!/bin/sh\necho it runs\n"
PATCH = "--- a/include/lib/a.h\n+++ b/include/lib/a.h\n@@ -1 +1 @@\n-a\n+patched\n"
BINARY_PATCH = b"diff --git a/x b/x\nindex 0000000..1111111\nGIT binary patch\nliteral 1\nIc$@<O\n"
ZSTD = zstd.compress(make_archive(TREE, kind="tar"))

# The file's name upstream, its bytes, what `pin` records, and the files of the source tree.
CASES = {
    "usual": ("lib-1.0.tgz", make_archive(TREE), {}, TREE),
    "flat": ("lib-1.0.tar.gz", make_archive(TREE, ""), {"shape": "flat"}, TREE),
    "nested": ("lib-1.0.tar.gz", make_archive(NESTED), {"shape": "nested"}, NESTED),
    "dotted": ("lib-1.0.tar.gz", make_archive(TREE, "./lib-1.0"), {}, TREE),
    "mac": ("lib-1.0.tar.gz", make_archive(MAC, ""), {}, TREE),
    "finder": ("lib-1.0.zip", make_archive(FINDER, "", "zip"), {"shape": "macos"}, TREE),
    "repacked": ("lib-1.0.tar.gz", make_archive(FINDER, ""), {"shape": "macos"}, TREE),
    "unnamed": ("1.0", make_archive(TREE), {"type": "tar.gz"}, TREE),
    "misnamed": ("lib-1.0.tar.gz", make_archive(TREE, kind="zip"), {"type": "zip"}, TREE),
    "zst": ("lib-1.0.tar.zst", ZSTD, {}, TREE),
    "script": ("hello.sh", SCRIPT, {"type": "executable"}, {"hello.sh": SCRIPT.decode()}),
    "jar": ("lib.jar", make_archive(TREE, kind="zip"), {}, None),
}


def publish(folder, name):
    file_name, content, *_ = CASES[name]
    (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / name / file_name).write_bytes(content)
    return {"url": (folder / name / file_name).as_uri(), "sha256": sha256(content)}


def recipe_of(project, name):
    return yaml.safe_load((project.root / "recipes" / name / "recipe.yaml").read_text())


@pytest.mark.parametrize("name", CASES)
def test_pin_records_what_the_url_does_not_tell(project, tmp_path, name):
    pin = publish(tmp_path, name)
    project.recipe(name, pin["url"], extra_sources={"more": {**pin, "path": "more"}})
    assert project.run("pin", name).exit_code == 0
    recipe = recipe_of(project, name)
    for entry in (recipe["versions"]["1.0"], recipe["extra_sources"]["more"]):
        assert {key: entry[key] for key in ("type", "shape") if key in entry} == CASES[name][2]
    assert {row["status"] for row in project.results("pin", name)[1]} == {"complete"}


@pytest.mark.parametrize("stated", [{"subdir": "lib-{version}"}, {"shape": "flat"}])
def test_a_recipe_whose_paths_start_beside_macosx_keeps_its_tree(project, tmp_path, stated):
    project.recipe("finder", versions={"1.0": publish(tmp_path, "finder") | stated})
    assert project.run("pin", "finder").exit_code == 0
    assert recipe_of(project, "finder")["versions"]["1.0"]["shape"] == "flat"


def test_an_imported_easyconfig_keeps_easybuilds_own_way(project, tmp_path):
    project.recipe("nested", publish(tmp_path, "nested")["url"], easybuild={"defaults": False})
    assert list(project.results("pin", "nested")[1][0]["fields"]) == ["sha256", "content"]


@pytest.mark.parametrize("name", ["flat", "nested", "mac", "finder", "unnamed", "zst"])
def test_new_drafts_any_archive(project, tmp_path, name):
    done = project.run("new", publish(tmp_path, name)["url"], "--name", "lib", "--version", "1.0")
    assert done.exit_code == 0, done.output
    recipe = recipe_of(project, "lib")
    assert "subdir" not in recipe["source"]
    [entry] = recipe["versions"].values()
    assert entry.keys() == {"sha256", "content", *CASES[name][2]}


def test_hidden_files_beside_the_top_folder_are_named(project, tmp_path):
    file = tmp_path / "lib-1.0.tar.gz"
    file.write_bytes(make_archive({**MAC, ".config": ""}, ""))
    done = project.run("new", file, "--dry-run")
    assert "hidden files beside its top folder: .config\n" in done.stderr
    assert "subdir" not in done.stdout


def test_the_digest_ignores_a_macs_metadata_and_the_first_releases_digest_still_holds(tmp_path):
    mac, plain = tmp_path / "mac", tmp_path / "plain"
    mac.write_bytes(make_archive(MAC, ""))
    plain.write_bytes(make_archive(TREE, "lib-1.0"))
    assert content_digest(mac) == content_digest(plain)
    plain.write_bytes(make_archive(MAC, "outer"))
    earlier = ArchiveContents("", read_contents(plain).files).digest
    assert explain(mac, content=earlier).cause is MismatchCause.RECOMPRESSED


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_downloaded_patch_with_a_binary_hunk_is_refused(project, tmp_path, compress):
    patch = tmp_path / "x.patch"
    patch.write_bytes(compress(BINARY_PATCH))
    patches = [{"url": patch.as_uri(), "sha256": sha256(patch.read_bytes())}]
    project.recipe("lib", publish(tmp_path, "usual")["url"], CASES["usual"][1], patches=patches)
    done = project.run("mirror", "--out", tmp_path / "mirror")
    assert done.exit_code == 1 and "binary hunk" in done.output


def test_lint_refuses_a_patch_with_a_binary_hunk(project):
    project.recipe("lib", patches=["x.patch"])
    project.write("recipes/lib/x.patch", BINARY_PATCH.decode())
    done = project.run("lint")
    assert done.exit_code and "binary hunk" in done.output


def below(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


@pytest.fixture
def deploy(project, tmp_path):
    """Deploys recipes that state no type and no shape, and compares what is installed."""

    def add(name, main, extras=(), **keys):
        pin, sources = publish(tmp_path / "upstream", main), {}
        tree = dict(CASES[main][3])
        for each in extras:
            sources[each] = {**publish(tmp_path / "upstream", each), "path": f"extra/{each}"}
            tree |= below(f"extra/{each}", CASES[each][3])
        keys |= {"build": {"system": "copy"}, "extra_sources": sources}
        project.recipe(name, pin["url"], CASES[main][1], **keys)
        return tree

    def deploy(tool, **site):
        project.write("recipes/nested/fix.patch", PATCH)
        expected = {
            "flat": add("flat", "flat", [name for name in CASES if name != "jar"]),
            "nested": add("nested", "nested", ["usual"], patches=["fix.patch"])
            | {"include/lib/a.h": "patched\n"},
            **{name: add(name, name) for name in ("mac", "unnamed", "zst", "script")},
            "finder": add("finder", "finder", ["usual"]),
            "clone": NESTED,
        }
        repo = Repository(tmp_path / "clone.git")
        versions = {"1.0": {"commit": repo.commit(NESTED)}}
        project.recipe(
            "clone", source={"git": repo.url}, versions=versions, build={"system": "copy"}
        )
        part = {"version": "1", **publish(tmp_path / "upstream", "finder"), "system": "copy"}
        keys = {"components": {"part": part}, "build": {"system": "copy"}}
        project.recipe("parts", part["url"], CASES["finder"][1], **keys)
        expected["parts"] = TREE
        project.site(*expected, **site)
        prefix = tmp_path / "tree"
        done = project.run("deploy", "--tool", tool, "--prefix", prefix)
        assert done.exit_code == 0, done.output
        rows = json.loads(project.run("status", "--prefix", prefix, "--format", "json").stdout)
        prefixes = {row["package"]: tmp_path / row["prefix"] for row in rows["results"]}
        assert {name: installed(folder) for name, folder in prefixes.items()} == expected
        for script in (prefixes["script"], prefixes["flat"] / "extra/script"):
            assert subprocess.check_output([script / "hello.sh"]) == b"it runs\n"

    return deploy


def installed(prefix):
    files = {str(path.relative_to(prefix)): path for path in prefix.rglob("*") if path.is_file()}
    own = ("easybuild/", ".spack", ".git/")
    return {name: path.read_text() for name, path in files.items() if not name.startswith(own)}


@pytest.mark.long
def test_easybuild_gets_each_tree_as_it_is(deploy, real_easybuild):
    deploy("easybuild")


def test_spack_gets_each_tree_as_it_is(deploy, spack_on_path):
    deploy("spack", spack={"version": spack_on_path.series})
