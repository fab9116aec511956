import os
import threading

import pytest

from stackgen.upkeep.forges import forge_of
from tests.helpers.server import Reply, closed_url, redirect


def recipe(workspace, versions, name="prims", url="file:///nowhere/{version}.zip", **source):
    keys = "".join(f'  {key}: "{value}"\n' for key, value in {"url": url, **source}.items())
    listed = "".join(f"  {version}:\n" for version in versions.split())
    return workspace.recipe(name, f"source:\n{keys}versions:\n{listed}")


def page(*links):
    return "".join(f'<A HREF="{link}">x</A>\n' for link in links).encode()


@pytest.mark.parametrize(
    ("pattern", "has", "tags", "newer", "left_out"),
    [
        ("v{version}", "1.9", "v1.10 v1.2 v1.9 v1.11 v1.9.1", "1.11 1.10 1.9.1", ""),
        ("rocm-{version}", "6.4.3", "rocm-6.4.3 rocm-7.0.0 v9.0 9.1 therock-8.0", "7.0.0", ""),
        ("{version}", "4.0.00", "4.0.00 4.0.0 4.0.01 latest main v5", "4.0.01", ""),
        ("V{version.underscored}", "1.9", "V1_9 V1_10_2 V2.0", "1.10.2", ""),
        ("r-{version.dashed}", "13.2.0", "r-13-2-0 r-14-0-0", "14.0.0", ""),
        ("rel/{version}", "1.0", "rel/1.0 rel/1.1 rel/é rel/1.2+x rel/2-", "1.1", ""),
        ("{version}", "1.0", "1.0 2.0rc1 2.0-beta 2.0a1 1.0b2", "", "2.0a1 2.0rc1 2.0-beta"),
        ("{version}", "1.0", "1.0 1.1-staging 20190101 1.0.dev3", "", "20190101 1.1-staging"),
        ("{version}", "2.0a1", "2.0a1 2.0", "2.0", ""),
        ("{version}", "1.1.1", "1.1.1 1.1.1w 1.1.1-p2", "1.1.1w 1.1.1-p2", ""),
        ("{version}", "2023.1", "2023.1 2024a", "2024a", ""),
    ],
)
def test_tags(workspace, tagged, rows, pattern, has, tags, newer, left_out):
    recipe(workspace, has, git=tagged(*tags.split()).url, tag=pattern)
    code, [row] = rows("outdated")
    assert (code, row["newer"], row["left_out"]) == (0, newer.split(), left_out.split())
    assert row["status"] == ("outdated" if newer else "up-to-date")
    assert (row["current"], row["latest"]) == (has, (newer or has).split()[0])
    assert workspace.run("outdated", "--check").exit_code == bool(newer)


def test_prereleases_count_when_asked_for_and_before_their_release(workspace, tagged, rows):
    repo = tagged("v1.0", "v1.1a1", "v1.1", "v2.0-rc1", "v2.0-rc2", "v3-wip")
    recipe(workspace, "1.0", git=repo.url)
    assert rows("outdated", "--pre")[1][0]["newer"] == ["2.0-rc2", "2.0-rc1", "1.1", "1.1a1"]


def test_a_tag_that_is_not_text_is_passed_over(workspace, tagged, rows):
    recipe(workspace, "1.0", git=tagged("1.0", os.fsdecode(b"2.\xff"), "1.1").url)
    assert rows("outdated")[1][0]["newer"] == ["1.1"]


@pytest.mark.parametrize(
    "tags", ["v1.9 1.10", "prims-1.9 prims-1.10 other-3.0 old/prims-1.9", "REL_1_9 REL_1_10 v7"]
)
def test_the_recipes_own_versions_tell_how_tags_are_spelled(workspace, tagged, rows, tags):
    recipe(workspace, "1.9 main", git=tagged(*tags.split()).url)
    assert rows("outdated")[1][0]["newer"] == ["1.10"]


def test_a_forges_url_leads_to_its_repository(workspace, tagged, server, rows):
    repo = tagged("rocm-6.4.3", "rocm-7.0.0", "v9")
    repo.git("update-server-info")
    for name, path in {"info/refs?service=git-upload-pack": "info/refs", "HEAD": "HEAD"}.items():
        server.serve(f"/ROCm/prims.git/{name}", repo.path / ".git" / path)
    url = server.url + "/ROCm/prims/archive/refs/tags/rocm-{version}.tar.gz"
    recipe(workspace, "6.4.3", url=url)
    assert rows("outdated")[1][0]["newer"] == ["7.0.0"]


