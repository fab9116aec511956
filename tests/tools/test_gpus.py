"""What `gpus` gives both tools: the toolkit, and the architectures in any spelling."""

import ast
import re
import shlex
from types import SimpleNamespace

import pytest

from stackgen import InputError, parse_recipe
from stackgen.render import render
from tests.helpers.docs import examples
from tests.helpers.projects import recipe_text

CUDA = "variants: {cuda: {default: true}}\ngpus: {cuda: {when: +cuda}}\n"


def site(gpus="sm_90a, sm_80", cuda="12.9.1"):
    return f"gpus: [{gpus}]\nprovided: {{cuda: {{version: {cuda}, easybuild: CUDA/{cuda}}}}}"


def text_of(workspace, ending):
    files = render(workspace.resolve()).files
    [content] = (text for path, text in files.items() if path.endswith(ending))
    return content.decode()


def easyconfig(workspace):
    parameters = {}
    exec(text_of(workspace, ".eb"), {"SYSTEM": "system"}, parameters)
    return parameters


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ("{cuda_arch}", "80;90a"),
        ("{cuda_arch|sm_*}", "sm_80 sm_90a"),
        ("{cuda_arch|*.*|,}", "8.0,9.0a"),
        (
            "-O2 {cuda_arch|-gencode arch=compute_*,code=sm_*}",
            "-O2 -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a",
        ),
    ],
)
def test_both_tools_get_the_same_spelling(workspace, typed, spelled):
    workspace.recipe(text=f'{CUDA}build: {{system: cmake, options: {{A: "{typed}"}}}}')
    workspace.site("prims", text=site())
    assert f"-DA={spelled}" in shlex.split(easyconfig(workspace)["configopts"])
    nodes = ast.walk(ast.parse(text_of(workspace, "package.py")))
    [call] = (code for x in nodes if (code := ast.unparse(x)).startswith("self.define('A'"))
    spec = SimpleNamespace(variants={"cuda_arch": SimpleNamespace(value=("80", "90a"))})
    package = SimpleNamespace(spec=spec, define=lambda _, value: value)
    assert eval(call, {"self": package, "re": re}) == spelled


def test_variables_and_steps_take_architectures(workspace):
    steps = """{before_build: 'echo "{cuda_arch|sm_*}" > list'}"""
    workspace.recipe(
        text=f'{CUDA}build: {{system: make, env: {{A: "{{cuda_arch}}"}}, steps: {steps}}}'
    )
    workspace.site("prims", text=site())
    commands = easyconfig(workspace)["prebuildopts"]
    assert "A='80;90a'" in commands and 'echo "sm_80 sm_90a"' in commands


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('build: {system: make, env: {A: "{cuda_arch}"}}', "add `cuda` under gpus"),
        (CUDA + 'build: {system: make, env: {A: "{cuda_arch|sm}"}}', r"with a \* in the pattern"),
        (CUDA + 'build: {system: make, env: {A: "{cuda_arch|$(*)}"}}', "no other signs"),
        ('gpus: {rocm: }\nbuild: {system: make, env: {A: "{amdgpu_target|*.*}"}}', "only NVIDIA"),
    ],
)
def test_a_list_that_cannot_be_spelled_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_recipe(recipe_text(text=text))


def test_a_build_with_no_architectures_has_no_list(workspace):
    workspace.recipe(text=CUDA + 'build: {system: make, env: {A: "{cuda_arch}"}}')
    with pytest.raises(InputError, match="same `when` as the recipe's gpus"):
        workspace.build("prims ~cuda", site())


def test_gpus_bring_the_toolkit_to_both_tools(workspace):
    workspace.recipe(text="gpus: {cuda: }")
    workspace.site("prims", text=site())
    assert easyconfig(workspace)["dependencies"] == [("CUDA", "12.9.1")]
    assert 'depends_on("cuda")' in text_of(workspace, "package.py")
    with pytest.raises(InputError, match=r"gpus: prims@1\.0: needs cuda"):
        workspace.build("prims", "gpus: [sm_90]")


