"""Collection entries and adopted software in a site. These read EasyBuild's real collection."""

import json
import re

import pytest
import yaml

from stackgen import InputError, load
from tests.deploy.own_files import easyconfig

HDF5 = {"collection": "HDF5-1.14.6-gompi-2025b.eb"}
ON_FOSS = "easybuild: {toolchain: foss/2025b}"


def adopted(name, tool="easybuild", version="1.0", **keys):
    own = {"tool": tool, "name": name, "version": version, "prefix": f"/old/{tool}/{name}"}
    own |= {"hash": "a" * 32, "tree": "/old"} if tool == "spack" else {}
    return {"adopted": own | {"module": f"{name}/{version}"} | keys}


def modules(workspace, tool="easybuild", *names):
    stack = load(workspace.root, solves=False).resolve(names)
    return [build.module for build in stack.for_tool(tool)]


def own_easyconfig(workspace, name, **keys):
    file, text = easyconfig(name, **keys)
    workspace.write(f"own/{file}", text)
    return {"collection": file}


def complaint(workspace, *command):
    done = workspace.run(*(command or ["lint"]))
    assert done.exit_code
    return done.output


def test_a_plan_has_what_eb_would_build_and_each_after_its_needs(workspace, real_easybuild):
    workspace.site(HDF5)
    said = real_easybuild(HDF5["collection"], "--dry-run", "--robot", "--ignore-osdeps")
    theirs = re.findall(r"\(module:\s+(\S+)\)", said)
    builds = workspace.resolve().builds
    assert sorted(build.module for build in builds) == sorted(theirs)
    assert all(builds.index(each) < n for n, b in enumerate(builds) for each in b.dependencies)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("HDF5-1.14.9-gompi-2025b.eb", "HDF5-1.14.6-gompi-2025b.eb"),
        ("gromcas-2025.2-foss-2025a.eb", "GROMACS-2025.2-foss-2025a.eb"),
    ],
)
def test_a_name_that_the_collection_lacks_gets_the_nearest(workspace, typed, meant):
    workspace.site({"collection": typed})
    assert meant in (said := complaint(workspace))
    assert "default.yaml:2" in said


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"spec": "hdf5"}, "only one of spec, collection and adopted"),
        ({"options": {"A": "1"}}, "`options` cannot change a tool's own file"),
        ({"suffix": "-x"}, "`suffix` cannot change"),
        ({"easybuild": {"parameters": {"a": 1}}}, "`easybuild` cannot change"),
        ({"collection": "../../x.eb"}, "name an easyconfig"),
    ],
)
def test_a_key_that_it_cannot_take_is_refused(workspace, keys, message):
    workspace.site(HDF5 | keys)
    assert message in complaint(workspace)


def test_the_other_tool_skips_an_entry_and_that_is_no_fault(workspace, tmp_path):
    workspace.site({"collection": "zlib-1.3.1.eb"}, {"collection": "petsc +hypre"})
    done = workspace.run("deploy", "--dry-run", "--prefix", tmp_path / "tree", "--format=json")
    assert done.exit_code == 0
    assert [row["module"] for row in json.loads(done.stdout)["results"]] == ["zlib/1.3.1"]


def test_rendered_files_name_the_entries_and_copy_nothing(workspace, tmp_path):
    workspace.site(HDF5, {"collection": "petsc +hypre"}, text="target: x86_64_v3")
    assert workspace.run("render", "--out", tmp_path / "out").exit_code == 0
    [entry] = yaml.safe_load((tmp_path / "out/easybuild/easystack.yaml").read_text())["easyconfigs"]
    assert "-march=x86-64-v3" in entry[HDF5["collection"]]["options"]["optarch"]
    environment = yaml.safe_load((tmp_path / "out/spack/collection/spack.yaml").read_text())
    assert environment["spack"]["specs"] == ["petsc +hypre"]
    assert not list(tmp_path.glob("out/**/*.eb"))


@pytest.mark.parametrize(
    "command", [["list"], ["show", "hdf5"], ["show", HDF5["collection"]], ["sbom"]]
)
def test_commands_that_read_a_site_have_it(workspace, command):
    workspace.site(HDF5)
    done = workspace.run(*command)
    assert (done.exit_code, "1.14.6" in done.output) == (0, True)


