"""Sites with partitions and toolchains."""

import json

import pytest
import yaml

from stackgen import InputError, load
from stackgen.model.machine import why_not_runnable
from stackgen.render import render
from stackgen.tools import backend
from stackgen.tools.spack.render.environment import spack_spec

PARTITIONS = """
partitions:
  login: {target: skylake}
  cpu: {target: zen3, slurm: {partition: standard}}
  gpu: {target: zen3, gpus: [gfx90a], slurm: {partition: standard-g}}
slurm: {account: support, partition: small}
"""
TOOLCHAINS = """
toolchains:
  gnu: {compiler: gcc@14.3.0, easybuild: {toolchain: foss/2025b}}
  llvm: {compiler: llvm@20.1.8, easybuild: {toolchain: lfoss/2025b}}
"""
TOOLKITS = """
provided: {cuda: {version: 13.0, prefix: /usr}, hip: {version: 6.4.3, prefix: /usr}}
"""
OF_THE_OS = """
toolchains:
  gnu: {compiler: gcc@12.2.0, provided: {gcc: {version: 12.2.0, prefix: /usr}}}
  llvm: {compiler: llvm@14.0.6, provided: {llvm: {version: 14.0.6, prefix: /opt/llvm}}}
"""


def matrix(workspace, *names, partitions=()):
    return load(workspace.root).matrix(names, partitions=partitions)


def modules(workspace):
    stacks = matrix(workspace).stacks
    return {name: [build.module for build in stack.builds] for name, stack in stacks.items()}


def rows(done):
    return json.loads(done.stdout)["results"]


def test_a_build_is_made_everywhere_unless_it_is_narrowed_or_common(workspace):
    for name in ("fftw", "thrust", "ninja"):
        workspace.recipe(name)
    workspace.site(
        "fftw",
        {"spec": "thrust", "partitions": ["gpu"], "toolchains": ["llvm"]},
        {"spec": "ninja", "partitions": "common"},
        text=PARTITIONS + TOOLCHAINS,
    )
    fftw = ["fftw/1.0-foss-2025b", "fftw/1.0-lfoss-2025b"]
    assert modules(workspace) == {
        "login": [*fftw, "ninja/1.0"],
        "cpu": [*fftw, "ninja/1.0"],
        "gpu": [*fftw, "thrust/1.0-lfoss-2025b", "ninja/1.0"],
    }
    stack = matrix(workspace).stacks["gpu"]
    assert [(b.partition, b.toolchain_name, b.target) for b in stack.builds[2:]] == [
        ("gpu", "llvm", "zen3"),
        ("common", "", "x86_64_v3"),
    ]
    assert (stack.site.slurm.partition, stack.site.slurm.account) == ("standard-g", "support")
    assert len(workspace.resolve().builds) == 4


def test_common_means_once_for_each_processor_family(workspace):
    workspace.recipe("ninja")
    text = "partitions: {a: {target: zen2}, b: {target: zen4}, grace: {target: neoverse_v2}}"
    workspace.site({"spec": "ninja", "partitions": "common"}, text=text)
    assert [b.target for b in matrix(workspace).builds] == ["zen2", "zen2", "neoverse_v2"]


def test_what_a_common_build_needs_is_common_too_whatever_is_asked_for(workspace):
    workspace.recipe("zlib")
    for name in ("tool", "app"):
        workspace.recipe(name, "dependencies: [zlib]")
    workspace.site("app", {"spec": "tool", "partitions": "common"}, text=PARTITIONS)
    zlib, app = matrix(workspace, "app").stacks["cpu"].builds
    assert (zlib.partition, app.partition) == ("common", "cpu")
    workspace.site("zlib", {"spec": "tool", "partitions": "common"}, text=PARTITIONS)
    with pytest.raises(InputError, match="make zlib common only") as caught:
        matrix(workspace)
    assert len(caught.value.problems) == 1


def test_a_toolchain_uses_a_build_on_its_subtoolchain(workspace):
    workspace.recipe("zlib")
    workspace.recipe("app", "dependencies: [zlib]")
    workspace.site("app", {"spec": "zlib", "toolchain": "GCCcore/14.3.0"}, text=TOOLCHAINS)
    assert modules(workspace)[""] == [
        "zlib/1.0-GCCcore-14.3.0",
        "app/1.0-foss-2025b",
        "app/1.0-lfoss-2025b",
    ]


