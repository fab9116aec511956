"""Spack's permissions go by package, while a site gives groups to builds."""

import yaml

from stackgen.render.stack import render


def test_spack_gives_no_build_the_group_of_another(workspace):
    workspace.recipe("A", "versions: {1.0: , 2.0: }")
    workspace.site({"spec": "a@1.0", "group": "one"}, {"spec": "a@2.0", "group": "two"})
    environment = yaml.safe_load(render(workspace.resolve()).files["spack/spack.yaml"])["spack"]
    assert environment["packages"]["a"]["permissions"] == {"read": "user", "write": "user"}
