"""What a toolchain provides, and the toolchains and compilers that a site builds."""

from dataclasses import replace

import pytest

from stackgen import InputError, load
from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.render import render
from stackgen.resolve import resolve
from stackgen.tools import backend
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from stackgen.tools.spack.render.environment import environment_settings, spack_spec

FOSS = "easybuild: {toolchain: foss/2025b}\n"
OWN = "compiler: gcc@14.3.0\nprovided: {gcc: {version: 12.2.0, prefix: /usr}}\n"
SHIPPED = {
    "zlib": "versions: {1.3.1: , 1.3.2: }",
    "openmpi": """
        easybuild: {name: OpenMPI}
        versions: {5.0.8: , 5.0.9: }
        dependencies: [zlib]
        provides: [mpi]
    """,
    "openblas": "easybuild: {name: OpenBLAS}\nprovides: [blas, lapack]",
    "netlib-scalapack": """
        easybuild: {name: ScaLAPACK}
        versions: {2.2.2: }
        dependencies: [mpi, blas]
        provides: [scalapack]
    """,
}
APP = """
    dependencies: [mpi, blas, lapack, scalapack, fftw-api, zlib]
    build: {system: cmake, options: {BLAS: "{blas.libs}", MPI: "{mpi.prefix}"}}
"""


@pytest.fixture
def stack(workspace):
    for name, text in {**SHIPPED, "app": APP}.items():
        workspace.recipe(name, text)
    workspace.recipe("gcc", "easybuild: {name: GCCcore}\nversions: {14.3.0: , 15.2.0: }")
    workspace.recipe("lib")

    def resolved(*builds, text="", names=None):
        workspace.site(*builds, text=text)
        project = load(workspace.root)
        packages = {n: replace(project[n], is_fallback=n in SHIPPED) for n in project.own}
        return resolve(project.site, packages, names)

    return resolved


def modules(stack, tool="easybuild"):
    return [backend(tool).module(build) for build in stack.for_tool(tool)]


def last_easyconfig(stack):
    return easyconfig_parameters(stack.for_tool("easybuild")[-1], stack.site)


def test_foss_provides_the_numerical_libraries_by_itself(stack):
    resolved = stack("app", text=FOSS)
    assert modules(resolved) == ["app/1.0-foss-2025b"]
    parameters = last_easyconfig(resolved)
    assert "dependencies" not in parameters
    assert "LIBBLAS" in str(parameters["configopts"])
    assert "$EBROOTOPENMPI" in str(parameters["configopts"])
    assert spack_spec(resolved.builds[0], resolved).split(" ^")[1:] == [
        *("openmpi", "openblas", "netlib-scalapack", "fftw")
    ]


def test_spack_takes_intels_libraries_on_an_intel_site(stack):
    resolved = stack("app", text="easybuild: {toolchain: intel/2025b}")
    assert spack_spec(resolved.builds[0], resolved).split(" ^")[1:] == [
        *("intel-oneapi-mpi", "intel-oneapi-mkl +cluster")
    ]


def test_what_a_toolchain_lacks_comes_from_the_default_provider(stack, workspace):
    workspace.recipe("app", "dependencies: [mpi, blas]")
    for toolchain, built in (("gompi/2099a", "OpenBLAS/1.0"), ("gfbf/2025b", "OpenMPI/5.0.9")):
        label = toolchain.replace("/", "-")
        resolved = stack("app", text=f"easybuild: {{toolchain: {toolchain}}}")
        assert modules(resolved) == [f"{built}-{label}", f"app/1.0-{label}"]


def test_the_toolchain_comes_after_what_an_admin_provides_and_before_what_init_found(stack):
    entry = (
        FOSS + "provided: {mpich: {version: 4.2, prefix: /usr, provides: [mpi], replaceable: %s}}"
    )
    assert stack("app", text=entry % "false").builds[0].link("mpi").provided_as == "mpich"
    resolved = stack("app", text=entry % "true")
    assert resolved.builds[0].link("mpi").provided_as == "openmpi"
    assert "mpi" not in environment_settings(resolved)["packages"]


def test_a_version_that_the_toolchain_does_not_load_is_refused(stack, workspace):
    workspace.recipe("app", "dependencies: ['zlib@1.3.2:']")
    with pytest.raises(InputError, match=r"the toolchain foss/2025b loads zlib@1\.3\.1"):
        stack("app", text=FOSS)


def test_a_listed_library_takes_its_place_in_the_toolchain(stack):
    resolved = stack("lib", "netlib-scalapack", "openmpi", "zlib", text=FOSS, names=["lib"])
    assert modules(resolved) == [
        "zlib/1.3.1-GCCcore-14.3.0",
        "OpenMPI/5.0.8-GCC-14.3.0",
        "ScaLAPACK/2.2.2-gompi-2025b-fb",
        "lib/1.0-foss-2025b",
    ]
    assert "dependencies" not in last_easyconfig(resolved)
    [scalapack] = resolved.builds_of("netlib-scalapack")
    needed = easyconfig_parameters(scalapack, resolved.site)["dependencies"]
    assert [each[:2] for each in needed] == [("OpenMPI", "5.0.8"), ("FlexiBLAS", "3.4.5")]


