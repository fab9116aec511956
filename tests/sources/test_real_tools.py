"""Real EasyBuild and real Spack install from a mirror, with no network and upstream gone."""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository
from tests.helpers.server import Server

pytestmark = pytest.mark.long

PATCH = b"--- a/include/a.h\n+++ b/include/a.h\n@@ -1 +1 @@\n-alpha\n+alpha, patched\n"
INSTALLED = {
    "alpha": {"a.h": "alpha, patched\n", "data/d.h": "data\n", "vendored/v.h": "vendored\n"},
    "beta": {"a.h": "beta\n"},
    "bundle": {"a.h": "first\n", "b.h": "second\n"},
    "pinned": {"a.h": "tagged\n", "sub/s.h": "submodule\n"},
    "tip": {"a.h": "newest\n"},
    "moved": {"a.h": "the version's own URL\n"},
}


def headers(project, name, **keys):
    build = {"system": "copy", "copy": "include"}
    project.recipe(name, build=build, sanity={"files": ["include/a.h"]}, **keys)


def header_archive(text, **options):
    return make_archive({"README": "", "include/a.h": text}, **options)


def add_archives(project, server, upstream):
    """Two downloads of one name; one has a patch, an extra archive and an extra repository."""
    alpha, beta = (header_archive(f"{name}\n", root=name) for name in ("alpha", "beta"))
    data, vendored = make_archive({"d.h": "data\n"}, "data", "zip"), Repository(upstream / "v.git")
    commit = vendored.commit({"v.h": "vendored\n"})
    data_url = server.serve("/data.zip", data)
    headers(
        project,
        "Alpha",
        url=server.serve("/alpha/rocm-4.5.2.tar.gz", alpha),
        pinned=alpha,
        patches=[{"url": server.serve("/fix.patch", PATCH), "sha256": sha256(PATCH)}],
        extra_sources={
            "data": {"url": data_url, "sha256": sha256(data), "path": "include/data"},
            "vendored": {"git": vendored.url, "commit": commit, "path": "include/vendored"},
        },
    )
    headers(project, "beta", url=server.serve("/beta/rocm-4.5.2.tar.gz", beta), pinned=beta)


def add_bundle(project, server):
    """Spack is told to leave components packed, and then looks for them under another name."""
    components = {}
    for name, header in {"first": "a.h", "second": "b.h"}.items():
        archive = make_archive({"README": "", f"include/{header}": f"{name}\n"}, name)
        pin = {"url": server.serve(f"/{name}.tar.gz", archive), "sha256": sha256(archive)}
        components[name] = {"version": "1", **pin, "system": "copy", "copy": "include"}
    recipe = {"format": 1, "name": "bundle", "description": "Two.", "homepage": server.url}
    recipe |= {"versions": {"1": {}}, "build": "copy", "components": components}
    project.write("recipes/bundle/recipe.yaml", json.dumps(recipe))


def add_repositories(project, upstream):
    main, sub = Repository(upstream / "main.git"), Repository(upstream / "sub.git")
    sub.commit({"s.h": "submodule\n"})
    main.add_submodule(sub, "include/sub")
    release = {
        "tag": "v1",
        "commit": main.commit({"README": "", "include/a.h": "tagged\n"}, tag="v1"),
    }
    main.commit({"include/a.h": "newest\n"})
    headers(
        project, "pinned", source={"git": main.url, "submodules": True}, versions={"1": release}
    )
    headers(project, "tip", source={"git": main.url}, versions={"main": {"branch": "main"}})


def add_override(project, folder):
    """A version with a URL of its own, where the pattern leads to another archive."""
    folder.mkdir()
    own, decoy = header_archive(INSTALLED["moved"]["a.h"]), header_archive("the pattern\n")
    for name, archive in {"old.tgz": own, "moved-1.9.tar.gz": decoy}.items():
        (folder / name).write_bytes(archive)
    versions = {
        "2.0": {"sha256": sha256(decoy)},
        "1.9": {"sha256": sha256(own), "url": (folder / "old.tgz").as_uri()},
    }
    headers(project, "moved", url=folder.as_uri() + "/moved-{version}.tar.gz", versions=versions)
    return versions["1.9"]["url"]