def test_each_toolchain_keeps_its_compiler_in_spack_at_any_depth(workspace):
    workspace.recipe("low")
    workspace.recipe("middle", "dependencies: [low]")
    workspace.recipe("app", "dependencies: [middle]")
    workspace.site("app", text=OF_THE_OS)
    stack = workspace.resolve()
    gnu, llvm = stack.builds_of("app")
    assert (gnu.module, backend("spack").module(llvm)) == ("app/1.0-gnu", "app/1.0-llvm")
    compiler = "%[virtuals=c,cxx] llvm@14.0.6"
    assert spack_spec(llvm, stack) == " ^".join(
        f"{name}@=1.0 {compiler}" for name in ("app", "middle", "low")
    )
    packages = yaml.safe_load(render(stack).files["spack/spack.yaml"])["spack"]["packages"]
    [external] = packages["llvm"]["externals"]
    assert external["extra_attributes"]["compilers"]["cxx"] == "/opt/llvm/bin/clang++"


def test_a_compiler_in_a_spec_picks_its_toolchain(workspace):
    workspace.recipe("app")
    workspace.site("app %clang", text=OF_THE_OS)
    assert modules(workspace) == {"": ["app/1.0-llvm"]}


@pytest.mark.parametrize("place", ["", ", prefix: /opt/gcc", ", compilers: {c: /opt/gcc/bin/gcc}"])
def test_a_compiler_that_is_only_a_module_says_what_spack_lacks(workspace, place):
    workspace.recipe("app")
    text = f"compiler: gcc@13.2.0\nprovided: {{gcc: {{version: 13.2.0, module: gcc/13{place}}}}}"
    workspace.site("app", text=text)
    rendered = render(workspace.resolve(), ["spack"])
    assert ("from the module gcc/13 alone" in "".join(rendered.notices)) == (not place)
    assert (b"c: /opt/gcc/bin/gcc" in rendered.files["spack/spack.yaml"]) == bool(place)


@pytest.fixture
def needs_a_gpu(workspace):
    workspace.recipe("prim", "variants: {rocm: {default: true}}\ngpus: {rocm: {when: +rocm}}")


def test_a_build_that_cannot_exist_on_some_partitions_is_reported_once(workspace, needs_a_gpu):
    workspace.site("prim", text=PARTITIONS + TOOLCHAINS + TOOLKITS)
    [absent] = matrix(workspace).absent
    assert str(absent) == (
        "prim is not built on login, cpu with gnu, llvm: prim@1.0 needs a rocm architecture"
    )
    assert not matrix(workspace, partitions=["cpu"]).builds
    assert workspace.run("list").stderr.count("needs a rocm") == 1
    [warning] = [r for r in rows(workspace.run("lint", "--format=json")) if "not built" in str(r)]
    assert (warning["level"], warning["line"]) == ("warning", 2)


def test_it_is_an_error_where_the_entry_names_the_partition_or_exists_nowhere(
    workspace, needs_a_gpu
):
    workspace.site({"spec": "prim", "partitions": ["cpu", "gpu"]}, text=PARTITIONS)
    with pytest.raises(InputError, match=r"needs a rocm architecture \(on cpu\)"):
        matrix(workspace)
    workspace.site("prim", text="partitions: {a: {target: zen2}, b: {target: zen3}}")
    with pytest.raises(InputError, match="needs a rocm architecture\n") as caught:
        matrix(workspace)
    assert len(caught.value.problems) == 1


def test_a_broken_recipe_is_an_error_though_only_one_partition_needs_it(workspace):
    workspace.recipe("broken", "oops: 1")
    workspace.recipe("app", "dependencies: [{spec: broken, when: target=skylake}]")
    workspace.site("app", text=PARTITIONS)
    with pytest.raises(InputError, match="unknown key"):
        matrix(workspace)