@pytest.mark.parametrize("recipe", [CUDA, "dependencies: [cuda]"])
@pytest.mark.parametrize(("gpu", "cuda"), [("sm_70", "13.0.2"), ("sm_100", "12.6.0")])
def test_an_architecture_that_the_toolkit_cannot_compile_is_refused(workspace, recipe, gpu, cuda):
    workspace.recipe(text=recipe)
    workspace.site("prims", text=site(gpu, cuda))
    done = workspace.run("lint")
    assert done.exit_code == 2 and f"cuda@{cuda} cannot compile for {gpu}" in done.output


def test_a_series_of_toolkits_may_hold_a_release_that_fits(workspace):
    workspace.recipe(text=CUDA)
    assert workspace.build("prims", site("sm_100", "12")).variants["cuda_arch"] == ("100",)


@pytest.mark.parametrize(
    ("needs", "directive"),
    [
        ("core +cuda", 'depends_on(f"core cuda_arch={arch}", when=f"cuda_arch={arch}")'),
        ("core", 'requires(f"^core cuda_arch={arch}", when=f"cuda_arch={arch} ^core +cuda")'),
    ],
)
def test_a_package_hands_its_architectures_on(workspace, needs, directive):
    workspace.recipe("core", CUDA)
    workspace.recipe("app", f"{CUDA}dependencies: [{needs}]")
    workspace.site("app", text=site())
    assert directive in text_of(workspace, "app/package.py")


@pytest.mark.parametrize("needs", ["core", "{spec: core, type: build}"])
def test_spack_solves_a_dependency_for_its_dependents_architecture(workspace, real_spack, needs):
    workspace.recipe("core", f"{CUDA}build: copy")
    workspace.recipe("app", f"{CUDA}build: copy\ndependencies: [{needs}]")
    provided = "provided: {cuda: {version: 12.9.1, prefix: /usr}}"
    settings = f"spack: {{version: '{real_spack.series}'}}"
    workspace.site("app", text=f"gpus: [sm_90]\n{provided}\n{settings}")
    out = workspace.root.parent / "out"
    assert workspace.run("render", "--out", out).exit_code == 0
    solved = real_spack("-e", out / "spack", "spec", "app cuda_arch=80")
    assert re.search(r"\^core@.* cuda_arch:?=80\b", solved)
    real_spack("-e", out / "spack", "audit", "packages", "app")


def test_a_shipped_recipe_that_is_switched_off_is_not_rendered(workspace):
    workspace.recipe(text="variants: {rocm: }\ndependencies: [{spec: rocthrust, when: +rocm}]")
    workspace.site("prims")
    assert not [path for path in render(workspace.resolve()).files if "rocthrust" in path]


def test_kokkos_has_its_own_name_for_the_mi300a(workspace):
    provided = "{hip: {version: 6.4.3, prefix: /opt/rocm}, cmake: {}, rocthrust: {}}"
    build = workspace.build("kokkos +rocm +apu", f"gpus: [gfx942]\nprovided: {provided}")
    switches = [each.plain for each in build.steps.arguments if "_ARCH_" in each.plain]
    assert switches == ["-DKokkos_ARCH_AMD_GFX942_APU=ON"]


@pytest.mark.parametrize(("needs", "version"), [("cuda@:12", "12.9.1"), ("cuda@:12.6", "12.6.0")])
def test_a_contribution_has_one_cuda_that_the_recipe_allows(workspace, tmp_path, needs, version):
    workspace.recipe(text=f"{CUDA}dependencies: [{needs}]")
    workspace.site(
        "prims", text="compiler: gcc@14.3.0\n" + site(cuda="12.6.0" if "6" in needs else "12.8.0")
    )
    assert workspace.run("render", "--style=upstream", "--out", tmp_path / "out").exit_code == 0
    [file] = (tmp_path / "out").rglob("*.eb")
    assert file.name.endswith(f"-CUDA-{version}.eb")
    assert f"('CUDA', '{version}', '', SYSTEM)" in file.read_text()
    assert "versionsuffix = '-CUDA-%(cudaver)s'" in file.read_text()


def test_the_guides_recipe_resolves_on_foss(workspace):
    *_, recipe, text = examples("docs/guides/gpu-recipe.md", "yaml")
    workspace.write("recipes/eigensolver/recipe.yaml", recipe)
    workspace.write("site/default.yaml", text)
    parameters = easyconfig(workspace)
    assert parameters["dependencies"] == [("CUDA", "12.9.1", "", "system")]
    assert "-DGPU_TARGET=sm_80 sm_90" in shlex.split(parameters["configopts"])
