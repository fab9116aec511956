"""What `spack.yaml` says of installed Python packages."""

import json

import yaml

from stackgen.render.stack import render
from tests.helpers.tools import provided_here

THREE = {"version": "3.11.2", "prefix": "/usr"}
OTHER = {"version": "3.12.1", "prefix": "/opt/python"}
SIX = {"version": "1.16.0", "prefix": "/opt/python"}


def rendered(workspace, provided, **site):
    workspace.site(text=yaml.safe_dump({"provided": provided, **site}))
    return render(workspace.resolve(), ["spack"])


def externals(made, name):
    return yaml.safe_load(made.files["spack/spack.yaml"])["spack"]["packages"][name]["externals"]


def test_of_several_pythons_the_one_with_the_same_prefix_is_named(workspace):
    made = rendered(workspace, {"python": [THREE, OTHER], "py-six": SIX})
    (named,) = externals(made, "py-six")[0]["dependencies"]
    (python,) = (each for each in externals(made, "python") if each.get("id") == named["id"])
    assert (python["prefix"], made.notices) == ("/opt/python", [])


def test_a_python_that_cannot_be_told_is_not_guessed(workspace):
    six = SIX | {"prefix": "/opt/six"}
    made = rendered(workspace, {"python": [THREE, OTHER], "py-six": six})
    assert externals(made, "py-six")[0]["dependencies"] == [{"spec": "python"}]
    assert "`spack: py-six ^python@VERSION`" in made.notices[0]
    six["spack"] = "py-six ^python@3.12.1"
    made = rendered(workspace, {"python": [THREE, OTHER], "py-six": six})
    assert ("dependencies" in externals(made, "py-six")[0], made.notices) == (False, [])


def test_spack_needs_no_guess_of_its_own(workspace, real_spack):
    """Spack's own configuration lists the same Python again, as after `spack external find`."""
    theirs = {"python": {"externals": [{"spec": "python@3.11.2", "prefix": "/opt/again"}]}}
    (real_spack.config / "packages.yaml").write_text(json.dumps({"packages": theirs}))
    here = provided_here("gcc", "gmake")
    compiler = f"gcc@{here['gcc']['version']}"
    provided = here | {
        "python": THREE,
        "meson": {"version": "1.0.1", "prefix": "/usr"},
        "py-six": SIX | {"prefix": "/usr"},
        "py-markupsafe": {
            "version": "2.1.3",
            "prefix": "/usr",
            "spack": f"py-markupsafe %{compiler}",
        },
    }
    made = rendered(workspace, provided, compiler=compiler, spack={"version": real_spack.series})
    for path, content in made.files.items():
        workspace.write(f"out/{path}", content)
    folder = workspace.root / "out" / "spack"
    real_spack("-e", folder, "add", *(names := {"meson", "py-six", "py-markupsafe"}))
    assert "Python dependency" not in real_spack("-e", folder, "concretize")
    nodes = json.loads((folder / "spack.lock").read_text())["concrete_specs"]
    for node in nodes.values():
        if node["name"] in names and real_spack.series == "1":
            (python,) = (each for each in node["dependencies"] if each["name"] == "python")
            assert nodes[python["hash"]]["external"]["path"] == "/usr"
    assert names <= {node["name"] for node in nodes.values() if "external" in node}


def test_a_python_that_the_site_builds_takes_none_of_the_installed_ones_packages(workspace):
    workspace.recipe("python", "build: {system: autotools}")
    workspace.site("python", text=yaml.safe_dump({"provided": {"python": OTHER, "py-six": SIX}}))
    assert b"py-six" not in render(workspace.resolve(), ["spack"]).files["spack/spack.yaml"]
