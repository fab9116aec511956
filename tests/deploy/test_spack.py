"""Deploys with a site's own Spack."""

import json
import os
import platform
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.deploy.cluster import MODULE_TOOLS, NOW
from tests.deploy.node import APPS, USERS, wait_until
from tests.deploy.using import check_tally
from tests.helpers.archives import make_archive, sha256
from tests.helpers.projects import Workspace
from tests.helpers.tools import provided_here

pytestmark = pytest.mark.long


def test_two_admins_keep_a_stack_with_the_sites_spack(cluster, real_spack):
    theirs = cluster.prefix.parent / "their-modules"
    cluster.use_spack(
        real_spack,
        packages={"tally": {"require": ["build_type=Debug"]}},
        modules={"default": {"enable": ["lmod"], "roots": {"lmod": str(theirs)}}},
    )
    cluster.tally()
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("tally", "top", deploy={"group": "apps"})
    assert set(cluster.results("deploy").values()) == {"passed"}
    assert cluster.offered() == ["base/1.0", "tally/1.10", "top/1.0"]
    for tool in MODULE_TOOLS:
        check_tally(cluster, "tally", tool)
        assert cluster.says("top", "top", "base", tool=tool) == ["top 1 on base 1", "base 1"]
    prefixes = {
        name: Path(each) for name, each in cluster.results("status", field="prefix").items()
    }
    nodes = json.loads((prefixes["tally/1.10"] / ".spack/spec.json").read_text())["spec"]["nodes"]
    assert nodes[0]["parameters"]["build_type"] == "Debug"
    assert not theirs.exists()
    assert set(cluster.results("deploy", field="reused").values()) == {True}

    builder = cluster.signals / "builder"
    cluster.program("base", 2, build=f"echo $$ > {builder}; {cluster.gate('build')}")
    killed = cluster.start("deploy")
    cluster.wait_at("build", killed)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    # Spack 1.2 gives each build a process group of its own, and does not pass a signal on.
    wait_until(lambda: not Path("/proc", builder.read_text().strip(), "cwd").exists())
    builder.unlink()
    assert cluster.says("top", "top", "base") == ["top 1 on base 1", "base 1"]
    cluster.open("build")
    cluster.run("deploy", user="bob")
    assert cluster.says("top", "top", "base") == ["top 1 on base 2", "base 2"]

    cluster.run("remove", *NOW, user="bob")
    assert [name for name, each in prefixes.items() if each.exists()] == ["tally/1.10"]
    assert set(cluster.results("test").values()) == {"passed"}


def test_versions_of_one_package_each_get_their_own_group(cluster, real_spack):
    cluster.use_spack(real_spack)
    cluster.program("solver", versions=("1.0", "2.0", "3.0"))
    groups = [{"spec": "solver@1.0", "group": "apps"}, {"spec": "solver@2.0", "group": "alice"}]
    cluster.site(*groups, "solver@3.0")
    cluster.run("deploy")
    prefixes = cluster.results("status", field="prefix")
    first, second, third = (Path(prefixes[f"solver/{each}.0"]).stat() for each in (1, 2, 3))
    assert (first.st_gid, second.st_gid) == (APPS, USERS["alice"])
    assert [each.st_mode & 0o7 for each in (first, second, third)] == [0, 0, 0o5]


def test_a_failure_shows_the_compilers_error_and_spacks_permissions_are_kept(cluster, real_spack):
    cluster.use_spack(real_spack, packages={"closed": {"permissions": {"read": "user"}}})
    cluster.program("closed")
    cluster.program("broken", build="echo 'int main() { return absent; }' > a.c; cc a.c")
    cluster.program("lacking")
    cluster.edit("lacking", "bin/lacking", "bin/absent")
    cluster.program("stopped")
    cluster.edit(
        "stopped", "  system: make\n", "  system: make\n  steps: {after_install: exit 7}\n"
    )
    cluster.site("broken", "closed", "lacking", "stopped")
    rows = cluster.rows("deploy", code=1)
    assert re.search(r"\| a\.c:1:\d+: error: .absent. undeclared", rows["broken"]["error"]), rows
    assert "`permissions` that keep closed from others" in rows["closed"]["error"]
    assert "bin/absent" in rows["lacking"]["error"]
    assert "Command exited with status 7" in rows["stopped"]["error"]


def test_spack_through_slurm_solves_once(cluster, slurm, real_spack):
    cluster.use_spack(real_spack)
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("top", slurm={"test": {"partition": "gpu"}})
    assert set(cluster.results("deploy", "--slurm", "--wait").values()) == {"passed"}
    assert cluster.says("top", "top", "base") == ["top 1 on base 1", "base 1"]
    assert len(list(cluster.prefix.glob("plans/spack-*"))) == 1


def test_libraries_in_debians_folder_are_found(cluster, real_spack):
    cluster.use_spack(real_spack)
    folder = f"lib/{platform.machine()}-linux-gnu"
    cluster.program("base", build=f"install -D build.sh $PREFIX/{folder}/pkgconfig/base.pc")
    cluster.site("base")
    cluster.run("deploy")
    libraries, files = cluster.says("base", "echo $LD_LIBRARY_PATH", "echo $PKG_CONFIG_PATH")
    assert (f"/{folder}" in libraries, f"/{folder}/pkgconfig" in files) == (True, True)


THEIRS = """from spack.package import *
{imports}

class Theirs(Package):
    url = "http://127.0.0.1:8000/theirs-2.0.tar.gz"
    version("2.0", sha256="{checksum}")
    version("3.0", sha256="{checksum}")
    depends_on("zlib+pic", when="@3.0")

    def install(self, spec, prefix):
        install("file", prefix)

    def setup_run_environment(self, env):
        env.set("THEIRS", "loaded")
"""


