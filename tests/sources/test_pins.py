import pytest

from stackgen import load
from stackgen.errors import UnavailableError
from stackgen.sources import branch_heads, stack_without_credentials, without_credentials
from stackgen.support.credentials import strip_credentials
from stackgen.tools.easybuild.render.files import easybuild_files
from stackgen.tools.mirror.fetched import fetched_pins
from stackgen.tools.mirror.filling import prepare_mirror
from stackgen.tools.spack.render.files import render_spack
from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository

ARCHIVE = make_archive()


def test_what_has_no_pin_is_reported_as_the_mirror_has_it(project, server, tmp_path):
    repo, out = Repository(tmp_path / "lib"), tmp_path / "mirror"
    first, url = repo.commit({"a": "1"}, tag="v1"), server.serve("/p.tar.gz", ARCHIVE)
    extra = {
        "tagged": {"git": repo.url, "tag": "v1", "path": "t"},
        "tip": {"git": repo.url, "branch": "main", "path": "b"},
    }
    project.recipe("loose", url.replace("://", "://me:hunter2@"), extra_sources=extra)
    project.recipe("pinned", url, ARCHIVE)
    project.site("loose", "pinned")
    loose, pinned = load().resolve().builds
    prepare_mirror([loose, pinned], out)
    second, branch = repo.commit({"a": "2"}), f"{repo.url} branch main"
    expected = {url: sha256(ARCHIVE), f"{repo.url} tag v1": first, branch: first}
    assert (fetched_pins(loose, out), branch_heads(loose)) == (expected, {branch: second})
    assert fetched_pins(pinned, out) == branch_heads(pinned) == {}
    repo.path.rename(tmp_path / "gone")
    with pytest.raises(UnavailableError, match="branch main"):
        branch_heads(loose)


def test_neither_tool_is_given_a_secret(project):
    host, pin = "https://me:hunter2@example.org", {"sha256": sha256(ARCHIVE)}
    project.recipe(
        "prims",
        source={
            "url": "https://example.org/p-{version}.tar.gz?token=hunter2",
            "mirrors": host + "/p-{version}.tar.gz",
            "git": f"{host}/p.git",
        },
        versions={"1": pin, "2": pin, "3": {"commit": "a" * 40}},
        extra_sources={"x": {"url": f"{host}/x.zip", "path": "x", **pin}},
        components={"c": {"version": "1", "url": f"{host}/c.tgz", "system": "make", **pin}},
        patches=[{"url": f"{host}/a.patch", **pin}],
        easybuild={"parameters": {"exts_default_options": {"source_urls": [host]}}},
        spack={"code": f'resource(name="r", url="{host}/r.tar.gz")'},
    )
    project.recipe("user", pinned=ARCHIVE, dependencies=["prims@3"])
    project.site("user", "prims@3", {"spec": "prims@1", "source": {"url": f"{host}/o.tgz", **pin}})
    stack = load().resolve()
    assert b"hunter2" in b"".join(render_spack(stack).files.values())
    files = [*render_spack(stack_without_credentials(stack)).files.values()]
    for build in stack.builds:
        files += easybuild_files(without_credentials(build), stack.site).files.values()
    assert b"example.org/o.tgz" in b"".join(files)
    assert b"hunter2" not in b"".join(files)
    [user] = stack.builds_of("user")
    assert without_credentials(user) is user


@pytest.mark.parametrize(
    ("url", "stripped"),
    [
        ("https://token@example.org/@scope/p.tgz", "https://example.org/@scope/p.tgz"),
        ("https://me:a/b@example.org/p.tgz", "https://example.org/p.tgz"),
        ("https://me:it's@example.org/p.tgz", "https://example.org/p.tgz"),
        ("ssh://git:secret@example.org/p.git", "ssh://git@example.org/p.git"),
        ("https://example.org/get?key=secret.tar.gz", "https://example.org/get?key=***.tar.gz"),
        ("https://example.org:8080/a@b/p.tgz", None),
        ("git@example.org:p.git", None),
        ('f"https://me:{token}@example.org/p.tgz?key={key}"', None),
    ],
)
def test_a_url_without_its_secrets_names_the_same_file(url, stripped):
    assert strip_credentials(url) == (stripped or url)


def test_render_writes_no_password(workspace, tmp_path):
    workspace.recipe("prims", "source: {url: 'https://me:hunter2@example.org/prims-{version}.tgz'}")
    workspace.site("prims")
    done = workspace.run("render", "--out", tmp_path / "out")
    written = b"".join(file.read_bytes() for file in tmp_path.glob("out/**/*") if file.is_file())
    assert (b"example.org/prims-" in written, b"hunter2" in written) == (True, False)
    assert "stackgen mirror" in done.stderr
