"""What the recipe language renders, refuses and runs, without a real build."""

import subprocess

import pytest
import yaml

from stackgen import InputError, parse_recipe
from stackgen.render import render
from tests.helpers.docs import examples
from tests.helpers.projects import recipe_text

REAL = "easybuild: {toolchain: GCC/14.3.0}"


def rendered(workspace, recipe, *builds, site=""):
    """The last easyconfig's parameters, and the package."""
    workspace.recipe("prims", recipe)
    workspace.site(*builds or ["prims"], text=site)
    files = render(workspace.resolve()).files
    *_, easyconfig = (text for path, text in files.items() if path.endswith(".eb"))
    [package] = (text for path, text in files.items() if path.endswith("package.py"))
    parameters = {}
    exec(easyconfig, {"SYSTEM": "system", "EXTERNAL_MODULE": "external"}, parameters)
    return parameters, package.decode()


def run(code, folder):
    code %= {"start_dir": folder, "installdir": folder / "prefix", "builddir": folder}
    return subprocess.run(["bash", "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize(
    "example", examples("docs/reference/steps.md", "yaml"), ids=lambda text: text[:12]
)
def test_the_guides_examples_are_recipes(example):
    text = example.replace("source: ", "# source: ")
    head = recipe_text().partition("source:")[0] if text != example else ""
    recipe = parse_recipe(head + text if head else recipe_text(text=text))
    assert recipe.components or recipe.tolerate.fuzz or not recipe.build.is_plain
    assert set(yaml.safe_load(text)) <= recipe.model_fields_set


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("build: {system: make, edits: {file: a, replace: '(', with: b}}", "regular expression"),
        ("build: {system: make, edits: {file: ../a, replace: a, with: b}}", "stays inside"),
        ("build: {system: make, flags: {mpi: true}}", "add mpi to dependencies"),
        ("build: {system: make, flags: {openmp: {variant: omp}}}", 'no variant named "omp"'),
        ("build: {system: make, steps: {build: '{mpicc} a.c'}}", '"mpi" in {mpicc}'),
        ("build: {system: make, arguments: {configure: a}}", "make has no configure command"),
        ("build: {system: cmake, autoreconf: true}", '"autoreconf" has no use with cmake'),
        ("build: {system: copy, test_suite: true}", "no usual test command"),
        ("build: {system: cmake, imports: prims}", "imports need a Python"),
        ("build: {system: python, backend: py-flit}", "not among the dependencies"),
        ("build: {system: make, passes: [{options: {A: {variant: a}}}]}", 'no variant named "a"'),
        ("smoke: {a: {cmake: a, ranks: 2}}", "ranks needs a command"),
        ("components: {a: {version: 1, url: 'https://example.org/a', system: native}}", "both"),
    ],
)
def test_what_cannot_be_honoured_is_refused(text, message):
    with pytest.raises(InputError) as error:
        parse_recipe(recipe_text(text=text))
    assert message in str(error.value)


def test_pic_is_a_toolchain_option_only_where_there_is_a_toolchain(workspace):
    recipe = "languages: c\nbuild: {system: make, flags: {pic: true}}"
    assert rendered(workspace, recipe, site=REAL)[0]["toolchainopts"] == {"pic": True}
    parameters, _ = rendered(workspace, recipe)
    assert "toolchainopts" not in parameters
    assert parameters["prebuildopts"] == 'export CFLAGS="${CFLAGS:--O2} -fPIC" && '


def test_stated_toolchain_options_become_flags_on_the_system_toolchain(workspace):
    recipe = "languages: c\nbuild: make\n"
    recipe += "easybuild: {defaults: false, parameters: {toolchainopts: {pic: true, rpath: false}}}"
    parameters, _ = rendered(workspace, recipe)
    assert parameters["toolchainopts"] == {"rpath": False}
    assert "-fPIC" in parameters["prebuildopts"]


def test_a_variable_and_a_stated_command_both_apply(workspace):
    recipe = "build: {system: make, env: {A: b}}\neasybuild: {parameters: {prebuildopts: 'x && '}}"
    assert rendered(workspace, recipe)[0]["prebuildopts"] == "export A=b && x && "


