"""The commands of the admin's guide and of the page on a live tree, as they are printed."""

import shlex

import pytest
import yaml

from stackgen.model.machine import why_not_runnable
from tests.deploy.cluster import module_init
from tests.helpers.docs import examples

pytestmark = pytest.mark.long


def test_from_an_empty_folder_to_two_partitions(cluster, slurm):
    if reason := why_not_runnable("x86_64_v3"):
        pytest.skip(reason)
    here = {"/apps/stack": str(cluster.prefix), "service": "build", "standard": "gpu"}
    home = cluster.node.home("alice")

    def adapted(text):
        for theirs, ours in here.items():
            text = text.replace(theirs, ours)
        return text

    def shell(script, user="alice", cwd=home / "stack"):
        script = f". {module_init('lmod')}; set -e\n{adapted(script)}"
        return cluster.node.run(user, "bash", "-c", script, env=cluster.env, cwd=cwd).stdout

    def edit_site(text):
        site = yaml.safe_load((file := home / "stack/site/default.yaml").read_text())
        site.pop("partitions", None)
        file.write_text(yaml.safe_dump(site | yaml.safe_load(adapted(text))))

    _, start, deploy, use, through_slurm = examples("docs/guides/admin.md", "sh")
    first_site, partitions, *_ = examples("docs/guides/admin.md", "yaml")
    shell(start, cwd=home)
    # A small program stands in for the real Kokkos, whose source needs a network.
    cluster.program("kokkos", more="easybuild: {name: Kokkos}")
    shell(f"mkdir -p recipes; cp -r {shlex.quote(str(cluster.project.root))}/recipes/* recipes")
    edit_site(first_site)
    shell(deploy)
    assert shell(f"{use}kokkos", "carol", "/") == "kokkos 1\n"

    edit_site(partitions)
    assert shell(through_slurm).count("up to date") == 2
    assert f"{cluster.prefix}/partitions/compute/" in shell(f"{use}echo $MODULEPATH", "carol", "/")


def test_changing_a_live_tree(stack):
    stack.package("base", 2)
    seen = []
    for block in examples("docs/guides/operating.md", "sh"):
        for program, *arguments in map(shlex.split, block.splitlines()):
            assert program == "stackgen"
            stack.run(*arguments)
        seen.append(stack.says("base"))
    assert seen == ["base 2", "base 1", *["base 2"] * 5]
    assert len(list(stack.tree.store.installations.iterdir())) == 5
    stack.run("remove", "--unused", "--older-than=0s")
    assert len(list(stack.tree.store.installations.iterdir())) == 2