def serve(cluster, folder):
    """On the node's own loopback, where every port is free."""
    cluster.node.run("root", shutil.which("ip") or "/usr/sbin/ip", "link", "set", "lo", "up")
    argv = [sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", "8000"]
    assert "Serving" in cluster.node.start("carol", *argv, cwd=folder).stdout.readline()


def test_a_dependency_from_spacks_collection_is_published_too(cluster, real_spack):
    repository = Workspace(cluster.folder / "spack_repo" / "centre")
    if real_spack.series == "1":
        imports = "from spack_repo.builtin.build_systems.generic import Package"
        repos, api = {"centre": str(repository.root)}, ", api: v2.0"
    else:
        imports, repos, api = "", [str(repository.root)], ""
    repository.write("repo.yaml", f"repo: {{namespace: centre{api}}}\n")
    # The build is offline, so this has to be fetched first, as Spack 1.2's compiler wrapper is.
    archive = make_archive({"file": "text"}, "theirs-2.0")
    repository.write("theirs-2.0.tar.gz", archive)
    serve(cluster, repository.root)
    text = THEIRS.format(imports=imports, checksum=sha256(archive))
    repository.write("packages/theirs/package.py", text)
    cluster.use_spack(real_spack, repos=repos)
    cluster.program("mine")
    cluster.edit("mine", "dependencies: []", "dependencies: [theirs]")
    cluster.site("mine", provided={"theirs": {"version": "2.0"}})
    cluster.run("deploy")
    assert cluster.says("mine", "echo $THEIRS") == ["loaded"]
    rows = cluster.rows("status", "--check")
    assert {name: row["needed_by"] for name, row in rows.items()} == {
        "mine": [],
        "theirs": ["mine/1.0"],
    }
    cluster.run("remove", "mine")
    assert cluster.offered() == []

    # The site's zlib takes the place of Spack's, and has no `pic`.
    cluster.program("zlib")
    cluster.site("mine", "zlib", provided={"theirs": {"version": "3.0"}})
    rows = cluster.rows("deploy", code=1)
    assert "a recipe lacks: zlib+pic, for theirs" in rows["mine"]["error"]
    assert cluster.offered() == ["zlib/1.0"]


def test_a_recipe_can_be_named_after_a_build_tool_or_a_virtual_package(cluster, real_spack):
    """`top` is made by the site's own CMake, and links to a library that the system's made."""
    cluster.use_spack(real_spack)
    cluster.tally()
    cluster.program("szip")
    wrapper = '#!/bin/sh\nexec env WHOSE=ours /usr/bin/cmake "$@"\n'
    install = "all:\ninstall:\n\tinstall -D cmake $(PREFIX)/bin/cmake\n"
    checksum = cluster.source({"cmake": wrapper, "Makefile": install}, "cmake-3.99")
    recipe = f"versions: {{3.99: {{sha256: {checksum}}}}}\nsanity: {{files: [bin/cmake]}}\n"
    cluster.project.recipe("cmake", f"{recipe}build: make\n")
    project = (
        "cmake_minimum_required(VERSION 3.16)\nproject(top NONE)\n"
        'file(WRITE ${CMAKE_BINARY_DIR}/top "#!/bin/sh\\necho $ENV{WHOSE}\\n")\n'
        "install(PROGRAMS ${CMAKE_BINARY_DIR}/top DESTINATION bin)\n"
    )
    checksum = cluster.source({"CMakeLists.txt": project}, "top-1.0")
    recipe = f"versions: {{1.0: {{sha256: {checksum}}}}}\nsanity: {{files: [bin/top]}}\n"
    needs = "dependencies: [{spec: 'cmake@3.99:', type: build}, szip, tally]\n"
    cluster.project.recipe("top", recipe + needs)
    cluster.site("top")
    cluster.run("deploy")
    assert cluster.says("top", "top", "szip") == ["ours", "szip 1"]
    assert {"cmake/3.99", "szip/1.0"} <= set(cluster.offered())


def test_meson_needs_no_python_in_the_site(cluster, real_spack):
    cluster.use_spack(real_spack)
    project = "project('hello', 'c')\nexecutable('hello', 'hello.c', install: true)\n"
    files = {"meson.build": project, "hello.c": '#include <stdio.h>\nint main() { puts("hi"); }\n'}
    pinned = f"versions: {{1.0: {{sha256: {cluster.source(files, 'hello-1.0')}}}}}\n"
    cluster.project.recipe("hello", f"{pinned}build: meson\nsanity: {{files: [bin/hello]}}\n")
    cluster.site("hello", provided=provided_here("meson", "ninja", "pkgconf"))
    cluster.run("deploy")
    assert cluster.says("hello") == ["hi"]


def test_a_plain_user_lints_with_a_spack_that_is_not_theirs(cluster, real_spack):
    cluster.use_spack(real_spack)
    cluster.tally()
    cluster.site("tally")
    lint = [sys.executable, "-m", "stackgen", "lint", "tally", "--native", "--tool=spack"]
    done = cluster.node.run("alice", *lint, env=cluster.env, cwd=cluster.project.root)
    assert "No problems found" in done.stdout


def test_root_can_deploy_though_its_lmod_reads_only_what_everyone_may(cluster, real_spack):
    cluster.use_spack(real_spack)
    cluster.program("base")
    cluster.site("base")
    cluster.run("deploy", user="root", env={"HOME": cluster.node.home("alice")})
    assert cluster.says("base") == ["base 1"]