def test_show_and_list_name_partitions_and_toolchains(workspace):
    workspace.recipe("app")
    workspace.site("app", text=PARTITIONS + TOOLCHAINS)
    shown = rows(workspace.run("show", "app", "--partition", "gpu", "--format=json"))
    assert [(r["partition"], r["toolchain"]) for r in shown] == [("gpu", "gnu"), ("gpu", "llvm")]
    assert "cpu, gpu" in workspace.run("show", "app").stdout
    assert "app/1.0-foss-2025b   login, cpu, gpu" in workspace.run("list").stdout
    done = workspace.run("list", "--partition", "gpus")
    assert (done.exit_code, 'did you mean "gpu"?' in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("build", "text", "message"),
    [
        ({"partitions": "gpus"}, PARTITIONS, r':2: .*no partition named "gpus"(?s:.*)"gpu"\?'),
        ({"partitions": ["common", "gpu"]}, PARTITIONS, "stands alone"),
        ({"partitions": []}, PARTITIONS, "the list is empty"),
        ({"toolchains": "gnu"}, "", "add it under the site's `toolchains`"),
        ({"toolchains": "gnu", "toolchain": "system"}, TOOLCHAINS, "only one of"),
        ({}, "partitions:\n  a: {target: zen3}\n  b: {target: zen3}", ":5: .*no node could tell"),
        ({}, "partitions: {common: }", "choose another name"),
        ({}, "partitions: {../up: }", "is not a name"),
        ({}, "partitions: {a: {taget: zen3}}", 'did you mean "target"'),
        ({}, "partitions: {a: {gpus: sm_990}}", "list it under `known_gpus`"),
        ({}, "container: {image: a}\npartitions: {a: {container: {setup: x}}}", "a ready image"),
        ({}, "modules: {layout: missing.py}", r":3: modules.layout: .*cannot be read"),
    ],
)
def test_bad_input(workspace, build, text, message):
    workspace.recipe("app")
    workspace.site({"spec": "app", **build}, text=text)
    with pytest.raises(InputError, match=message):
        matrix(workspace)


def test_a_machine_runs_a_target_though_harmless_flags_are_masked(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    cpuinfo = tmp_path / "cpuinfo"
    cpuinfo.write_text("flags\t: cx16 lahf_lm mmx pni popcnt sse sse2 sse4_1 sse4_2 ssse3\n")
    assert not why_not_runnable("x86_64_v2", cpuinfo)
    assert "avx2" in why_not_runnable("zen3", cpuinfo)
    assert "pku" not in why_not_runnable("zen3", cpuinfo)
    assert "aarch64" in why_not_runnable("neoverse_v2", cpuinfo)


@pytest.mark.parametrize(
    ("gpu", "variant", "in_spack"),
    [("sm_130", "cuda_arch", "130"), ("gfx11-generic", "amdgpu_target", "gfx11-generic")],
)
def test_a_site_can_vouch_for_a_new_gpu(workspace, gpu, variant, in_spack):
    build = {"system": "cmake", "options": {"A": {"variant": variant}}}
    workspace.recipe("app", f"gpus: {{cuda: , rocm: }}\nbuild: {json.dumps(build)}")
    workspace.site("app", text=f"known_gpus: [sm_130]\ngpus: [{gpu}]\n{TOOLKITS}")
    files = render(workspace.resolve()).files
    [easyconfig] = (content for path, content in files.items() if path.endswith(".eb"))
    assert f"-DA={in_spack}".encode() in easyconfig.replace(b"'", b"")
    assert f'"{in_spack}"'.encode() in files["spack/spack_repo/stackgen/packages/app/package.py"]


def test_clang_with_gfortran_leaves_fortran_and_the_target_to_gcc_in_spack(workspace):
    workspace.recipe("low")
    workspace.recipe("app", "languages: [c, fortran]\ndependencies: [low]")
    text = OF_THE_OS.replace("/opt/llvm", "/usr, compilers: {fortran: /usr/bin/gfortran}")
    workspace.site("app %llvm", text=f"{text}target: zen4")
    stack = workspace.resolve()
    assert spack_spec(stack.builds[-1], stack) == (
        "app@=1.0 target=zen3 %[virtuals=c] llvm@14.0.6 "
        "^low@=1.0 target=zen3 %[virtuals=c,cxx] llvm@14.0.6"
    )
    assert "the gfortran that it uses has no flags for zen4" in "".join(render(stack).notices)
