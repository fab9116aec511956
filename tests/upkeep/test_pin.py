import pytest

from stackgen import load
from tests.helpers.archives import FILES, WEB_PAGE, make_archive, sha256
from tests.helpers.server import Reply

ARCHIVE = make_archive()
CHANGED = make_archive(FILES | {"src/scan.c": "other"})


@pytest.fixture
def recipe(workspace, server):
    def recipe(versions, text="", git="file:///nowhere.git", name="prims"):
        source = f"source:\n  url: {server.url}/{{version}}.tar.gz\n  git: {git}\n"
        return workspace.recipe(name, f"{source}versions:\n{versions}{text}")

    return recipe


def statuses(found):
    return [row["status"] for row in found]


def test_all_that_is_lacking_is_filled_in(workspace, recipe, server, tagged, rows):
    repo = tagged("v3")
    server.serve("/1.0.tar.gz", ARCHIVE)
    server.serve("/2.0.tar.gz", CHANGED)
    data = server.serve("/data.zip", make_archive(kind="zip"))
    file = recipe(
        f"  main: {{branch: main}}\n  3.0:\n    tag: v3  # signed\n  2.0:\n"
        f"  1.0:\n    sha256: {sha256(ARCHIVE)}\n",
        f"extra_sources:\n  data: {{url: '{data}', path: data}}\n",
        repo.url,
    )
    before = file.read_text()
    assert "nothing was written" in workspace.run("pin", "prims", "--dry-run").stdout
    assert file.read_text() == before
    code, found = rows("pin", "prims")
    assert (code, set(statuses(found))) == (0, {"filled"})
    assert sorted(" ".join(row["fields"]) for row in found) == [
        *("commit", "content", "sha256 content", "sha256 content")
    ]
    assert f"tag: v3  # signed\n    commit: {repo.git('rev-parse', 'HEAD')}\n" in file.read_text()
    assert {row["status"] for row in rows("verify")[1] if row["version"] != "main"} == {"ok"}
    assert workspace.run("lint", "--strict").exit_code == 0
    after = file.read_text()
    assert set(statuses(rows("pin", "prims")[1])) == {"complete"}
    assert file.read_text() == after


def test_a_changed_checksum_is_explained_and_replaced_only_when_told(workspace, recipe, server):
    server.serve("/1.0.tar.gz", ARCHIVE)
    file = recipe("  1.0:\n")
    workspace.run("pin", "prims")
    before = file.read_text()
    server.serve("/1.0.tar.gz", CHANGED)
    done = workspace.run("pin", "prims")
    assert (done.exit_code, file.read_text()) == (1, before)
    assert "changed src/scan.c" in done.stdout and "--replace" in done.stdout
    done = workspace.run("pin", "prims", "--replace")
    assert done.stdout.index("content-changed") < done.stdout.index("replaced")
    assert done.exit_code == 0 and sha256(CHANGED) in file.read_text()
    assert len(set(file.read_text().splitlines()) - set(before.splitlines())) == 2


def test_a_recompressed_archive_changes_the_checksum_alone(recipe, server, rows):
    server.serve("/1.0.tar.gz", ARCHIVE, make_archive(level=1))
    recipe("  1.0:\n")
    rows("pin", "prims")
    [row] = rows("pin", "prims", "--replace")[1]
    assert (row["verify"]["cause"], list(row["fields"])) == ("recompressed", ["sha256"])


def test_a_digest_is_never_taken_from_bytes_that_fail_the_checksum(recipe, server, rows):
    server.serve("/1.0.tar.gz", CHANGED)
    file = recipe(f"  1.0:\n    sha256: {sha256(ARCHIVE)}\n")
    assert statuses(rows("pin", "prims")[1]) == ["changed"]
    assert "content" not in file.read_text()


def test_a_content_digest_alone_is_a_pin_too(recipe, server, rows):
    server.serve("/1.0.tar.gz", ARCHIVE)
    recipe(f"  1.0:\n    content: {'a' * 64}\n")
    assert statuses(rows("pin", "prims")[1]) == ["changed"]