def test_another_version_stands_beside_the_toolchains(stack):
    resolved = stack("openmpi@5.0.9", "app", text=FOSS)
    assert modules(resolved) == ["OpenMPI/5.0.9-GCC-14.3.0", "app/1.0-foss-2025b"]
    assert resolved.builds[-1].dependencies == []


@pytest.mark.parametrize("entry", ["gcc@14.3.0", {"spec": "gcc@14.3.0", "toolchain": "system"}])
def test_the_sites_subtoolchain_is_a_dependency_for_easybuild(stack, entry):
    resolved = stack("lib", entry, text=FOSS, names=["lib"])
    assert modules(resolved) == ["GCCcore/14.3.0", "lib/1.0-foss-2025b"]
    assert "dependencies" not in last_easyconfig(resolved)
    assert resolved.for_tool("spack")[-1].dependencies == []


@pytest.mark.parametrize("tool", ["easybuild", "spack"])
@pytest.mark.parametrize("text", [OWN, OWN + FOSS])
def test_a_change_to_the_compiler_changes_what_stands_on_it(stack, tool, text):
    def identity(**more):
        resolved = stack("lib", {"spec": "gcc@14.3.0", **more}, text=text)
        own = backend(tool).identity()(
            resolved, BuildPlatform("debian", True, "zen3"), BuilderSettings()
        )
        return own.hash(own.builds[-1])

    assert identity() == identity() != identity(options={"FAST": "ON"})


def test_a_compiler_is_built_once_and_with_what_the_site_provides(stack, workspace):
    workspace.recipe("gcc", "versions: {14.3.0: }\ndependencies: [{spec: lib, type: build}]")
    text = """
        toolchains: {new: {compiler: gcc@14.3.0}, old: {compiler: gcc@12.2.0}}
        provided: {gcc: {version: 12.2.0, prefix: /usr}}
    """
    resolved = stack("gcc", "lib", text=text)
    assert {each.module: str(each.compiler) for each in resolved.builds} == {
        "lib/1.0-bootstrap": "gcc@12.2.0",
        "gcc/14.3.0": "gcc@12.2.0",
        "lib/1.0-new": "gcc@14.3.0",
        "lib/1.0-old": "gcc@12.2.0",
    }
    needs = {
        each.module: easyconfig_parameters(each, resolved.site).get("dependencies")
        for each in resolved.builds
    }
    assert (needs["lib/1.0-new"], needs["lib/1.0-old"]) == ([("gcc", "14.3.0")], None)


def test_a_compiler_that_is_provided_stays_the_provided_one(stack):
    text = "compiler: gcc@14.3.0\nprovided: {gcc: {version: 14.3.0, prefix: /opt/gcc}}"
    assert modules(stack("lib", "gcc@14.3.0", text=text, names=["lib"])) == ["lib/1.0"]


@pytest.mark.parametrize(
    ("builds", "text", "message"),
    [
        (["lib", "gcc@14.3.0 +nothing"], FOSS, 'no variant named "nothing"'),
        ([{"spec": "lib", "partitions": "common"}, "gcc@14.3.0"], FOSS, "builds only elsewhere"),
        ([{"spec": "lib", "partitions": "common"}, "gcc@14.3.0"], OWN, "builds only elsewhere"),
        (["lib", "app"], "compiler: lib@1.0", "does not know the programs of the compiler lib"),
    ],
)
def test_nothing_else_takes_the_place_of_the_sites_own(stack, builds, text, message):
    partitions = "\npartitions: {a: {target: zen2}, b: {target: zen3}}"
    with pytest.raises(InputError, match=message):
        stack(*builds, text=text + partitions, names=["lib"])


def test_spack_gets_an_environment_for_the_compiler_and_its_old_release_a_refusal(stack):
    files = render(stack("lib", "gcc@14.3.0", text=OWN)).files
    first, whole = (files[f"spack/{x}spack.yaml"].decode() for x in ("compilers/", ""))
    assert '"gcc@=14.3.0 %gcc@12.2.0"' in first
    assert ("lib@" in first, '"lib@=1.0 %gcc@14.3.0"' in whole) == (False, True)
    assert "prefix: /usr" in whole
    old = stack("lib", "gcc@14.3.0", text=OWN + "spack: {version: 0.23}")
    [problem] = backend("spack").builder().refusals(old, "site.yaml")
    assert "Spack 0.23 cannot compile with gcc@14.3.0" in problem.message
