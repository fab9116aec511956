import hashlib
import os
import pty
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from stackgen import load
from stackgen.paths import shipped
from stackgen.records import ResultStore
from stackgen.sources import content_digest, redact
from tests.helpers.archives import WEB_PAGE, make_archive, sha256
from tests.helpers.git import Repository
from tests.helpers.server import Reply, closed_url, redirect

REAL_MIRROR = os.environ.get("STACKGEN_MIRROR", "")
ARCHIVE = make_archive()
# No other source has these bytes. If one did, the cause would depend on which is cached first.
GONE = make_archive(root="gone")
REPLIES = {
    "ok": ARCHIVE,
    "mismatch": make_archive(level=1),
    "missing": Reply(status=404),
    "not-an-archive": WEB_PAGE,
    "refused": Reply(status=403),
    "unreachable": Reply(status=500),
    "unpinned": ARCHIVE,
}


@pytest.fixture
def every_status(project, server):
    """One recipe for each status, and named after it."""
    for status, reply in REPLIES.items():
        url = server.serve(f"/{status}.tar.gz", reply)
        project.recipe(status, url, {"unpinned": None, "mismatch": GONE}.get(status, ARCHIVE))
    return project


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        *((status, 0) for status in ("ok", "unpinned", "ok --strict")),
        *((status, 1) for status in ("mismatch", "missing", "not-an-archive", "unpinned --strict")),
        *((status, 3) for status in ("refused", "unreachable", "ok refused")),
        ("unreachable missing", 1),
        *((bad, 2) for bad in ("nothing", "no/such.eb", "ok --timeout 0", "ok --site none")),
    ],
)
def test_exit_codes(every_status, arguments, code):
    assert every_status.run("verify", *arguments.split()).exit_code == code


def test_json_has_the_fixed_fields_for_every_source(every_status, server):
    code, rows = every_status.results("verify")
    assert (code, {row["package"]: row["status"] for row in rows}) == (1, {s: s for s in REPLIES})
    assert [row["package"] for row in rows if "cause" in row] == ["mismatch"]
    expected = {
        "package": "mismatch",
        "version": "1.0",
        "url": f"{server.url}/mismatch.tar.gz",
        "expected": sha256(GONE),
        "actual": sha256(REPLIES["mismatch"]),
        "cause": "unknown",
        "line": 8,
    }
    assert expected.items() <= rows[0].items()


def test_a_recompressed_archive_is_explained_and_its_pin_untouched(project, server, tmp_path):
    (tmp_path / "old").write_bytes(ARCHIVE)
    url = server.serve("/p.tar.gz", make_archive(level=9))
    pin = {"sha256": sha256(ARCHIVE), "content": content_digest(tmp_path / "old")}
    project.recipe("Prims", url, versions={"1.0": pin})
    before = Path("recipes/prims/recipe.yaml").read_bytes()
    done = project.run("verify")
    assert done.stdout.splitlines() == [
        f"mismatch       prims@1.0  {url}",
        f"    expected {sha256(ARCHIVE)}",
        f"    actual   {sha256(make_archive(level=9))}",
        "    recompressed: the files are the same; only their packing differs",
        "    likely reason: the archive is made on demand, and the server's compressor changed",
        "    in recipes/prims/recipe.yaml:8",
        "1 source: 1 mismatch",
    ]
    assert (done.stderr, Path("recipes/prims/recipe.yaml").read_bytes()) == ("", before)


def test_every_version_extra_source_patch_and_override_is_checked(project, server, tmp_path):
    repo, pin = Repository(tmp_path / "prims"), {"sha256": sha256(ARCHIVE)}
    versions = {
        "3": {"tag": "v3", "commit": repo.commit(tag="v3")},
        "2": pin,
        "1": pin | {"url": server.serve("/old/1.tgz", ARCHIVE)},
    }
    project.recipe(
        "prims",
        source={"url": server.url + "/p-{version}.tgz", "git": repo.url},
        versions=versions,
        extra_sources={
            "data": pin | {"url": server.url + "/d-{version}.tgz", "path": "d", "when": "@:2"}
        },
        patches=[pin | {"url": server.url + "/fix.patch", "when": "@1"}],
    )
    project.site({"spec": "prims@2", "source": {"url": server.url + "/site.tgz"}}, name="a")
    project.site("prims", name="b")
    rows = project.results("verify")[1]
    assert [(r["version"], r["role"], r["url"].removeprefix(server.url)) for r in rows] == [
        ("3", "source", repo.url),
        ("2", "source", "/p-2.tgz"),
        ("2", "extra", "/d-2.tgz"),
        ("1", "source", "/old/1.tgz"),
        ("1", "extra", "/d-1.tgz"),
        ("1", "patch", "/fix.patch"),
        ("2", "source", "/site.tgz"),
    ]
    assert rows[-1]["file"] == "site/a.yaml"
    records = ResultStore().read("prims", load()["prims"].fingerprint)
    assert {record.result["url"] for record in records} == {row["url"] for row in rows}
    assert len(project.results("verify", "--site", "b")[1]) == 6