@pytest.mark.parametrize(
    "replies", [[WEB_PAGE], [CHANGED[:-30]], [Reply(status=404)], [CHANGED, make_archive(level=1)]]
)
def test_replace_takes_no_page_no_damage_and_nothing_unexplained(recipe, server, rows, replies):
    server.serve("/1.0.tar.gz", *replies)
    file = recipe(f"  1.0:\n    sha256: {sha256(ARCHIVE)}\n")
    before = file.read_text()
    code, found = rows("pin", "prims", "--replace")
    assert (code, statuses(found), file.read_text()) == (1, ["failed"], before)


def test_a_moved_tag(workspace, recipe, tagged):
    repo = tagged("v1")
    file = recipe(f"  1.0: {{tag: v1, commit: {repo.git('rev-parse', 'HEAD')}}}\n", git=repo.url)
    moved = repo.commit({"new.c": ""}, tag="v1")
    done = workspace.run("pin", "prims")
    assert done.exit_code == 1 and "new.c" in done.stdout and moved not in file.read_text()
    assert workspace.run("pin", "prims", "--replace").exit_code == 0
    assert f"commit: {moved}}}" in file.read_text()


@pytest.mark.parametrize("start", ["\n  - ", "\n    "], ids=["list", "alone"])
def test_a_patchs_checksum_can_be_replaced(workspace, recipe, server, start):
    server.serve("/1.0.tar.gz", ARCHIVE)
    url = server.serve("/fix.patch", b"new")
    recipe("  1.0:\n", f"patches:{start}url: {url}\n    sha256: {sha256(b'old')}\n")
    assert workspace.run("pin", "prims", "--replace").exit_code == 0
    assert load(workspace.root)["prims"].recipe.patches[0].sha256 == sha256(b"new")


def test_one_source_that_fails_does_not_hold_up_the_rest(recipe, server, rows):
    server.serve("/1.0.tar.gz", Reply(status=503))
    server.serve("/2.0.tar.gz", ARCHIVE)
    file = recipe("  2.0:\n  1.0:\n")
    code, found = rows("pin", "prims")
    assert (code, statuses(found)) == (3, ["filled", "failed"])
    assert sha256(ARCHIVE) in file.read_text()


def test_one_version_of_recipes_that_share_an_archive(workspace, recipe, server, rows):
    server.serve("/2.0.tar.gz", ARCHIVE)
    files = [recipe("  2.0:\n  1.0:\n", name=name) for name in ("a", "b")]
    assert statuses(rows("pin", "a@2.0", "b@2.0", "a@2.0")[1]) == ["filled"] * 2
    assert server.paths == ["/2.0.tar.gz"]
    assert all(sha256(ARCHIVE) in file.read_text() for file in files)
    done = workspace.run("pin", "a@3")
    assert done.exit_code == 2 and "2.0, 1.0" in done.stderr


def test_one_pin_is_not_written_for_several_urls(recipe, server, rows):
    for name in ("1.0.tar.gz", "2.0.tar.gz", "d1.0.tgz", "d2.0.tgz"):
        server.serve(f"/{name}", make_archive(root=name))
    extra = f"extra_sources:\n  d: {{url: '{server.url}/d{{version}}.tgz', path: d}}\n"
    file = recipe("  2.0:\n  1.0:\n", extra)
    code, found = rows("pin", "prims@2.0")
    assert (code, statuses(found)) == (1, ["filled", "failed"])
    assert extra in file.read_text()


def test_credentials_are_not_printed(workspace, server):
    url = server.serve("/p.tar.gz", ARCHIVE).replace("//", "//me:hunter2@")
    workspace.recipe(text=f"versions:\n  1.0:\n    url: {url}\n")
    done = workspace.run("pin", "prims")
    assert "***@" in done.stdout and "hunter2" not in done.output
