"""Projects and output folders of a release still open, and mean the same."""

import json
import re

import pytest

from tests.compatibility.released import TODAY
from tests.compatibility.shapes import missing_fields


def builds(release, project, *options):
    """The modules of each recipe."""
    done = release.run("list", "--format=json", "--project", project, *options)
    return {row["package"]: row["modules"] for row in json.loads(done.stdout)["results"]}


def assert_renders_alike(released, project, out, *options):
    """Today's code writes the same files, over those of the release. Their text may improve."""
    options = ("--project", project, "--out", out, *options)
    released.run("render", *options)
    assert list(out.rglob("*.eb")) and list(out.rglob("package.py"))
    before = sorted(out.rglob("*"))
    TODAY.run("render", *options)
    assert sorted(out.rglob("*")) == before
    TODAY.run("render", "--check", *options)


def test_a_project_from_init_and_new(released, upstream, tmp_path):
    project = tmp_path / "project"
    released.run("init", project)
    released.run("new", f"{upstream['url']}/prims-1.0.tar.gz", cwd=project)
    released.run("bump", "prims", cwd=project)
    (project / "site" / "drafts.yaml").write_text("format: 1\nbuilds: [prims@1.0, prims@1.1]\n")
    assert builds(TODAY, project) == builds(released, project)
    assert builds(TODAY, project, "--site=drafts")["prims"] == ["prims/1.0", "prims/1.1"]
    assert_renders_alike(released, project, tmp_path / "out", "--site=drafts")


def test_the_recipes_and_sites_that_were_shipped(released, tmp_path):
    sites = sorted((released.root / "site").glob("*.yaml"))
    assert sites
    for site in sites:
        assert_renders_alike(released, released.root, tmp_path / site.stem, "--site", site.stem)


def test_an_imported_project(released, foreign, tmp_path):
    project = tmp_path / "imported"
    released.run("import", foreign, "--out", project)
    before = builds(released, project)
    assert set(before) == {"reduce", "scan"}
    assert builds(TODAY, project) == before
    assert_renders_alike(released, project, tmp_path / "out")

    newer = (foreign / "Scan-1.0.eb").read_text().replace("'Scan'", "'Sort'")
    (foreign / "Sort-1.0.eb").write_text(newer)
    TODAY.run("import", foreign / "Sort-1.0.eb", "--out", project)
    assert builds(TODAY, project) == before | {"sort": ["Sort/1.0"]}


def test_an_output_folder_loses_its_stale_files_and_keeps_those_of_others(released, project):
    out = project.root / "out"
    released.run("render", "--out", out, cwd=project.root)
    stale, theirs = next(out.rglob("gone-*.eb")), project.write("out/easybuild/notes.txt", "ours")
    project.site("prims")
    TODAY.run("render", "--out", out, "--check", cwd=project.root, code=1)
    TODAY.run("render", "--out", out, cwd=project.root)
    assert not stale.exists()
    assert theirs.read_text() == "ours"
    assert [file.name for file in out.rglob("*.eb")] == ["prims-1.0.eb"]


def test_a_catalogue_is_written_over_with_the_same_fields(released, project):
    out = project.root / "catalogue"

    def write(release):
        release.run("catalog", "--out", out, cwd=project.root)
        return {str(file): json.loads(file.read_text()) for file in out.rglob("index.json")}

    before = write(released)
    assert len(before) == 5
    assert missing_fields(before, write(TODAY)) == []


@pytest.mark.parametrize("kind", ["recipe", "site"])
def test_every_key_of_the_schema_remains(released, kind):
    def keys(release):
        schema = json.loads(release.run("schema", kind).stdout)
        return set(_key_paths(schema, schema["$defs"]))

    before = keys(released)
    assert ".format" in before
    assert before - keys(TODAY) == set()


def _key_paths(node, definitions, path="", inside=()):
    """Each key by its path in a file, which holds whatever the classes are called."""
    if not isinstance(node, dict):
        return
    if (name := node.get("$ref", "").rpartition("/")[2]) and name not in inside:
        yield from _key_paths(definitions[name], definitions, path, (*inside, name))
    for key, child in node.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from _key_paths(child, definitions, f"{path}.{key}", inside)
    children = [node.get("items"), node.get("additionalProperties")]
    children += node.get("patternProperties", {}).values()
    children += [child for key in ("anyOf", "oneOf", "allOf") for child in node.get(key, [])]
    for child in children:
        yield from _key_paths(child, definitions, path, inside)


def test_the_examples_of_the_released_api_page(released, tmp_path):
    page = (released.root / "docs" / "api.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    for folder in ("recipes", "site"):
        (tmp_path / folder).symlink_to(released.root / folder)
    for example in examples:
        TODAY.python("-c", example, cwd=tmp_path)
    assert list((tmp_path / "out").rglob("CLBlast-1.6.3-GCC-14.3.0.eb"))