@pytest.mark.parametrize("strict", [False, True])
def test_junit(every_status, strict):
    done = every_status.run("verify", "--format=junit", "--junit=out/j.xml", *["--strict"] * strict)
    assert Path("out/j.xml").read_text() == done.stdout
    [suite] = ElementTree.fromstring(done.stdout)
    totals = [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")]
    assert totals == [7, 3 + strict, 2, 1 - strict]
    assert sha256(GONE) in suite.find("*[@classname='mismatch']/failure").text


def test_github_annotations_are_on_the_line_of_the_pin(every_status, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(every_status.root.parent))
    lines = every_status.run("verify", "ok", "missing", "unpinned", "--format=github").stdout
    assert [line.split("::")[1] for line in lines.splitlines() if line.startswith("::")] == [
        "error file=project/recipes/missing/recipe.yaml,line=8,title=missing@1.0%3A missing",
        "warning file=project/recipes/unpinned/recipe.yaml,line=8,title=unpinned@1.0%3A unpinned",
    ]
    assert "%0A    HTTP 404" in lines


def test_odd_file_names_stay_text_in_every_format(project, server):
    odd = make_archive({"a\n::error::b\x1b[2J\udce9<": ""})
    project.recipe("prims", server.serve("/p.tar.gz", ARCHIVE, odd), ARCHIVE)
    project.run("verify")
    text = project.run("verify", "--format=github", "--junit=j.xml").stdout
    assert r"added   a\n::error::b\x1b[2J\udce9<" in text
    assert sum(line.lstrip().startswith("::") for line in text.splitlines()) == 1
    assert r"\udce9<" in ElementTree.parse("j.xml").find(".//failure").text


@pytest.mark.parametrize("output_format", ["text", "json", "junit", "github"])
def test_credentials_never_appear(project, server, tmp_path, output_format):
    def secret(url):
        return url.replace("//", "//me:hunter2@")

    server.serve("/a.tgz?private_token=hunter2", redirect("/b?X-Amz-Signature=hunter2"))
    server.serve("/b?X-Amz-Signature=hunter2", WEB_PAGE)
    mirrors = [secret(server.url) + "/a.tgz?private_token=hunter2"]
    source = {"url": secret(closed_url()) + "/a.tgz", "mirrors": mirrors}
    project.recipe("file", source=source, pinned=ARCHIVE)
    project.recipe("git", source={"git": secret(server.url) + "/g"}, versions={"1": {"tag": "v"}})
    done = project.run("verify", "--format", output_format)
    stored = "".join(path.read_text() for path in (tmp_path / "cache").rglob("*.json"))
    assert "X-Amz-Signature=***" in done.output and "***@" in stored
    assert "hunter2" not in done.output + stored


def test_credentials_do_not_appear_in_a_message_about_the_recipe(project, server):
    project.recipe("prims", server.url.replace("//", "//me:hunter2@") + "/{verison}.tgz")
    done = project.run("verify")
    assert (done.exit_code, "hunter2" in done.output, "verison" in done.output) == (2, False, True)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("https://token@example.org/a", "https://***@example.org/a"),
        ("https://me:a@b/c@example.org/a", "https://***@example.org/a"),
        ("https://example.org:8/a@1?ref=v1&key=k", "https://example.org:8/a@1?ref=v1&key=***"),
    ],
)
def test_redaction(typed, shown):
    assert redact(typed) == shown


def test_changed_since_takes_this_branchs_changes_committed_or_not(project, server):
    url, repo = server.serve("/p.tar.gz", ARCHIVE), Repository(project.root.parent)
    for name in ("same", "committed", "edited", "theirs"):
        project.recipe(name, url, ARCHIVE)
    repo.commit()
    repo.git("branch", "topic")
    project.recipe("theirs", url)
    repo.commit()
    repo.git("switch", "topic")
    assert project.results("verify", "--changed-since", "main") == (0, [])
    project.recipe("committed", url)
    repo.commit()
    project.recipe("edited", url)
    project.recipe("new", url)
    rows = project.results("verify", "--changed-since", "main")[1]
    assert [row["package"] for row in rows] == ["committed", "edited", "new"]
    done = project.run("verify", "--changed-since", "origin/main")
    assert (done.exit_code, "fetch-depth" in done.stderr) == (2, True)


