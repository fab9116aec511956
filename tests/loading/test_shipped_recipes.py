"""A recipe that stackgen ships changes nothing for a project that does not ask for it."""

import shutil

import pytest

from stackgen import load
from stackgen.errors import InputError
from stackgen.paths import shipped
from tests.helpers.projects import Workspace, run
from tests.importing.samples import easyconfig

CMAKE = "cmake: {version: 3.31, prefix: /usr}"
SITE = f"provided: {{{CMAKE}}}"
OLD_ZLIB = f"provided: {{{CMAKE}, zlib: {{version: 1.2.13, prefix: /usr}}}}"


@pytest.fixture(autouse=True)
def ships(tmp_path, monkeypatch):
    """stackgen as if it shipped `zlib`, `hdf5` which needs it, and nothing else."""
    ships = Workspace(tmp_path / "shipped")
    shutil.copytree(shipped() / "site", ships.root / "site")
    ships.recipe("zlib", "versions: {1.2: {}, 1.3.1: {}}")
    ships.recipe("HDF5", "dependencies: ['zlib@1.3:']")
    monkeypatch.setattr("stackgen.loading.project.shipped", lambda: ships.root)
    return ships


def modules(workspace):
    return [build.module for build in load(workspace.root).matrix().builds]


def test_it_is_built_where_nothing_else_supplies_it(workspace):
    workspace.recipe("app", "dependencies: [hdf5]")
    workspace.site("app", text=SITE)
    assert modules(workspace) == ["zlib/1.3.1", "HDF5/1.0", "app/1.0"]


@pytest.mark.parametrize(
    "dependency", ["{spec: hdf5, when: '@2:'}", "{spec: hdf5, type: test}"], ids=["off", "test"]
)
def test_one_that_is_not_built_leaves_spack_its_own_package(workspace, dependency):
    workspace.recipe("app", f"versions: {{1.0: {{}}, 2.0: {{}}}}\ndependencies: [{dependency}]")
    workspace.site("app@1.0", text=SITE)
    assert list(workspace.resolve().packages) == ["app"]


def test_it_does_not_stand_in_for_an_exact_easybuild_dependency(workspace):
    workspace.recipe("app", "dependencies: [zlib]")
    workspace.site({"spec": "app", "easybuild": {"dependencies": ["zlib/1.3.1"]}}, text=SITE)
    assert modules(workspace) == ["app/1.0"]
    assert list(workspace.resolve().packages) == ["app"]


@pytest.mark.parametrize("user", ["app", "hdf5"])
def test_a_build_that_provides_its_name_comes_first(workspace, user):
    workspace.recipe("zlib-ng", "provides: [zlib]")
    workspace.recipe("app", "dependencies: [zlib]")
    workspace.site("zlib-ng", user, text=SITE)
    assert workspace.resolve().builds_of(user)[0].link("zlib").build.name == "zlib-ng"


def test_a_build_stays_absent_from_a_partition_that_lacks_what_another_provides(workspace):
    workspace.recipe("app", "dependencies: [zlib]")
    zlib = "provided: {zlib: {version: 1.3, prefix: /a}}"
    partitions = f"partitions: {{a: {{target: zen2, {zlib}}}, b: {{target: zen3}}}}"
    workspace.site("app", text=f"{SITE}\n{partitions}")
    [absent] = load(workspace.root).matrix().absent
    assert absent.where == "on b"
    assert absent.reason == "app@1.0: needs zlib, which the site has only elsewhere"


def test_it_replaces_what_the_site_provides_only_when_asked(workspace):
    workspace.recipe("app", "dependencies: ['zlib@1.3:']")
    workspace.site("app", text=OLD_ZLIB)
    with pytest.raises(InputError, match="add zlib to the site's builds"):
        workspace.resolve()
    workspace.site("app", "zlib", text=OLD_ZLIB)
    assert modules(workspace) == ["zlib/1.3.1", "app/1.0"]
    workspace.site("hdf5", text=OLD_ZLIB)
    assert modules(workspace) == ["zlib/1.3.1", "HDF5/1.0"]


def test_its_versions_do_not_narrow_a_pin_of_what_the_site_provides(workspace):
    workspace.recipe("app", "dependencies: [zlib]")
    assert workspace.build("app ^zlib@1.2", OLD_ZLIB).link("zlib").provided.prefix == "/usr"


def test_it_does_not_take_the_place_of_a_deleted_recipe_in_an_output_folder(workspace):
    workspace.recipe("app")
    own, out = workspace.recipe("zlib"), workspace.root / "out"
    workspace.site("app", "zlib", text=SITE)
    assert workspace.run("render", "--out", out).exit_code == 0
    shutil.rmtree(own.parent)
    workspace.site("app", text=SITE)
    assert workspace.run("render", "app", "--out", out).exit_code == 0
    assert [file.parent.name for file in out.rglob("package.py")] == ["app"]


def test_init_does_not_list_it(tmp_path):
    assert run("init", tmp_path / "new").exit_code == 0
    assert load(tmp_path / "new").site.builds == ()


def imported(workspace, tmp_path, *options):
    """The project's recipes after it imports an easyconfig that needs zlib."""
    easyconfig(tmp_path, "", "zlib", "1.3.1", "eb/zlib-1.3.1.eb")
    file = easyconfig(tmp_path, "dependencies = [('zlib', '1.3.1')]", "App", "1", "eb/App-1.eb")
    done = run("import", file, "--out", workspace.root, *options)
    assert done.exit_code == 0, done.output
    return load(workspace.root).own


@pytest.mark.parametrize("options", [["--robot"], ["--robot", "--rebase"]], ids=" ".join)
@pytest.mark.parametrize(("builds", "own"), [((), ("app", "zlib")), (("hdf5",), ("app",))])
def test_the_robot_imports_it_unless_the_site_builds_it(workspace, tmp_path, options, builds, own):
    workspace.site(*builds, text=SITE)
    assert imported(workspace, tmp_path, *options) == own


def test_a_rebased_import_without_the_robot_stands_on_it(workspace, tmp_path):
    workspace.site(text=SITE)
    assert imported(workspace, tmp_path, "--rebase") == ("app",)
    assert modules(workspace) == ["zlib/1.3.1", "App/1"]