@pytest.mark.parametrize(
    ("url", "home"),
    [
        ("https://github.com/o/r/archive/v1.0.zip", "https://github.com/o/r"),
        ("https://github.com/o/r/archive/v1.0/r-1.0.tar.gz", "https://github.com/o/r"),
        ("https://github.com/o/r/releases/download/v1.0/r.tgz", "https://github.com/o/r"),
        ("https://git.example.org/a/b/r/-/archive/v1.0/r.tar", "https://git.example.org/a/b/r"),
        ("https://bitbucket.org/o/r/get/v1.0.tar.bz2", "https://bitbucket.org/o/r"),
        ("https://github.com/o/r/archive/refs/heads/main.zip", None),
        ("https://example.org/pub/r/archive/v1.0.zip", None),
    ],
)
def test_the_shapes_of_forges(url, home):
    forge = forge_of(url)
    assert (forge and (forge.home, forge.tag)) == (home and (home, "v1.0"))


def test_the_folder_of_the_url_is_an_index(workspace, server, rows):
    names = ["prims-1.9.tar.gz", "./prims-1.10.tar.gz", "prims-1.11.tar.gz.sig", "?C=M;O=A", "../"]
    names += ["prims-docs-3.0.tar.gz", "prims-4.0-win64.tar.gz", "prims-latest.tar.gz", "http://["]
    server.serve("/pub/", page(*names) + b"\xff<![broken")
    recipe(workspace, "1.9", url=server.url + "/pub/prims-{version}.tar.gz")
    [row] = rows("outdated")[1]
    assert (row["newer"], row["url"]) == (["1.10"], server.url + "/pub/")


def test_a_named_index_may_redirect_and_link_anywhere(workspace, server, rows):
    links = ["//example.org/f/prims%2D2.0.zip/download", "dl/prims-2.1.zip?mirror=1&amp;x#y"]
    server.serve("/en/get.html", page(*links, "/news/2031/"))
    index = server.serve("/get", redirect("/en/get.html"))
    recipe(workspace, "1.9", url=server.url + "/prims-{version}.zip", index=index)
    assert rows("outdated")[1][0]["newer"] == ["2.1", "2.0"]


def test_versioned_folders_are_looked_into_from_the_current_one_on(workspace, server, rows):
    server.serve("/r/", page("v1.8/", "v1.9/", "v1.10/", "v2.0/", "docs/"))
    server.serve("/r/v1.9/src/", page("p-1.9.0.tgz", "p-1.9.1.tgz"))
    server.serve("/r/v1.10/src/", page("p-1.10.0.tgz"))
    recipe(workspace, "1.9.0", url=server.url + "/r/v{version.major_minor}/src/p-{version}.tgz")
    assert rows("outdated")[1][0]["newer"] == ["1.10.0", "1.9.1"]
    assert "/r/v1.8/src/" not in server.paths
    server.serve("/r/v2.0/src/", Reply(status=503))
    assert rows("outdated")[1][0]["status"] == "unreachable"


def test_a_local_folder_is_an_index(workspace, tmp_path, rows):
    for version in ("1.9", "1.10"):
        (tmp_path / "dl" / version).mkdir(parents=True)
        (tmp_path / "dl" / version / "prims.zip").touch()
    recipe(workspace, "1.9", url=tmp_path.as_uri() + "/dl/{version}/prims.zip")
    assert rows("outdated")[1][0]["newer"] == ["1.10"]


def test_what_could_not_be_listed_is_not_up_to_date(workspace, tagged, server, tmp_path, rows):
    secret = closed_url().replace("//", "//me:hunter2@")
    recipe(workspace, "1.0", "a-down", url=secret + "/{version}.zip")
    recipe(workspace, "1.0", "b-gone", git=(tmp_path / "gone.git").as_uri())
    recipe(workspace, "1.0", "c-denied", index=server.serve("/no", Reply(status=403)))
    recipe(workspace, "1.0", "d-page", index=server.serve("/hi", page("sign-in")))
    recipe(workspace, "1.0", "e-tags", url=server.url + "/a.zip", git=tagged("x").url)
    recipe(workspace, "1.0", "f-fixed", url=server.url + "/a.zip")
    recipe(workspace, "main", "g-branch")
    recipe(workspace, "1.0", "h-fine", git=tagged("1.1", name="fine").url)
    code, found = rows("outdated")
    statuses = ["unreachable"] * 3 + ["unknown"] * 3 + ["skipped", "outdated"]
    assert (code, [row["status"] for row in found]) == (3, statuses)
    text = workspace.run("outdated").output
    assert "set source.tag" in text and "HTTP 403" in text
    assert "hunter2" not in text + str(found)


def test_pages_are_read_in_parallel_and_once_each(workspace, server, rows):
    together = threading.Barrier(3)

    def reply(request):
        together.wait(60)
        return page("2.0.zip")

    for number in range(6):
        recipe(workspace, "1.0", f"p{number}", index=server.serve(f"/{number % 3}", reply))
    assert {row["latest"] for row in rows("outdated")[1]} == {"2.0"}
    assert len(server.paths) == 3
