"""Which options a project must know, where fuzz is allowed, and what a script is told."""

import re
import subprocess

import pytest

from stackgen.systems.unknown_options import CHECKED
from stackgen.tools.easybuild.render.files import easybuild_files
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from stackgen.tools.spack.render.package import spack_package_files

VARIANTS = """
variants:
  fast: {default: true}
  slow: {default: false}
  simd: {values: [none, avx], default: none}
  types: {values: [int, float], multi: true, default: int}
"""
PATCH = "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n"


def rendered(workspace, recipe, build="prims", site=""):
    """The easyconfig's parameters, and the package."""
    workspace.recipe("prims", recipe)
    workspace.site(build, text=site)
    stack = workspace.resolve()
    package = spack_package_files(stack.builds[-1].package, stack).files["package.py"].decode()
    return easyconfig_parameters(stack.builds[-1], stack.site), package


def needed(parameters):
    code = parameters.get("install_cmd") or parameters.get("preconfigopts", "")
    said = " ".join(re.findall(r"export needed_options=([^&\n]*)", code))
    return re.sub(r"\$\{needed_options:-\}|['\"]", " ", said).split()


@pytest.mark.parametrize("more", ["", ", passes: [{}]"])
@pytest.mark.parametrize(
    ("system", "options", "names"),
    [
        ("cmake", "A: {variant: fast}, B: {variant: slow}, C: ON, D: {follows: tests}", ["A"]),
        ("cmake", "'A:BOOL': {variant: fast, on: OFF, off: ON}", ["A"]),
        ("cmake", "A: {value: avx, when: +fast}, B: {value: OFF, when: +fast}", ["A"]),
        ("cmake", "A: [{value: OFF, when: ~fast}, ON], B: [{value: OFF, when: ~slow}, ON]", ["A"]),
        ("cmake", "A_ROOT: {value: '{prefix}', when: +fast}, CMAKE_A: {variant: fast}", []),
        ("cmake", "CMAKE_USE_A: {variant: fast}", ["CMAKE_USE_A"]),
        ("cmake", "CMAKE_ENABLE_EXPORTS: {variant: fast}, BUILD_SHARED_LIBS: {variant: fast}", []),
        ("cmake", "A: {variant: simd}, B: {variant: types}", ["B"]),
        ("cmake", "'A_{VALUE}': {each: types}, 'B_{VALUE}': {chosen: types}", ["A_INT", "B_.*"]),
        ("autotools", "with-a: '{prefix}', enable-b: OFF, with-c: no, CC: cc", ["--with-a"]),
        ("autotools", "enable-c++: {variant: fast}, b: {variant: slow}", ["--enable-c[+][+]"]),
    ],
)
def test_the_options_that_a_project_must_know(workspace, system, options, names, more):
    recipe = f"{VARIANTS}build: {{system: {system}, options: {{{options}}}{more}}}"
    assert needed(rendered(workspace, recipe)[0]) == names


def test_passes_arguments_and_a_sites_options_are_checked_too(workspace):
    recipe = f"""{VARIANTS}build:
  system: cmake
  arguments: {{configure: [{{value: -DA=1, when: +fast}}, -DB=1]}}
  passes: [{{options: {{C: ON}}, when: types=int}}, {{options: {{D: ON}}, when: +slow}}]
"""
    parameters, package = rendered(workspace, recipe, {"spec": "prims", "options": {"E": "ON"}})
    assert needed(parameters) == ["E", "A", "C"]
    assert re.findall(r"needed_options:-\} (\w)", package) == [*"EACD", *"EACD"]


def test_a_components_option_is_checked(workspace):
    part = "version: 1, url: 'https://example.org/a.zip', system: cmake"
    recipe = f"{VARIANTS}components: {{a: {{{part}, options: {{A: {{variant: fast}}}}}}}}"
    parameters, package = rendered(workspace, recipe)
    assert needed(parameters) == ["A"]
    assert package.count("&& checked cmake") == parameters["install_cmd"].count("&& checked") == 1


def test_a_configure_that_fails_still_fails_when_it_is_checked():
    script = f"{CHECKED.plain}\nchecked sh -c 'exit 7'"
    assert subprocess.run(["bash", "-c", script]).returncode == 7


def test_easybuild_checks_the_options_that_stackgen_did_not_write(workspace):
    recipe = "build: {system: autotools, options: {enable-a: OFF}}\n"
    assert rendered(workspace, recipe)[0]["unrecognized_configure_options"] == "ignore"
    recipe += "easybuild: {parameters: {configopts: --enable-b}}"
    assert "unrecognized_configure_options" not in rendered(workspace, recipe)[0]