def test_changed_since_sees_a_patch_that_changed_beside_its_recipe(project, server):
    repo, patches = Repository(project.root), [{"file": "fix.patch", "sha256": sha256(b"one")}]
    project.recipe("prims", server.serve("/p.tar.gz", make_archive()), patches=patches)
    base = repo.commit({"recipes/prims/fix.patch": "one"})
    repo.commit({"recipes/prims/fix.patch": "two"})
    done = project.run("verify", "--changed-since", base)
    assert done.exit_code == 2 and sha256(b"two") in done.stderr


def test_changed_since_needs_a_repository(every_status):
    done = every_status.run("verify", "--changed-since", "main")
    assert (done.exit_code, "git repository" in done.stderr) == (2, True)


@pytest.mark.parametrize("path", ["recipes/prims/recipe.yaml", "recipes/prims", "recipes", "."])
def test_a_recipe_can_be_named_by_a_path(project, server, path):
    project.recipe("prims", server.serve("/p.tar.gz", ARCHIVE), ARCHIVE)
    assert [row["package"] for row in project.results("verify", path)[1]] == ["prims"]


def test_easyconfigs_and_spack_packages_are_checked_as_they_are(project, server):
    pytest.importorskip("easybuild")
    for version in ("1.0", "2.0"):
        server.serve(f"/prims-{version}.tar.gz", ARCHIVE)
    for version, checksum in {"1.0": hashlib.md5(ARCHIVE).hexdigest(), "2.0": "0" * 64}.items():
        project.write(
            f"eb/p/Prims-{version}.eb",
            f"name = 'Prims'\nversion = '{version}'\ntoolchain = SYSTEM\n"
            f"source_urls = ['{server.url}/elsewhere', '{server.url}']\n"
            f"sources = [SOURCELOWER_TAR_GZ]\nchecksums = ['{checksum}']\n",
        )
    project.write(
        "repo/packages/prims/package.py",
        "from spack.package import *\nclass Prims(Package):\n"
        f"    url = '{server.url}/prims-1.0.tar.gz'\n"
        f"    version('3.0', sha256='{sha256(ARCHIVE)}')\n"
        f"    version('2.0', sha256='{sha256(ARCHIVE)}')\n",
    )
    code, rows = project.results("verify", "eb", "repo")
    assert code == 1
    assert [(row["file"], row["version"], row["status"]) for row in rows] == [
        ("eb/p/Prims-1.0.eb", "1.0", "ok"),
        ("eb/p/Prims-2.0.eb", "2.0", "mismatch"),
        ("repo/packages/prims/package.py", "3.0", "missing"),
        ("repo/packages/prims/package.py", "2.0", "ok"),
    ]
    project.write("eb/broken.eb", "name = (")
    code, rows = project.results("verify", "eb")
    assert (code, len(rows)) == (2, 2)


def test_results_are_recorded_until_the_recipe_changes(every_status, server):
    def recorded():
        return [
            r.result["status"] for r in ResultStore().read("missing", load()["missing"].fingerprint)
        ]

    every_status.run("verify", "missing")
    assert recorded() == ["missing"]
    every_status.recipe("missing", server.url + "/moved.tar.gz")
    assert recorded() == []


def test_progress_shows_on_a_terminal(every_status):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "stackgen", "verify", "ok", "unpinned"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, check=True)
    assert b"1 of 2 sources done" in os.read(ours, 1000)
    assert b"done" not in done.stdout
    os.close(ours)
    os.close(theirs)


@pytest.mark.long
def test_the_real_archives_verify_from_a_loopback_server(project, server):
    archives = {p.name[:64]: p for p in Path(REAL_MIRROR).glob("_source-cache/archive/*/*")}
    if not archives:
        pytest.skip("needs STACKGEN_MIRROR to be a folder with the default site's archives")
    sources = [build.steps.source.origin for build in load(shipped()).resolve().builds]
    for origin in sources:
        server.serve(origin.url.removeprefix("https:/"), archives[origin.sha256])
    for file in (*shipped().glob("recipes/**/*"), shipped() / "site/default.yaml"):
        if file.is_file():
            text = re.sub(r"\w+://", server.url + "/", file.read_text())
            project.write(file.relative_to(shipped()), text)
    rows = project.results("verify")[1]
    assert {row["actual"] for row in rows if row["status"] == "ok"} == {s.sha256 for s in sources}
    assert len(sources) == 6
    assert {row["status"] for row in rows} == {"ok", "missing"}
