"""Versions, variants, architectures, conditions and names."""

import pytest

from stackgen import InputError

VERSIONS = """
source: {url: "https://example.org/{version}.tar.gz", git: https://example.org/p.git}
versions:
  main: {branch: main}
  5.0: {deprecated: true}
  4.1rc1:
  4.0.00:
  3.7.01:
  3.7:
"""
VARIANTS = """
variants:
  shared: {default: true}
  cuda:
  rdc: {when: +cuda}
  types: {values: [int, float, double], multi: true, default: [int, float]}
gpus:
  cuda:
    when: +cuda
    takes: one
    architectures: {sm_80: AMPERE80, sm_90a: HOPPER90, sm_100: {value: B100, when: "@2:"}}
dependencies:
  - {spec: cuda, when: +cuda}
conflicts:
  - {when: ~shared types=double, message: Doubles need a shared library}
build:
  system: cmake
  options:
    ARCH_{VALUE}: {chosen: cuda_arch}
"""
CUDA = "provided: {cuda: {version: 12.8, prefix: /opt/cuda}}\n"


def options(build):
    return [argument.plain for argument in build.steps.arguments if "LIBDIR" not in argument.plain]


@pytest.mark.parametrize(
    ("spec", "version"),
    [("", "4.0.00"), ("@3.7", "3.7"), ("@3", "3.7.01"), ("@main", "main"), ("@5.0", "5.0")],
)
def test_the_version_is_the_one_named_or_the_newest_release(workspace, spec, version):
    workspace.recipe(text=VERSIONS)
    build = workspace.build(f"prims{spec}")
    assert build.module == f"prims/{version}"
    assert build.steps.source.origin.url in (f"https://example.org/{version}.tar.gz", None)


def test_a_preferred_version_beats_a_newer_one(workspace):
    workspace.recipe(text=VERSIONS.replace("3.7.01:", "3.7.01: {preferred: yes}"))
    assert str(workspace.build("prims").version) == "3.7.01"


def test_a_version_that_is_not_there_lists_those_that_are(workspace):
    workspace.recipe(text=VERSIONS)
    with pytest.raises(InputError, match=r"(?s)default.yaml:2: .*4\.0\.00, 3\.7\.01"):
        workspace.build("prims@3.7.2")


@pytest.mark.parametrize(
    ("spec", "suffix"),
    [
        ("types=float,int +shared", ""),
        ("~shared", "-noshared"),
        ("types=double,int", "-types-int-double"),
        ("+cuda +rdc", "-rdc-CUDA-12.8"),
        ("+cuda cuda_arch=8.0", "-CUDA-12.8"),
        ("+cuda cuda_arch=9.0a", "-sm_90a-CUDA-12.8"),
    ],
)
def test_the_suffix_comes_from_what_differs_from_the_defaults(workspace, spec, suffix):
    workspace.recipe(text=VARIANTS)
    assert workspace.build(f"prims {spec}", CUDA + "gpus: [sm_80]").suffix == suffix


@pytest.mark.parametrize(
    ("spec", "gpus", "cause"),
    [
        ("+cdua", "", 'did you mean "cuda"'),
        ("+rdc", "", 'only when "\\+cuda"'),
        ("+types", "", "takes a value"),
        ("~shared types=int,double", "", "Doubles need a shared library"),
        ("+cuda", "gfx90a", "needs a cuda architecture"),
        ("+cuda", "sm_80, sm_90a", "cuda_arch=80, cuda_arch=90a"),
        ("+cuda", "sm_90", "cannot be built for sm_90"),
        ("+cuda", "sm_100", "cannot be built for sm_100"),
        ("^zlib@1", "", "does not depend on zlib"),
    ],
)
def test_a_build_that_cannot_be_is_refused(workspace, spec, gpus, cause):
    workspace.recipe(text=VARIANTS)
    with pytest.raises(InputError, match=cause):
        workspace.build(f"prims {spec}", f"{CUDA}gpus: [{gpus}]")


def test_an_architecture_reaches_the_build_by_the_recipes_name_for_it(workspace):
    workspace.recipe(text=VARIANTS)
    assert options(workspace.build("prims +cuda", CUDA + "gpus: [90a]")) == ["-DARCH_HOPPER90=ON"]