@pytest.mark.parametrize(("version", "is_checked"), [("1", False), ("1.5", True), ("2", False)])
def test_only_the_listed_versions_are_tolerated(workspace, version, is_checked):
    workspace.write("recipes/prims/a.patch", PATCH)
    recipe = f"""{VARIANTS}versions: {{1: , 1.5: , 2: }}
patches: a.patch
build: {{system: cmake, options: {{A: {{variant: fast}}}}}}
tolerate: {{fuzz: [1, 2], unknown_options: [1, 2]}}
"""
    parameters, package = rendered(workspace, recipe, f"prims@={version}")
    assert bool(needed(parameters)) == ("--fuzz=0" in str(parameters["patches"])) == is_checked
    assert package.count('self.spec.satisfies("@=1.5")') == 2


def test_tolerating_changes_nothing_that_is_hashed(workspace):
    workspace.write("recipes/prims/a.patch", PATCH)
    steps = []
    for more in ("", "tolerate: {fuzz: 1.0, unknown_options: 1.0}"):
        workspace.recipe(
            "prims", f"patches: a.patch\nbuild: {{system: make, passes: [{{}}]}}\n{more}"
        )
        steps.append(workspace.build("prims").steps)
    assert steps[0] == steps[1]


def test_stated_patches_take_no_fuzz_and_copied_files_are_left_alone(workspace):
    stated = "[a.patch, {tuple: [b.patch, src]}, {tuple: [make.inc, src]}]"
    parameters, _ = rendered(workspace, f"easybuild: {{parameters: {{patches: {stated}}}}}")
    assert parameters["patches"] == [
        {"name": "a.patch", "opts": "--fuzz=0"},
        {"name": "b.patch", "sourcepath": "src", "opts": "--fuzz=0"},
        ("make.inc", "src"),
    ]


def test_unguarded_files_have_none_of_the_checks(workspace):
    workspace.write("recipes/prims/a.patch", PATCH)
    recipe = "patches: a.patch\nbuild: {system: autotools, options: {a: {variant: fast}}}"
    rendered(workspace, VARIANTS + recipe)
    stack = workspace.resolve()
    [build] = stack.builds
    files = easybuild_files(build, stack.site, guarded=False).files
    files |= spack_package_files(build.package, stack, guarded=False).files
    assert not re.search(rb"fuzz|needed|unrecognized", b"".join(files.values()))


@pytest.mark.parametrize(
    "keys",
    [
        "arguments: {install: ['prefix={prefix}', 'DESTDIR={prefix}']}",
        "steps: {install: 'make install prefix=\"{prefix}\" DESTDIR={prefix}'}",
        "passes: [{arguments: {install: 'prefix={prefix}'}}]",
    ],
)
def test_make_builds_with_the_prefix_that_it_installs_with(workspace, keys):
    parameters, _ = rendered(workspace, f"build: {{system: make, {keys}}}")
    words = parameters.get("buildopts") or re.search("make -j .*", parameters["install_cmd"])[0]
    assert "prefix=%(installdir)s" in words
    assert "DESTDIR" not in words


def test_a_script_gets_the_hints_of_the_tools_own_class(workspace):
    recipe = """
variants: {build_type: {values: [Release, Debug], default: Debug}}
dependencies: [python, boost, cuda]
build: {system: cmake, passes: [{}], options: {Python3_EXECUTABLE: own}}
"""
    site = """
gpus: [sm_90]
provided:
  python: {version: 3.12, easybuild: Python/3.12}
  boost: {version: 1.88, easybuild: Boost/1.88}
  cuda: {version: 12.8, easybuild: CUDA/12.8}
"""
    parameters, package = rendered(workspace, recipe, site=site)
    for word in (
        '-DPython_EXECUTABLE="$EBROOTPYTHON/bin/python"',
        "-DBoost_NO_SYSTEM_PATHS=ON",
        "-DCMAKE_CUDA_ARCHITECTURES=90",
        "-DCMAKE_BUILD_TYPE=Debug",
    ):
        assert word in parameters["install_cmd"]
    assert parameters["install_cmd"].count("-DPython3_EXECUTABLE") == 1
    assert "-DPython_EXECUTABLE={self.spec['python'].command.path}" in package
    assert '"-DCMAKE_BUILD_TYPE=" + self.spec.variants["build_type"].value' in package
    parameters, _ = rendered(workspace, recipe.replace("passes: [{}], ", ""), site=site)
    assert parameters["build_type"] == "Debug"
