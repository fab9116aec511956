"""A site that already runs EasyBuild."""

import json

import pytest

from tests.deploy.cluster import module_init
from tests.helpers.projects import Workspace

pytestmark = pytest.mark.long

HOOKS = """
def parse_hook(ec):
    ec["modextravars"] = {**ec["modextravars"], "SITE_HOOK": "ran"}
"""
EASYBLOCK = """
from easybuild.easyblocks.generic.configuremake import ConfigureMake

class SiteMake(ConfigureMake):
    def make_module_extra(self):
        mark = self.module_generator.set_environment("SITE_EASYBLOCK", "ran")
        return super().make_module_extra() + mark
"""
THEIRS = """
easyblock = "Bundle"
name, version = "theirs", "2.0"
homepage, description = "https://example.org", "Installed long ago."
toolchain = SYSTEM
modextravars = {"THEIRS": "loaded"}
"""


def configure(cluster, *lines):
    home = Workspace(cluster.folder / "site-easybuild")
    config = home.write("config.cfg", "\n".join(["[config]", *lines, ""]))
    cluster.env["EASYBUILD_CONFIGFILES"] = config
    return home


def as_admin(cluster, script, tool="lmod"):
    """Run shell lines in the project, with that tool's `module` command."""
    argv = ["bash", "-c", f". {module_init(tool)}; set -e; {script}"]
    return cluster.node.run("alice", *argv, env=cluster.env, cwd=cluster.project.root).stdout


def test_its_configuration_hooks_easyblocks_and_modules_are_used(cluster):
    home, installed = cluster.folder / "site-easybuild", cluster.prefix.parent / "old"
    files = configure(
        cluster,
        *(f"prefix = {installed}", f"hooks = {home}/hooks.py", "umask = 077"),
        f"include-easyblocks = {home}/generic/*.py",
    )
    files.write("hooks.py", HOOKS)
    files.write("generic/sitemake.py", EASYBLOCK)
    as_admin(cluster, f"eb {files.write('theirs-2.0.eb', THEIRS)} --umask=022")
    listing = f"find {installed} -printf '%p %T@\\n' | sort"
    before = cluster.shell(listing)
    cluster.program(
        "mine",
        build='test "$THEIRS" = loaded',
        more="easybuild: {easyblock: SiteMake}",
    )
    recipe = cluster.project.root / "recipes/mine/recipe.yaml"
    recipe.write_text(recipe.read_text().replace("dependencies: []", "dependencies: [theirs]"))
    cluster.site("mine", provided={"theirs": {"version": "2.0", "easybuild": "theirs/2.0"}})

    last = cluster.run("deploy").stdout.splitlines()[-1].strip()
    assert last == f"module use {cluster.prefix}/modules/easybuild {installed}/modules/all"
    script = f"{last}; module load mine; mine; echo $THEIRS $SITE_HOOK $SITE_EASYBLOCK"
    assert cluster.shell(script).splitlines() == ["mine 1", "loaded ran ran"]
    assert cluster.shell(listing) == before
    assert cluster.results("test") == {"mine/1.0": "passed"}


def test_a_dependency_from_easybuilds_collection_is_published_too(cluster):
    files = configure(cluster, f"robot-paths = {cluster.folder}/site-easybuild", "umask = 077")
    files.write("theirs-2.0.eb", THEIRS)
    cluster.program("mine")
    recipe = cluster.project.root / "recipes/mine/recipe.yaml"
    recipe.write_text(recipe.read_text().replace("dependencies: []", "dependencies: [theirs]"))
    cluster.site("mine", provided={"theirs": {"version": "2.0", "easybuild": "theirs/2.0"}})
    cluster.run("deploy")
    assert cluster.says("mine", "echo $THEIRS", "ls $EBROOTTHEIRS") == ["loaded", "easybuild"]
    assert cluster.results("status", "--check", field="needed_by") == {
        "mine/1.0": [],
        "theirs/2.0": ["mine/1.0"],
    }
    cluster.run("remove", "mine")
    assert cluster.offered() == []


def test_hierarchical_names_are_refused_before_anything_is_built(cluster):
    configure(cluster, "module-naming-scheme = HierarchicalMNS")
    cluster.program("base", build=f"touch {cluster.signals}/built")
    cluster.site("base")
    refusal = cluster.run("deploy", code=2).stderr
    assert "HierarchicalMNS" in refusal
    assert "EASYBUILD_MODULE_NAMING_SCHEME=EasyBuildMNS" in refusal
    assert not (cluster.signals / "built").exists()
    cluster.run("deploy", env={"EASYBUILD_MODULE_NAMING_SCHEME": "EasyBuildMNS"})
    assert cluster.says("base") == ["base 1"]


@pytest.mark.parametrize("tool", ["lmod", "environment-modules"])
def test_an_admin_who_has_the_old_modules_loaded_builds_on_the_new(cluster, tool):
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("top")
    deploy = f"stackgen deploy --prefix {cluster.prefix}"
    as_admin(cluster, deploy, tool)
    cluster.program("base", 2)
    use = f"module use {cluster.prefix}/modules/easybuild"
    done = as_admin(cluster, f"{use}; module load top; {deploy} --format=json", tool)
    assert [row["reused"] for row in json.loads(done)["results"]] == [False, False]
    assert cluster.says("top", "top", "base", tool=tool) == ["top 1 on base 2", "base 2"]


def test_a_prefix_behind_a_symbolic_link(cluster):
    real = cluster.prefix.parent / "gpfs-café"
    cluster.node.run("alice", "sh", "-c", f"mkdir {real}; ln -s {real} {cluster.prefix}")
    cluster.tally()
    cluster.site("tally")
    cluster.run("deploy")
    cluster.prefix = real
    assert cluster.results("deploy", field="reused") == {"Tally/1.10": True}
    assert cluster.results("test") == {"Tally/1.10": "passed"}