def test_a_feature_is_kept_in_a_list_and_refused_by_switches(workspace):
    text = "gpus: {rocm: }\nbuild:\n  system: cmake\n  options:\n    "
    site = "gpus: [gfx942, 'gfx90a:xnack+']\nprovided: {hip: {}}"
    workspace.recipe(text=text + "T: {variant: amdgpu_target}")
    assert options(workspace.build("prims", site)) == ["-DT=gfx90a:xnack+;gfx942"]
    workspace.recipe(text=text + "T_{VALUE}: {each: amdgpu_target}")
    with pytest.raises(InputError, match="cannot be built for gfx90a:xnack"):
        workspace.build("prims", site)


def test_two_builds_with_one_module_are_refused(workspace):
    workspace.recipe(text=VARIANTS)
    workspace.site("prims", {"spec": "prims ~shared", "suffix": ""})
    with pytest.raises(InputError, match=r"one module, prims/1\.0"):
        workspace.resolve()


SITE = "compiler: gcc@14.3.0\ntarget: zen3\nprovided: {zlib: {version: 1.3.1, prefix: /usr}}"


def conditional(workspace, condition, site):
    option = f"A: {{value: 1, when: '{condition}'}}"
    variants = VARIANTS.partition("gpus:")[0]
    text = f"{variants}dependencies: [zlib]\nbuild:\n  system: cmake\n  options: {{{option}}}"
    workspace.recipe(text=text)
    return bool(options(workspace.build("prims", site)))


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("types=int", "types=int,double"),
        ("~cuda", "~rdc"),
        ("%gcc@14", "%gcc@:13"),
        ("%gcc", "%clang"),
        ("target=x86_64_v3:", "target=x86_64_v3"),
        ("target=:zen4", "target=aarch64:"),
        ("^zlib@1.3", "^zlib@1.4:"),
        ("platform=linux", "^python"),
    ],
)
def test_conditions_have_spacks_meaning(workspace, true, false):
    assert conditional(workspace, true, SITE)
    assert not conditional(workspace, false, SITE)


@pytest.mark.parametrize("condition", ["%gcc", "target=zen3", "os=rhel9", "^zlib+pic"])
def test_a_condition_that_the_site_leaves_open_fails_unless_it_is_moot(workspace, condition):
    site = SITE.splitlines()[-1]
    with pytest.raises(InputError, match="cannot decide"):
        conditional(workspace, condition, site)
    assert not conditional(workspace, f"+cuda {condition}", site)


@pytest.mark.parametrize(("hip", "fitting"), [("6.2.4", "6.2.4"), ("6.0.3", "6.4.3")])
def test_a_conflict_names_the_release_that_fits(workspace, hip, fitting):
    workspace.recipe("app", "dependencies: [rocrand]")
    provided = {"cmake": "3.31.6", "rocm-cmake": hip, "hip": hip, "googletest": "1.17.0"}
    entries = ", ".join(f"{n}: {{version: {v}, prefix: /opt/{n}}}" for n, v in provided.items())
    site = f"gpus: [gfx90a]\nprovided: {{{entries}}}"
    with pytest.raises(InputError, match=f"rocrand@{fitting} fits"):
        workspace.build("app", site)
    workspace.site("app", f"rocrand@{fitting}", text=site)
    assert [str(each.version) for each in workspace.resolve().builds] == [fitting, "1.0"]


@pytest.mark.parametrize(
    ("spec", "gpus", "remedy"),
    [
        ("prims", "sm_75", "cuda_arch is the site's `gpus`, unless the build sets it"),
        ("prims", "sm_90", "set cuda_arch in the build; choose from: 70, 75, 80"),
        ("prims cuda_arch=90", "sm_80", "change the build's cuda_arch; choose from: 70, 75, 80"),
        ("prims", "sm_70", "take sm_70 out of `gpus`"),
        ("prims cuda_arch=70", "sm_80", "take 70 out of the build's cuda_arch"),
    ],
)
def test_a_refused_architecture_is_traced_to_where_it_is_set(workspace, spec, gpus, remedy):
    known = "gpus: {cuda: {architectures: [sm_70, sm_75, sm_80]}}"
    workspace.recipe("prims", f"{known}\nconflicts: [{{when: cuda_arch=75}}]")
    site = f"gpus: [{gpus}]\nprovided: {{cuda: {{version: 13.0.0, prefix: /opt/cuda}}}}"
    with pytest.raises(InputError, match=remedy):
        workspace.build(spec, site)
