"""Default providers, and one build for dependents that ask for different things."""

from dataclasses import replace

import pytest

from stackgen import InputError, load
from stackgen.deploy.init import Machine, site_text
from stackgen.resolve import resolve
from stackgen.resolve.matrix import resolve_matrix
from stackgen.tools.spack.render.environment import environment_settings, spack_spec

SHIPPED = {
    "openmpi": "versions: {4.1: , 5.0: }\nvariants: {cuda: }\nprovides: ['mpi@:3.1']",
    "mpich": "provides: [mpi]",
    "openblas": "provides: [blas, lapack]",
    "netlib-lapack": "provides: [blas, lapack]",
    "blis": "provides: [blas]",
    "fftw": """
        variants: {mpi: , precision: {values: [float, double], multi: true, default: double}}
        provides: [fftw-api]
    """,
    "hdf5": """
        versions: {1.14: , 2.0: }
        variants: {mpi: , hl: , cxx: , shared: {default: true}}
        dependencies: [{spec: mpi, when: +mpi}]
        conflicts: [{when: +mpi+cxx}]
    """,
    "petsc": "dependencies: [mpi, blas, lapack, hdf5+mpi]",
    "netcdf-c": "dependencies: ['hdf5@:1 +hl']",
    "gromacs": "dependencies: [fftw-api, {spec: fftw precision=float, when: ^fftw}]",
}


@pytest.fixture
def stack(workspace):
    """Resolves a site on small recipes that count as shipped."""
    for name, text in SHIPPED.items():
        workspace.recipe(name, text)

    def resolved(*builds, text="", names=None):
        workspace.site(*builds, text=text)
        return resolve(load(workspace.root).site, packages(workspace), names)

    return resolved


def packages(workspace):
    project = load(workspace.root)
    return {name: replace(project[name], is_fallback=name in SHIPPED) for name in project.own}


def modules(stack):
    return sorted(build.module for build in stack.builds)


def suppliers(stack, name):
    [build] = stack.builds_of(name)
    return {
        link.name: link.build.module if link.build else link.provided_as for link in build.links
    }


def test_what_nothing_supplies_comes_from_the_default_provider(stack):
    resolved = stack("petsc")
    assert modules(resolved) == ["hdf5/2.0-mpi", "openblas/1.0", "openmpi/5.0", "petsc/1.0"]
    assert "^openmpi@=5.0" in spack_spec(resolved.builds[-1], resolved)


@pytest.mark.parametrize(
    ("builds", "text", "mpi"),
    [
        (["petsc", "mpich"], "", "mpich/1.0"),
        (["petsc", "mpich"], "providers: {mpi: openmpi}", "mpich/1.0"),
        (["petsc", "mpich", "openmpi"], "", "openmpi/5.0"),
        (["petsc", "mpich", "openmpi"], "providers: {mpi: mpich}", "mpich/1.0"),
        (["petsc"], "providers: {mpi: mpich}", "mpich/1.0"),
        (["petsc"], "providers: {mpi: openmpi@4 +cuda}", "openmpi/4.1-cuda"),
        (["petsc ^mpich"], "", "mpich/1.0"),
        (["petsc"], "provided: {mpi: {version: 3.1, prefix: /usr}}", "mpi"),
        (["petsc"], "provided: {cray-mpich: {version: 8.1, module: cray-mpich}}", "cray-mpich"),
    ],
)
def test_the_site_chooses_another(stack, builds, text, mpi):
    resolved = stack(*builds, text=text)
    assert suppliers(resolved, "petsc")["mpi"] == suppliers(resolved, "hdf5")["mpi"] == mpi


def test_spack_is_told_of_a_provider_that_is_known_only_by_its_name(stack):
    resolved = stack("petsc", text="provided: {mpich: {version: 4.2, prefix: /usr}}")
    assert "^mpich@4.2" in spack_spec(resolved.builds[-1], resolved)


@pytest.mark.parametrize(
    ("builds", "text", "message"),
    [
        (["petsc", "blis"], "", "would be a second blas beside blis"),
        (["petsc"], "providers: {blas: netlib-lapack}", "second blas beside netlib-lapack"),
        (["petsc"], "providers: {mpi: mpihc}", '"mpihc", is neither a recipe nor provided'),
        (["petsc"], "providers: {mpi: blis}", "which blis@1.0 does not provide"),
        (["app"], "", "needs mpi@4:, which openmpi@5.0 does not provide"),
        (["petsc", {"spec": "mpich", "toolchain": "GCC/14.3.0"}], "", "mpich@1.0, .* does not fit"),
    ],
)
def test_a_provider_that_cannot_serve_is_refused(stack, workspace, builds, text, message):
    workspace.recipe("app", "dependencies: ['mpi@4:']")
    with pytest.raises(InputError, match=message):
        stack(*builds, text=text)


