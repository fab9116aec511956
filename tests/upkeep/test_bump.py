import gzip

import pytest

from stackgen import InputError, load
from stackgen.sources import content_digest
from stackgen.upkeep.groups import editable
from tests.helpers.archives import WEB_PAGE, Symlink, make_archive, sha256
from tests.helpers.git import Repository
from tests.helpers.server import Reply

OLD = make_archive(root="prims-1.9")


def patch(old, new, name="a.c"):
    return f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


@pytest.fixture
def add(workspace, server):
    """Writes a recipe at 1.9, and publishes its 1.10."""

    def add(name="prims", text="", new=None, source=""):
        server.serve(f"/{name}/1.10.tar.gz", new or make_archive(root=f"{name}-1.10"))
        server.serve(f"/{name}/", b'<a href="1.10.tar.gz"><a href="2.0rc1.tar.gz">')
        url = f"{server.url}/{name}/{{version}}.tar.gz"
        versions = f"versions:\n  1.9:\n    sha256: {sha256(OLD)}\n"
        return workspace.recipe(name, f"source:\n  url: {url}\n{source}{versions}{text}")

    return add


def release(workspace, name="prims", version="1.10"):
    versions = load(workspace.root)[name].recipe.versions
    return {str(key): value for key, value in versions.items()}.get(version)


def test_the_newest_release_is_added_and_verifies(workspace, add, tmp_path, rows):
    file, archive = add(), make_archive(root="prims-1.10")
    before = file.read_text()
    (tmp_path / "new").write_bytes(archive)
    assert "would add 1.10" in workspace.run("bump", "prims", "--dry-run").stdout
    assert file.read_text() == before
    done = workspace.run("bump", "Prims")
    digest = content_digest(tmp_path / "new")
    entry = f"  1.10:\n    sha256: {sha256(archive)}\n    content: {digest}\n"
    assert (done.exit_code, file.read_text().replace(entry, "")) == (0, before)
    assert "+  1.10:" in done.stdout and "prims: added 1.10" in done.stdout
    assert rows("verify")[1][0]["status"] == "ok"
    after = file.read_text()
    assert rows("bump", "prims@1.10")[1][0]["status"] == "present"
    assert file.read_text() == after


@pytest.mark.parametrize(
    ("reply", "code", "said"),
    [
        (WEB_PAGE, 1, "web page"),
        (gzip.compress(WEB_PAGE), 1, "web page"),
        (b'{"error": "rate limit"}', 1, "not an archive"),
        (Reply(b""), 1, "not an archive"),
        (make_archive()[:-30], 1, "stops before its end"),
        (Reply(make_archive(), cut_at=50), 3, "cut off"),
        (Reply(make_archive(), status=404), 1, "404"),
        (Reply(status=403), 3, "403"),
        (Reply(status=500), 3, "500"),
        (OLD, 2, "is the file of version 1.9"),
    ],
    ids=range(10),
)
def test_a_page_or_an_error_is_never_pinned(workspace, add, reply, code, said):
    file = add(new=reply)
    before = file.read_bytes()
    done = workspace.run("bump", "prims", "1.10")
    assert (done.exit_code, file.read_bytes()) == (code, before)
    assert said in done.output


def test_a_listing_that_fails_changes_nothing(workspace, add, server, rows):
    add()
    server.serve("/prims/", Reply(status=503))
    code, [row] = rows("bump", "prims")
    assert (code, row["status"], release(workspace)) == (3, "failed", None)


@pytest.fixture
def group(add):
    """`alone` has no tie to the rest."""
    needs = 'dependencies: ["prims@{version}:"]\n'
    return [add("prims"), add("cub", needs), add("thrust", needs), add("alone")]


def test_packages_in_step_move_together(workspace, group, rows):
    code, found = rows("bump", "cub", "--in-step")
    assert (code, [row["package"] for row in found]) == (0, ["cub", "prims", "thrust"])
    assert [bool(release(workspace, f.parent.name)) for f in group] == [True, True, True, False]
    assert not any(row["notes"] for row in found)
    found = rows("bump", "cub", "--with", "alone")[1]
    assert [row["status"] for row in found] == ["present", "added"]


def test_a_monorepos_archive_is_downloaded_once(workspace, server, rows):
    server.serve("/all-1.10.tgz", make_archive())
    for name in "abc":
        workspace.recipe(name, f"source:\n  url: {server.url}/all-{{version}}.tgz\n")
    found = rows("bump", "a", "1.10", "--with", "b", "--with", "c")[1]
    assert ([row["status"] for row in found], len(server.paths)) == (["added"] * 3, 1)


def test_a_package_that_moves_alone_is_told_what_it_lacks(workspace, group):
    assert "it needs prims@1.10:, which that recipe lacks" in workspace.run("bump", "cub").stdout