def test_an_edit_that_matches_nothing_fails(workspace, tmp_path):
    recipe = "build: {system: make, edits: {file: Makefile, replace: ^CC, with: x}}"
    (tmp_path / "Makefile").write_text(" CC = cc\n")
    done = run(rendered(workspace, recipe)[0]["prebuildopts"] + "echo built", tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "the edit '^CC' matches nothing in Makefile" in done.stderr


def test_an_edit_leaves_other_bytes_alone(workspace, tmp_path):
    recipe = "build: {system: make, edits: {file: Makefile, replace: ^a, with: b}}"
    (tmp_path / "Makefile").write_bytes(b"a\xe9\r\n\x0ca\na")
    assert not run(rendered(workspace, recipe)[0]["prebuildopts"] + ":", tmp_path).returncode
    assert (tmp_path / "Makefile").read_bytes() == b"b\xe9\r\n\x0ca\nb"


@pytest.mark.parametrize("step", ["false; true", "false\ntrue", "false && true", "exit 3 # why"])
@pytest.mark.parametrize("place", ["before_build", "build"])
def test_a_step_that_fails_stops_the_build(workspace, tmp_path, step, place):
    steps = {place: step, "after_build": "echo went on"}
    parameters, _ = rendered(workspace, yaml.dump({"build": {"system": "make", "steps": steps}}))
    done = run(parameters.get("install_cmd") or parameters["prebuildopts"] + "echo on", tmp_path)
    assert done.returncode
    assert not done.stdout


def test_tests_run_only_when_asked_for(workspace):
    recipe = "build: {system: autotools, test_suite: true}"
    parameters, package = rendered(workspace, recipe)
    assert "make check" not in str(parameters)
    assert "if self.run_tests:" in package
    parameters, package = rendered(workspace, recipe, site="deploy: {run_tests: true}")
    assert "make check" in parameters["preinstallopts"]
    assert "make check" in package
    assert "self.run_tests" not in package


def test_one_builds_option_stays_its_own_in_spack(workspace):
    recipe = "variants: {types: {values: [int, float], multi: true, default: int}}"
    first = {"spec": "prims types=int", "options": {"OWN": "1"}}
    _, package = rendered(workspace, recipe, first, "prims types=int,float")
    assert 'types=int") and not self.spec.satisfies("types=float"):' in package


def test_a_stated_prefix_is_the_one_value_of_its_placeholder(workspace):
    recipe = "dependencies: [cuda]\nbuild: {system: cmake, options: {A: '{cuda.prefix}'}}"
    site = "provided: {cuda: {version: 12, prefix: /opt/cuda, module: cuda, prefix_env: CUDA_HOME}}"
    assert "-DA=/opt/cuda " in rendered(workspace, recipe, site=site)[0]["configopts"]


def test_recipes_without_defaults_still_use_what_the_os_has(workspace):
    site = "provided: {python: {version: 3.11.2, prefix: /opt/py}}"
    sections = "easybuild: {defaults: false}\nspack: {defaults: false}\n"
    parameters, package = rendered(workspace, sections + "build: python", site=site)
    assert "/opt/py/bin/python3 -c" in parameters["install_cmd"]
    assert "class Prims(Package)" in package
    assert '"PYTHONPATH"' in package
    assert rendered(workspace, sections + "build: meson")[0]["easyblock"] == "ConfigureMake"


def test_spack_fetches_only_the_case_of_a_component_that_is_built(workspace):
    case = "version: {0}, url: 'https://example.org/a-{0}.zip', system: make".format
    recipe = (
        f"versions: {{1: , 2: }}\ncomponents: {{a: [{{when: '@2', {case(7)}}}, {{{case(6)}}}]}}"
    )
    _, package = rendered(workspace, recipe)
    assert 'when="@2"' in package
    assert 'when="@=1"' in package


def test_files_that_record_the_compiler_lose_spacks_wrapper(workspace):
    _, package = rendered(workspace, "build: {system: cmake, records_compiler: bin/launch}")
    assert 'filter_compiler_wrappers("launch", relative_root="bin"' in package


def test_files_that_record_the_compiler_lose_easybuilds_wrapper(workspace, tmp_path):
    recipe = "build: {system: cmake, records_compiler: [a.cmake, absent]}"
    easyconfig, _ = rendered(workspace, recipe)
    (file := tmp_path / "a.cmake").write_text('set(CXX "/t/eb-1/rpath_wrappers/gxx_wrapper/g++")')
    (command,) = easyconfig["postinstallcmds"]
    subprocess.run(["bash", "-ec", command % {"installdir": tmp_path}], check=True)
    assert file.read_text() == 'set(CXX "g++")'


def test_a_bundle_past_the_limit_is_refused(workspace):
    component = {"version": "1", "url": "https://example.org/a.zip", "system": "copy"}
    components = {f"part{number}": component for number in range(201)}
    with pytest.raises(InputError, match="limit of 200 components"):
        rendered(workspace, yaml.dump({"components": components}))


@pytest.mark.parametrize("more", ["", ", passes: [{}]"])
def test_an_option_follows_the_sites_tests(workspace, more):
    recipe = f"build: {{system: cmake, options: {{TESTS: {{follows: tests}}}}{more}}}"
    assert "-DTESTS=OFF" in str(rendered(workspace, recipe)[0])
    parameters, package = rendered(workspace, recipe, site="deploy: {run_tests: true}")
    assert "-DTESTS=ON" in str(parameters)
    assert '"-DTESTS=ON"' in package
    assert "self.run_tests" not in package