def test_a_provider_that_a_recipe_names_serves_the_whole_stack(stack, workspace):
    workspace.recipe("app", "dependencies: [netlib-lapack]")
    for names in (None, ["petsc"]):
        assert suppliers(stack("app", "petsc", names=names), "petsc")["blas"] == "netlib-lapack/1.0"


def test_dependents_share_one_build_whichever_of_them_is_asked_for(stack):
    for names in (None, ["petsc"], ["netcdf-c"], ["hdf5"]):
        [hdf5] = stack("petsc", "netcdf-c", names=names).builds_of("hdf5")
        assert hdf5.module == "hdf5/1.14-mpi-hl"


@pytest.mark.parametrize("asked", ["~mpi", "+cxx"])
def test_what_cannot_be_one_build_stays_two(stack, workspace, asked):
    workspace.recipe("app", f"dependencies: [hdf5 {asked}]")
    resolved = stack("app", "petsc", "netcdf-c")
    assert len(resolved.builds_of("hdf5")) == 2
    assert "-mpi" in suppliers(resolved, "petsc")["hdf5"]
    assert "-mpi" not in suppliers(resolved, "app")["hdf5"]


def test_a_dependent_that_names_no_value_keeps_the_default_ones(stack):
    [fftw] = stack("gromacs").builds_of("fftw")
    assert set(fftw.variants["precision"]) == {"float", "double"}


def test_a_listed_build_gains_what_it_leaves_open_and_keeps_its_name(stack, workspace):
    [hdf5] = stack("hdf5@1.14 +mpi", "netcdf-c").builds_of("hdf5")
    assert (hdf5.module, hdf5.variants["hl"]) == ("hdf5/1.14-mpi", True)
    workspace.recipe("app", "dependencies: [hdf5~shared]")
    for builds in (["hdf5@1.14 ~hl", "netcdf-c"], ["hdf5", "netcdf-c"], ["hdf5", "app"]):
        assert len(stack(*builds).builds_of("hdf5")) == 2


def test_a_projects_own_builds_are_merged_only_where_one_module_would_load_both(stack, workspace):
    workspace.recipe("core", "variants: {x: , y: }")
    workspace.recipe("a", "dependencies: [core+x]")
    workspace.recipe("b", "dependencies: [core+y]")
    workspace.recipe("app", "dependencies: [a, b]")
    assert modules(stack("a", "b")) == ["a/1.0", "b/1.0", "core/1.0-x", "core/1.0-y"]
    assert modules(stack("app", names=["a"])) == ["a/1.0", "core/1.0-x-y"]


@pytest.fixture
def found(stack, workspace):
    """What `init` writes for a machine with these libraries."""
    provided = {
        "mpich": {"version": "4.2", "prefix": "/usr", "provides": ["mpi"]},
        "fftw": {"version": "3.3", "prefix": "/usr", "provides": ["fftw-api"]},
        "hdf5": {"version": "1.10", "prefix": "/usr"},
    }
    text = site_text(Machine(provided=provided, target="x86_64"), packages(workspace), [])
    return text[text.index("\nprovided:") : text.index("\nbuilds:")]


def test_an_os_copy_serves_until_more_is_asked_of_it(stack, workspace, found):
    workspace.recipe("app", "dependencies: [hdf5, fftw-api, mpi]")
    assert modules(stack("app", text=found)) == ["app/1.0"]
    resolved = stack("app", "petsc", "gromacs", text=found, names=["app"])
    assert suppliers(resolved, "app") == {
        "hdf5": "hdf5/2.0-mpi",
        "fftw-api": resolved.builds_of("fftw")[0].module,
        "mpi": "mpich",
    }
    assert {"hdf5", "fftw"}.isdisjoint(environment_settings(resolved)["packages"])


def test_an_os_copy_gives_way_to_the_sites_own_provider(stack, found):
    for builds, more in ((["petsc", "openmpi"], ""), (["petsc"], "\nproviders: {mpi: openmpi}")):
        resolved = stack(*builds, text=found + more)
        assert suppliers(resolved, "petsc")["mpi"] == "openmpi/5.0"
        assert "mpi" not in environment_settings(resolved)["packages"]


def test_what_an_admin_provides_is_trusted(stack):
    resolved = stack("petsc", text="provided: {hdf5: {version: 1.14, module: hdf5-parallel}}")
    assert suppliers(resolved, "petsc")["hdf5"] == "hdf5"


def test_a_default_provider_adds_nothing_to_a_partition_that_lacks_the_sites_own(stack, workspace):
    workspace.recipe("app", "dependencies: [mpi]")
    cray = "{cray-mpich: {version: 8.1, prefix: /opt/cray, provides: [mpi]}}"
    partitions = f"{{login: {{target: x86_64}}, cpu: {{target: zen3, provided: {cray}}}}}"
    workspace.site("app", text=f"partitions: {partitions}")
    matrix = resolve_matrix(load(workspace.root).site, packages(workspace))
    assert {name: modules(each) for name, each in matrix.stacks.items()} == {
        "login": [],
        "cpu": ["app/1.0"],
    }