@pytest.mark.parametrize(("reply", "code"), [(Reply(status=404), 1), (Reply(status=503), 3)])
def test_a_failure_halfway_through_a_group_writes_nothing(group, server, rows, reply, code):
    before = [file.read_bytes() for file in group]
    server.serve("/cub/1.10.tar.gz", reply)
    exit_code, found = rows("bump", "prims", "--in-step")
    assert [row["status"] for row in found] == ["held-back", "failed", "held-back"]
    assert (exit_code, [file.read_bytes() for file in group]) == (code, before)


def test_a_git_release_gets_its_tag_and_commit(workspace, tagged):
    repo = tagged("rel-1.9")
    commit = repo.commit(tag="rel-1.10")
    repo.commit(tag="rel-1.2")
    workspace.recipe(text=f"source: {{git: '{repo.url}'}}\nversions:\n  1.9: {{tag: rel-1.9}}\n")
    assert workspace.run("bump", "prims").exit_code == 0
    assert (release(workspace).tag, release(workspace).commit) == ("rel-1.10", commit)
    done = workspace.run("bump", "prims", "3.0")
    assert done.exit_code == 1 and "no tag rel-3.0" in done.stdout


def test_a_git_release_whose_submodule_is_gone_is_not_added(workspace, tagged, tmp_path):
    repo, sub = tagged("1.9"), Repository(tmp_path / "sub")
    sub.commit()
    sub.commit({"lost": ""})
    repo.add_submodule(sub, "ext/cub")
    repo.commit(tag="1.10")
    sub.drop_last_commit()
    versions = "versions:\n  1.9: {tag: 1.9, submodules: true}\n"
    workspace.recipe(text=f"source: {{git: '{repo.url}'}}\n{versions}")
    done = workspace.run("bump", "prims")
    assert (done.exit_code, release(workspace)) == (1, None)
    assert "ext/cub" in done.stdout


def test_the_url_and_subdir_follow_the_release_before(workspace, add, server):
    own = f"    url: {server.url}/moved/p-1.9.zip\n    subdir: lib-1.9\n"
    add(text=own, new=Reply(status=404))
    url = server.serve("/moved/p-1.10.zip", make_archive({"lib-1.10/a": ""}, kind="zip"))
    assert "note" not in workspace.run("bump", "prims", "1.10").stdout
    new = release(workspace)
    assert (str(new.url), str(new.subdir.at("1.10"))) == (url, "lib-1.10")


def test_a_url_with_no_version_in_it_needs_another(workspace, server):
    workspace.recipe(text=f"source:\n  url: {server.serve('/latest.tar.gz', OLD)}\n")
    done = workspace.run("bump", "prims", "1.10")
    assert done.exit_code == 2 and "recipe.yaml:" in done.stderr and "--url" in done.stderr
    url = server.serve("/get?id=7&f=p.tar.gz", make_archive())
    assert workspace.run("bump", "prims", "1.10", "--url", url).exit_code == 0
    assert str(release(workspace).url) == url


def test_a_recipes_mirror_stands_in_but_stackgen_mirror_does_not(add, server, rows, monkeypatch):
    add(new=Reply(status=404), source=f"  mirrors: {server.url}/m/{{version}}.tar.gz\n")
    monkeypatch.setenv("STACKGEN_MIRROR", server.url + "/site")
    server.serve("/m/1.10.tar.gz", make_archive())
    assert rows("bump", "prims", "1.10")[1][0]["fields"]["sha256"] == sha256(make_archive())
    assert server.paths == ["/prims/1.10.tar.gz", "/m/1.10.tar.gz"]


def test_an_archive_that_cannot_be_read_gets_a_checksum_alone(add, rows):
    add(new=b"LZIP, as lzip starts")
    code, [row] = rows("bump", "prims", "1.10")
    assert (code, list(row["fields"])) == (0, ["sha256"])
    assert "no content digest" in row["notes"][0]


def test_each_patch_is_tried_in_order(workspace, add, server, rows):
    files = {"a.c": "one\n", "b.c": "fixed\n", "lib/é c.c": "x\n"}
    patches = {
        "first": (patch("one", "two"), "", "applies"),
        "series": (patch("two", "2") + patch("2", "three"), "", "applies"),
        "on": (patch("three", "on"), ", when: +x", "applies"),
        "off": (patch("three", "off"), ", when: ~x", "applies"),
        "merged": (patch("broken", "fixed", "b.c"), "", "already-applied"),
        "stale": (patch("zero", "nine"), "", "fails"),
        "lost": (patch("a", "b", "gone.c"), "", "fails"),
        "deep": (patch("x", "y", "é c.c\t"), ", subdir: lib", "applies"),
        "old": (patch("zero", "nine"), ", when: '@:1.9'", None),
    }
    for name, (text, _, _) in patches.items():
        workspace.write(f"recipes/prims/{name}", text)
    listed = "".join(f"  - {{file: {name}{keys}}}\n" for name, (_, keys, _) in patches.items())
    packed = gzip.compress(patch("fixed", "better", "b.c").encode())
    url = server.serve("/fix.patch.gz", packed)
    listed += f"  - {{url: '{url}', sha256: {sha256(packed)}}}\n"
    add(text=f"variants: {{x: }}\npatches:\n{listed}", new=make_archive(files))
    code, [row] = rows("bump", "prims")
    expected = {name: status for name, (_, _, status) in patches.items() if status}
    assert {each["patch"]: each["status"] for each in row["patches"]} == expected | {url: "applies"}
    assert "Hunk #1 FAILED" in row["patches"][5]["detail"]
    assert code == 1 and release(workspace)


