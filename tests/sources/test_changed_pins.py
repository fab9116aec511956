"""`verify --changed-since` judges the pins that a change adds or replaces, and no others."""

import hashlib

import pytest

from stackgen.sources import content_digest
from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository

OLD, NEW = make_archive({"a.c": "old"}), make_archive({"a.c": "new"})
REPACKED = make_archive({"a.c": "old"}, level=1)


@pytest.fixture
def repo(project):
    return Repository(project.root)


def changes(project, *arguments):
    return project.results("verify", "--changed-since", "HEAD", *arguments)


def easyconfig(project, url, checksum, name="Lib-1.0.eb"):
    text = f"name = 'Lib'\nversion = '1.0'\ntoolchain = SYSTEM\nsources = ['{url}']\n"
    project.write(f"eb/{name}", f"{text}checksums = [{checksum!r}]\n")


@pytest.mark.parametrize("place", ["version", "extra", "site", "easyconfig", "renamed easyconfig"])
def test_a_replaced_checksum_is_reported_with_what_differs(project, repo, server, place):
    def write(content):
        url, pin = server.serve("/p.tar.gz", content), {"sha256": sha256(content)}
        other = server.serve("/other.tar.gz", REPACKED)
        if place == "version":
            project.recipe("lib", url, content)
        elif place == "extra":
            project.recipe(
                "lib", other, REPACKED, extra_sources={"x": {"url": url, "path": "x", **pin}}
            )
        elif place == "site":
            project.recipe("lib", other, REPACKED)
            project.site({"spec": "lib", "source": {"url": url, **pin}})
        else:
            name = "new.eb" if content == NEW and place.startswith("renamed") else "Lib-1.0.eb"
            (project.root / "eb/Lib-1.0.eb").unlink(missing_ok=True)
            easyconfig(project, url, sha256(content), name)

    write(OLD)
    repo.commit()
    assert project.run("verify", ".").exit_code == 0
    write(NEW)
    code, [row] = changes(project, ".")
    assert (code, row["status"], row["replaced"]) == (1, "replaced", sha256(OLD))
    assert (row["cause"], row["files"]["changed"]) == ("content-changed", ["a.c"])
    text = project.run("verify", ".", "--changed-since", "HEAD").stdout
    assert f"replaces the pin {sha256(OLD)}" in text and "changed a.c" in text


@pytest.mark.parametrize(
    ("content", "code", "cause"), [(NEW, 1, "content-changed"), (REPACKED, 0, "recompressed")]
)
def test_with_no_old_bytes_the_old_digest_tells(
    project, repo, server, tmp_path, content, code, cause
):
    for each in (OLD, content):
        repo.commit()
        (tmp_path / "file").write_bytes(each)
        pin = {"sha256": sha256(each), "content": content_digest(tmp_path / "file")}
        project.recipe("lib", server.serve("/p.tar.gz", each), versions={"1.0": pin})
    found, [row] = changes(project)
    assert (found, row["status"], row["cause"]) == (code, "replaced", cause)
    assert changes(project, "--strict")[0] == 1


def test_another_url_or_no_pin_is_a_replacement_too(project, repo, server):
    project.recipe("lib", server.serve("/old.tar.gz", OLD), OLD)
    repo.commit()
    project.recipe("lib", server.serve("/moved.tar.gz", OLD), OLD)
    assert [row["status"] for row in changes(project)[1]] == ["ok"]
    project.recipe("lib", server.serve("/new.tar.gz", NEW), NEW)
    assert changes(project)[1][0]["files"]["changed"] == ["a.c"]
    project.recipe("lib", server.url + "/old.tar.gz")
    code, [row] = changes(project)
    assert (code, row["status"]) == (1, "replaced")


def test_a_replaced_commit_names_its_files(project, repo, tmp_path):
    upstream = Repository(tmp_path / "lib")
    for text in ("old", "new"):
        repo.commit()
        versions = {"1": {"commit": upstream.commit({"a.c": text})}}
        project.recipe("lib", source={"git": upstream.url}, versions=versions)
    code, [row] = changes(project)
    assert (code, row["status"], row["files"]["changed"]) == (1, "replaced", ["a.c"])


def test_a_stronger_checksum_of_the_same_bytes_replaces_nothing(project, repo, server):
    url = server.serve("/p.tar.gz", OLD)
    easyconfig(project, url, hashlib.md5(OLD).hexdigest())
    repo.commit()
    easyconfig(project, url, sha256(OLD))
    assert changes(project, "eb")[0] == 0
    easyconfig(project, url, (sha256(OLD), sha256(NEW)))
    assert changes(project, "eb")[0] == 1


def test_a_dead_version_fails_no_other_change_and_can_be_retired(project, repo, server):
    def write(**versions):
        table = {name[1:]: pin for name, pin in versions.items()}
        project.recipe("lib", server.url + "/p-{version}.tar.gz", versions=table)

    old, new = {"sha256": sha256(OLD)}, {"sha256": sha256(NEW)}
    server.serve("/p-2.tar.gz", NEW)
    write(v1=old)
    repo.commit()
    write(v1=old, v2=new)
    code, rows = changes(project)
    assert (code, [row["version"] for row in rows]) == (0, ["2"])
    assert project.run("verify").exit_code == 1
    write(v1=old | {"retired": True}, v2=new)
    code, rows = project.results("verify", "--strict")
    assert (code, [row["status"] for row in rows]) == (0, ["retired", "ok"])
    write(v1=new | {"retired": True})
    code, [row] = changes(project)
    assert (code, row["status"], row["replaced"]) == (1, "missing", sha256(OLD))


def test_a_file_that_could_not_be_read_before_may_have_had_any_pin(project, repo, server):
    repo.commit({"recipes/lib/recipe.yaml": "name: ["})
    project.recipe("lib", server.serve("/p.tar.gz", NEW), NEW)
    code, rows = changes(project)
    assert (code, [row["status"] for row in rows]) == (3, ["ok", "unchecked"])