def serve_repository(server, folder, files):
    """A repository that git can clone over plain HTTP, and its commit."""
    repo = Repository(folder)
    commit = repo.commit(files, tag="v1")
    repo.git("update-server-info")
    for path in filter(Path.is_file, (folder / ".git").rglob("*")):
        server.serve(f"/lib.git/{path.relative_to(folder / '.git')}", path)
    server.serve("/lib.git/info/refs?service=git-upload-pack", folder / ".git/info/refs")
    return commit


@pytest.fixture
def deploy_with_secrets(project, server, tmp_path):
    """No file of the tree has a URL's secret, and the tool still finds each download."""

    def deploy(tool, **site):
        login, archive = server.url.replace("://", "://me:hunter2@"), header_archive("main\n")
        commit = serve_repository(server, tmp_path / "lib", {"README": "", "g.h": "git\n"})
        server.serve("/p.tar.gz?token=hunter2", archive)
        server.serve("/l.tar.gz", make_archive({"l.h": "loose\n"}))
        extra = {
            "git": {"git": f"{login}/lib.git", "commit": commit, "path": "include/git"},
            "tag": {"git": f"{login}/lib.git", "tag": "v1", "path": "include/tag"},
            "loose": {"url": f"{login}/l.tar.gz", "path": "include/loose"},
        }
        url = f"{login}/p.tar.gz?token=hunter2"
        headers(project, "secret", url=url, pinned=archive, extra_sources=extra)
        project.site("secret", **site)
        done = project.run("deploy", "--tool", tool, "--prefix", tmp_path / "tree")
        assert done.exit_code == 0, done.output
        [row] = project.results("status", "--prefix", tmp_path / "tree")[1]
        assert installed(Path(row["prefix"], "include")) == {
            "a.h": "main\n",
            "loose/l.h": "loose\n",
            **{f"{name}/g.h": "git\n" for name in ("git", "tag")},
        }
        files = (path for name in ("tree", "cache") for path in (tmp_path / name).rglob("*"))
        assert [path for path in files if path.is_file() and b"hunter2" in path.read_bytes()] == []

    return deploy


def test_easybuild_is_given_no_secret(deploy_with_secrets, real_easybuild):
    deploy_with_secrets("easybuild")


def test_spack_is_given_no_secret(deploy_with_secrets, spack_on_path):
    deploy_with_secrets("spack", spack={"version": spack_on_path.series})


@pytest.fixture
def prepare(project, tmp_path):
    """Render a stack, and mirror all of it but `moved`, which the tools must fetch themselves."""

    def prepare(**site):
        upstream, mirror, out = (tmp_path / name for name in ("upstream", "mirror", "out"))
        with Server() as server:
            add_archives(project, server, upstream)
            add_bundle(project, server)
            add_repositories(project, upstream)
            own_url = add_override(project, tmp_path / "downloads")
            mirrored = ("alpha", "beta", "bundle", "pinned")
            project.site(*mirrored, "tip@main", "moved@1.9", **site)
            done = project.run("mirror", *mirrored, "tip", "--out", mirror)
            assert done.exit_code == 0, done.output
        rows = project.results("verify", "moved")[1]
        assert [row["url"] for row in rows if row["status"] == "ok"] == [own_url]
        done = project.run("render", "--out", out)
        assert done.exit_code == 0, done.output
        shutil.rmtree(upstream)
        shutil.rmtree(tmp_path / "cache")
        return mirror, out

    return prepare


def installed(include):
    return {str(path.relative_to(include)): path.read_text() for path in include.rglob("*.h")}


def test_easybuild_installs_from_the_mirror(prepare, real_easybuild, tmp_path):
    mirror, out = prepare()
    real_easybuild(f"--sourcepath={tmp_path / 'writable'}:{mirror}", *out.rglob("*.eb"))
    folders = real_easybuild.prefix.glob("software/*/*/include")
    assert {folder.parts[-3].lower(): installed(folder) for folder in folders} == INSTALLED


def test_spack_installs_from_the_mirror(prepare, real_spack, tmp_path):
    mirror, out = prepare(spack={"version": real_spack.series})
    real_spack("-e", out / "spack", "mirror", "add", "ours", mirror)
    real_spack("-e", out / "spack", "install")
    folders = (path.parent / "include" for path in (tmp_path / "spack-store").rglob(".spack"))
    found = {folder.parent.name.partition("-")[0]: installed(folder) for folder in folders}
    assert {name: found.get(name) for name in INSTALLED} == INSTALLED