def test_an_archive_writes_nothing_outside_while_patches_are_tried(workspace, add, tmp_path, rows):
    outside = tmp_path / "outside"
    outside.mkdir()
    files = {"a.c": "one\n", "link": Symlink(str(outside)), "link/a.c": ""}
    workspace.write("recipes/prims/p", patch("one", "two"))
    add(text="patches: [p]\n", new=make_archive(files | {f"{'../' * 30}{outside}/a.c": ""}))
    assert rows("bump", "prims")[1][0]["patches"][0]["status"] == "applies"
    assert not list(outside.iterdir())


def test_a_patch_that_cannot_be_had_is_not_said_to_apply(add, server, rows):
    add(text=f"patches:\n  - {{url: '{server.url}/gone.patch', sha256: {'a' * 64}}}\n")
    code, [row] = rows("bump", "prims")
    assert (code, row["patches"][0]["status"]) == (3, "not-checked")


def test_notes_say_what_else_to_look_at(workspace, add):
    text = "    preferred: true\n    labels: {easybuild: 3.4}\n"
    add(text=text + 'dependencies: [{spec: zlib, when: "@:1.9"}]\n', source="  subdir: lib\n")
    said = workspace.run("bump", "prims").stdout
    for words in ("is preferred", "label for easybuild", '"@:1.9" holds', "no folder lib"):
        assert words in said


def test_an_extra_sources_checksum_is_not_stretched_over_a_new_url(workspace, add, server):
    extra = f"{{url: '{server.url}/d-{{version}}.zip', sha256: {'a' * 64}, path: data}}"
    add(text=f"extra_sources:\n  data: {extra}\n")
    done = workspace.run("bump", "prims")
    assert (done.exit_code, release(workspace)) == (2, None)
    assert "extra_sources.data" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["prism"], 'did you mean "prims"'),
        (["prims", "1 0"], "not a version"),
        (["prims", "v1.10"], "looks like a tag"),
        (["prims", "main"], "is a branch"),
        (["prims", "2", "--url", "nonsense"], "not a URL"),
        (["prims", "--url", "file:///a.zip"], "needs the VERSION"),
    ],
)
def test_bad_arguments(workspace, add, arguments, said):
    add()
    done = workspace.run("bump", *arguments)
    assert done.exit_code == 2 and said in done.stderr


def test_a_shipped_recipe_is_not_edited(workspace):
    with pytest.raises(InputError, match="cp -r"):
        editable(load(workspace.root), ["clblast"])


@pytest.mark.parametrize(
    ("policy", "newest"), [("{series: 1}", "1.10"), ("{skip: [2.1]}", "2.0"), ("{}", "2.1")]
)
def test_a_recipe_stays_in_its_series_and_skips_a_release(
    workspace, add, server, rows, policy, newest
):
    add(text=f"updates: {policy}")
    server.serve("/prims/", b'<a href="1.10.tar.gz"><a href="2.0.tar.gz"><a href="2.1.tar.gz">')
    assert rows("outdated")[1][0]["latest"] == newest
    is_refused = "`updates` rules out 2.1" in workspace.run("bump", "prims", "2.1").output
    assert is_refused == (newest != "2.1")


def test_a_series_with_no_release_is_not_up_to_date(workspace, add, server, rows):
    add(text="updates: {series: 7}")
    server.serve("/prims/", b'<a href="1.10.tar.gz"><a href="2.0.tar.gz">')
    code, [row] = rows("outdated")
    assert (code, row["status"]) == (3, "unknown")
    assert "no release of 7: correct updates.series" in row["detail"]


def test_a_sites_pin_is_named_and_can_be_moved(workspace, add):
    add()
    site = workspace.write(
        "site/default.yaml",
        "format: 1\nbuilds:\n  - prims@1.9  # tested\n  - old-prims@1.9\n  - app ^prims@=1.9\n"
        "deploy: {defaults: {prims: 1.9}}\n",
    )
    before = site.read_text()
    assert "default.yaml names prims@1.9" in workspace.run("bump", "prims", "--dry-run").output
    assert workspace.run("bump", "prims", "--move-pins").exit_code == 0
    assert site.read_text() == before.replace("1.9", "1.10").replace(
        "old-prims@1.10", "old-prims@1.9"
    )


def test_pin_passes_over_a_retired_version(workspace, add):
    file = add(text="    retired: true\n  1.10: {}\n")
    assert workspace.run("pin", "prims").exit_code == 0 and file.read_text().count("sha256") == 2