def test_the_catalogue_has_a_page_for_each(workspace, tmp_path):
    workspace.site(HDF5, adopted("old", description="An <old> one"))
    assert workspace.run("catalog", "--out", tmp_path / "web").exit_code == 0
    assert "HDF5/1.14.6-gompi-2025b" in (tmp_path / "web/packages/hdf5/index.html").read_text()
    assert "An &lt;old&gt; one" in (tmp_path / "web/packages/old/index.html").read_text()


def test_a_recipe_on_a_toolchain_stands_on_the_entries_builds(workspace):
    workspace.recipe("app", "dependencies: [hdf5 +mpi, mpi]")
    workspace.site("app", HDF5, text=ON_FOSS)
    needed = modules(workspace, "easybuild", "app")
    assert {"HDF5/1.14.6-gompi-2025b", "GCCcore/14.3.0"} < set(needed)
    assert needed[-1] == "app/1.0-foss-2025b"


def test_the_sites_own_build_takes_the_place_of_the_collections(workspace):
    workspace.recipe("answer", "")
    own_easyconfig(workspace, "answer")
    entry = own_easyconfig(workspace, "teller", needs="answer")
    workspace.site(entry, "answer", text="easybuild: {robot_paths: own}")
    first, second = workspace.resolve("teller").builds
    assert (first.collected, second.dependencies) == (None, [first])


def test_easybuilds_filter_deps_holds(workspace, monkeypatch):
    workspace.site(
        own_easyconfig(workspace, "teller", needs="absent"), text="easybuild: {robot_paths: own}"
    )
    assert "needs absent/1.0, which nothing supplies" in complaint(workspace)
    monkeypatch.setenv("EASYBUILD_FILTER_DEPS", "zlib,absent")
    assert modules(workspace) == ["teller/1.0"]


def test_each_tool_links_to_what_it_has(workspace):
    workspace.recipe("app", "dependencies: [zlib]")
    workspace.site("app", adopted("zlib", version="1.2.13"))
    stack = workspace.resolve()
    assert [(b.name, bool(b.adopted)) for b in stack.for_tool("easybuild")] == [
        ("zlib", True),
        ("app", False),
    ]
    assert [(b.name, bool(b.adopted)) for b in stack.for_tool("spack")] == [
        ("zlib", False),
        ("app", False),
    ]


def test_adopted_software_on_another_toolchain_is_not_linked(workspace):
    workspace.recipe("app", "dependencies: [old]")
    workspace.site("app", adopted("old", toolchain="GCC/12.3.0", module="old/1.0-GCC-12.3.0"))
    with pytest.raises(
        InputError, match=r"old/1\.0-GCC-12\.3\.0, in another version, or for another"
    ):
        workspace.resolve()


def test_an_entry_that_is_adopted_already_is_not_built(workspace):
    entry = {"collection": "zlib-1.3.1.eb", "deprecated": "use the next"}
    workspace.site(entry, adopted("zlib", version="1.3.1"))
    [build] = workspace.resolve().builds
    assert (build.adopted.prefix, build.request.deprecated) == (
        "/old/easybuild/zlib",
        "use the next",
    )


def test_two_origins_of_one_module_are_refused(workspace):
    workspace.site("zlib@1.3.1", {"collection": "zlib-1.3.1.eb"})
    assert "have one module, zlib/1.3.1" in complaint(workspace)


def test_a_dry_run_plans_the_rest_and_fails(workspace, tmp_path):
    workspace.site({"collection": "zlib-1.3.1.eb"}, {"collection": "zlib-9.eb"})
    done = workspace.run("deploy", "--dry-run", "--prefix", tmp_path / "tree")
    assert (done.exit_code, "zlib/1.3.1" in done.stdout, "zlib-9.eb" in done.stderr) == (
        2,
        True,
        True,
    )
    assert workspace.run("deploy", "--prefix", tmp_path / "tree").exit_code == 2
    assert not (tmp_path / "tree").exists()


def test_a_recipe_links_to_nothing_that_its_target_cannot_run(workspace):
    workspace.recipe("app", "dependencies: [old]")
    for target, is_linked in (("zen4", True), ("x86_64_v3", False)):
        workspace.site("app", adopted("old", "spack", target="zen3"), text=f"target: {target}")
        assert (workspace.run("lint").exit_code == 0) == is_linked
