"""Upstreams whose tags and files mislead."""

import threading

import pytest

from stackgen.editing import writer
from stackgen.errors import InputError
from stackgen.model.versions import Version
from stackgen.upkeep import edits
from stackgen.upkeep.pypi import pypi_project
from tests.helpers import git
from tests.helpers.archives import make_archive, sha256


def recipe(workspace, has, **source):
    source = {"url": "file:///nowhere/{version}.zip", **source}
    keys = "".join(f'  {key}: "{value}"\n' for key, value in source.items())
    return workspace.recipe("prims", f"source:\n{keys}versions:\n  {has}:\n")


@pytest.fixture
def dated(tmp_path, monkeypatch):
    """Makes a repository from pairs of a tag and the year of its commit."""

    def dated(*tags):
        repo = git.Repository(tmp_path / "dated.git")
        for number, (tag, year) in enumerate(tags):
            monkeypatch.setitem(git._ENVIRONMENT, "GIT_COMMITTER_DATE", f"{year}-06-01T00:00:00Z")
            repo.commit({"README": tag})
            repo.tag(tag, annotated=bool(number % 2))
        return repo.url

    return dated


@pytest.mark.parametrize("pattern", [{"tag": "stable_{version}"}, {}])
def test_dates_are_ordered_as_dates(workspace, tagged, rows, pattern):
    tags = ["stable_30Jul2016", "stable_29Aug2024", "stable_29Aug2024_update1", "stable_22Jul2025"]
    recipe(workspace, "29Aug2024", git=tagged(*tags, "stable_31Mar17").url, **pattern)
    [row] = rows("outdated")[1]
    assert (row["status"], row["newer"]) == ("outdated", ["22Jul2025", "29Aug2024_update1"])


@pytest.mark.parametrize(
    ("tags", "spelling"),
    [
        ("v1.9 1.10 1.11", "like {version} (1.11)"),
        ("0.5 v1.9 1.10", "like {version} (1.10)"),
        ("v1.9 prims-1.10", "like prims-{version} (prims-1.10)"),
        ("v1.9 NEWNAME_1_10", "like NEWNAME_{version.underscored} (NEWNAME_1_10)"),
    ],
)
def test_a_new_spelling_of_tags_is_named(workspace, tagged, rows, tags, spelling):
    recipe(workspace, "1.9", git=tagged(*tags.split()).url, tag="v{version}")
    code, [row] = rows("outdated")
    assert (code, row["status"]) == (3, "unknown")
    assert spelling in row["detail"]


@pytest.mark.parametrize("tags", ["v1.9 1.8 1.9", "v1.9 bindings-1.0 bindings-3.0", "v1.9 pr-4711"])
def test_other_tags_raise_no_false_alarm(workspace, tagged, rows, tags):
    recipe(workspace, "1.9", git=tagged(*tags.split()).url, tag="v{version}")
    assert rows("outdated")[1][0]["status"] == "up-to-date"


def test_a_high_tag_from_years_before_is_left_out(workspace, dated, rows):
    url = dated(("v1.0", 2014), ("v5.0", 2015), ("7.0", 2015), ("v1.9", 2023), ("v1.10", 2024))
    recipe(workspace, "1.9", git=url, tag="v{version}")
    [row] = rows("outdated")[1]
    assert (row["latest"], row["newer"], row["left_out"]) == ("1.10", ["1.10"], ["5.0"])
    recipe(workspace, "1.10", git=url, tag="v{version}")
    assert rows("outdated")[1][0]["status"] == "up-to-date"


def test_a_late_fix_to_an_old_series_hides_no_newer_series(workspace, dated, rows):
    recipe(workspace, "1.9.5", git=dated(("v1.9.0", 2018), ("v2.0.0", 2019), ("v1.9.5", 2024)))
    assert rows("outdated")[1][0]["newer"] == ["2.0.0"]


def test_pypi_files_are_found_whatever_their_spelling(workspace, server, rows):
    archive, path = make_archive(root="my_pkg-1.1"), f"/packages/ab/cd/{'e' * 60}/my_pkg-1.1.tar.gz"
    url = server.serve(path, archive)
    server.serve(
        "/simple/my-pkg/",
        b'<a href="/old/My-Pkg-1.0.tar.gz">x</a> <a data-yanked href="/my_pkg-1.2.tar.gz">x</a>'
        + f'<a href="../..{path}#sha256={sha256(archive)}">x</a>'.encode(),
    )
    file = recipe(
        workspace, "1.0", url=server.url + "/packages/source/M/My-Pkg/My-Pkg-{version}.tar.gz"
    )
    [row] = rows("outdated")[1]
    assert (row["status"], row["newer"]) == ("outdated", ["1.1"])
    code, [row] = rows("bump", "prims")
    assert (code, row["fields"]["url"], row["fields"]["sha256"]) == (0, url, sha256(archive))
    assert url in file.read_text()
    assert rows("outdated")[1][0]["status"] == "up-to-date"


def test_the_index_of_pypis_own_file_host_is_the_one_that_pip_uses(monkeypatch):
    public = pytest.importorskip("pip._internal.models.index").PyPI
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    project = pypi_project(f"https://{public.file_storage_domain}/packages/source/P/P.Q/P.Q-1.zip")
    assert project.index == f"{public.simple_url}/p-q/"


def test_pull_requests_are_not_listed(workspace, tagged, rows, tmp_path, monkeypatch):
    repo = tagged("v1.0", "v1.0.1")
    repo.git("update-ref", "refs/pull/1/head", "HEAD")
    release = f"{{tag: v1.0, commit: '{repo.git('rev-parse', 'HEAD')}'}}"
    workspace.recipe("prims", f"source: {{git: '{repo.url}'}}\nversions:\n  1.0: {release}\n")
    monkeypatch.setenv("GIT_TRACE_PACKET", str(tmp_path / "packets"))
    assert rows("outdated")[1][0]["newer"] == ["1.0.1"]
    assert rows("verify")[0] == 0
    sent = (tmp_path / "packets").read_text()
    assert "refs/tags/v1.0.1" in sent
    assert "refs/pull" not in sent and "refs/heads" not in sent


def test_of_two_bumps_at_once_one_is_refused(workspace, monkeypatch):
    file = recipe(workspace, "1.0")
    both_checked, write, written = threading.Barrier(2), writer._write_all, []

    def slow_write(planned):
        try:
            both_checked.wait(0.5)
        except threading.BrokenBarrierError:
            write(planned)

    def bump(edit):
        try:
            writer.write_edits([edit])
            written.append(edit.new)
        except InputError as error:
            written.append(str(error))

    monkeypatch.setattr(writer, "_write_all", slow_write)
    start = writer.start_edit(str(file))
    planned = [edits.with_version(start, Version.parse(v), {"sha256": "a" * 64}) for v in "23"]
    threads = [threading.Thread(target=bump, args=[edit]) for edit in planned]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    [refusal] = [each for each in written if each != file.read_bytes()]
    assert "has changed meanwhile" in refusal
