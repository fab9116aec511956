"""What `import` calls lossless deploys as it is, and behaves as its original would."""

import shutil
from functools import partial
from pathlib import Path

import pytest

from stackgen.importing import import_paths
from tests.deploy.node import APPS
from tests.importing.samples import easyconfig, package, sha

pytestmark = pytest.mark.long

MAKEFILE = "all:\n\tprintf '#!/bin/sh\\necho %s\\n' \"{says}\" > {name}\n\tchmod +x {name}\n"
PATCH = "--- a/word\n+++ b/word\n@@ -1 +1 @@\n-{}\n+{}\n"
TELLS_ITS_MODE = """cmake_minimum_required(VERSION 3.16)
project(told NONE)
file(WRITE told "#!/bin/sh\\necho ${MODE}\\n")
foreach(folder bin first second)
  install(PROGRAMS told DESTINATION ${folder})
endforeach()"""


def copying(cluster, name, says, more=""):
    """An easyconfig of one program, in its folder of a collection. `{checksum}` is its source's."""
    files = {"Makefile": MAKEFILE.format(name=name, says=says), "word": "old\n"}
    checksum = cluster.source(files, f"{name}-1.0")
    text = f"""easyblock = 'MakeCp'
checksums = ['{checksum}']
files_to_copy = [(['{name}'], 'bin')]
sanity_check_paths = {{'files': ['bin/{name}'], 'dirs': []}}
{more.replace("{checksum}", checksum)}"""
    return easyconfig(cluster.folder / "easyconfigs" / name[0] / name, text, name)


def test_one_depends_on_the_other_and_is_rebuilt_with_it(cluster):
    write = partial(copying, cluster)

    def deploy(*files):
        outcome = import_paths(files, cluster.project.root, variables={}, overwrite=True)
        assert all(report.lossless for report in outcome.reports)
        cluster.run("deploy")
        return cluster.says("top/1.0", "top", "base")

    cluster.site()
    top = write("top", "top on $$(base)", "dependencies = [('base', '1.0')]")
    assert deploy(top, write("base", "base 1")) == ["top on base 1", "base 1"]
    assert deploy(write("base", "base 2")) == ["top on base 2", "base 2"]


def test_easyconfigs(each_tool, cluster):
    patches = "patches = ['%(name)s-%(version)s.patch', '../pal/b.patch']"
    patched = copying(cluster, "patched", "$$(cat word)", patches)
    (patched.parent / "patched-1.0.patch").write_text(PATCH.format("old", "newer"))
    (patched.parent.parent / "pal").mkdir()
    (patched.parent.parent / "pal/b.patch").write_text(PATCH.format("newer", "newest"))
    files = [
        patched,
        copying(cluster, "licensed", "licensed", "group = 'apps'"),
        copying(cluster, "wordy", "wordy", "description = " + " + ".join(["'a'"] * 400)),
        # Its toolchain has MPI and BLAS, and the site has neither.
        copying(cluster, "zlib", "zlib", "toolchain = {'name': 'foss', 'version': '2023a'}"),
    ]
    cluster.site()
    outcome = import_paths(files, cluster.project.root, variables={}, rebase=True)
    assert [report for report in outcome.reports if not (report.lossless and report.portable)] == []
    cluster.run("deploy")
    names = ("patched", "wordy", "zlib")
    assert cluster.says(" ".join(names), *names) == ["newest", *names[1:]]
    prefix = Path(cluster.rows("status")["licensed"]["prefix"])
    assert (prefix.stat().st_gid, prefix.stat().st_mode & 0o007) == (APPS, 0)
    assert "Permission denied" in cluster.shell(f"{prefix}/bin/licensed", code=126)


def test_a_checksum_for_each_processor_family(each_tool, cluster):
    pins = {"ready-1.0.aarch64.tar.gz": sha("other"), "ready-1.0.x86_64.tar.gz": "{checksum}"}
    more = f"sources = ['ready-1.0.' + ARCH + '.tar.gz']\nchecksums = [{pins}]"
    file, how = copying(cluster, "ready", "ready", more), {"variables": {"ARCH": "x86_64"}}
    [rebased] = import_paths([file], cluster.folder / "rebased", rebase=True, **how).reports
    assert "only the source for this processor family" in rebased.left_behind[0].reason

    cluster.site()
    [report] = import_paths([file], cluster.project.root, **how).reports
    assert report.lossless
    assert sha("other") in (cluster.project.root / "recipes/ready/recipe.yaml").read_text()
    # The easyconfig's own `sources` are EasyBuild's to find.
    [archive] = cluster.mirror.rglob("*.tar.gz")
    shutil.copy(archive, cluster.mirror / "ready-1.0.x86_64.tar.gz")
    cluster.run("deploy", env={"EASYBUILD_SOURCEPATH": cluster.mirror})
    assert cluster.says("ready") == ["ready"]


def test_spack_packages(each_tool, cluster):
    body = f"""
        version("2.0", sha256="{cluster.source({"CMakeLists.txt": TELLS_ITS_MODE}, "told-2.0")}")
        variant("fast", default=False, description="Faster")

        def cmake_args(self):
            args = []
            if self.spec.satisfies("+fast"):
                args.append("-DMODE=fast")
            if not args:
                args.append("-DMODE=plain")
            return args

        def setup_run_environment(self, env):
            env.prepend_path("PLUGINS", self.prefix.first)
            env.prepend_path("PLUGINS", self.prefix.second)
        """
    file = package(cluster.folder / "theirs", body, "told")
    (file.parents[2] / "repo.yaml").write_text("repo: {namespace: our.site, api: v2.0}\n")
    cluster.site()
    [report] = import_paths([file.parents[2]], cluster.project.root, rebase=True).reports
    assert (report.lossless, report.portable) == (True, True)
    cluster.site("told", "told +fast")
    cluster.run("deploy")
    prefixes = cluster.results("status", field="prefix")
    for module, mode in (("told/2.0", "plain"), ("told/2.0-fast", "fast")):
        plugins = f"{prefixes[module]}/second:{prefixes[module]}/first"
        assert cluster.says(module, "told", "echo $PLUGINS") == [mode, plugins]


def test_a_fallback_on_a_failed_import_is_for_spack_to_take(each_tool, cluster):
    head = "try:\n    import json\n    import absent\nexcept ImportError:\n    absent = None"
    body = f"""
        version("2.0", sha256="{cluster.source({"CMakeLists.txt": TELLS_ITS_MODE}, "told-2.0")}")

        def cmake_args(self):
            return ["-DMODE=" + ("found" if absent else json.dumps(404))]
        """
    file = package(cluster.folder / "theirs", body, "told", head=head)
    cluster.site()
    [report] = import_paths([file], cluster.project.root, rebase=True).reports
    assert (report.lossless, report.portable) == (True, False)
    done = cluster.run("deploy", "told", code=0 if each_tool == "spack" else 2)
    if each_tool == "spack":
        assert cluster.says("told") == ["404"]
    else:
        assert "skipped told" in done.stderr
