import pytest

from benchmarks.synthetic import write_project
from stackgen import InputError, load
from stackgen.render import render
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters

THREE = "versions: {1.2: , 1.2.1: , 2.0: }\n"


def modules(workspace):
    return [build.module for build in workspace.resolve().builds]


def test_a_dependency_takes_the_sites_build_if_it_fits(workspace):
    workspace.recipe("core", THREE + "variants: {fast: }")
    workspace.recipe("app", "dependencies: [core]")
    workspace.site("app")
    assert modules(workspace) == ["core/2.0", "app/1.0"]
    workspace.site("app", "core@1.2 +fast")
    assert modules(workspace) == ["core/1.2-fast", "app/1.0"]
    workspace.site("app ^core@1.2.1")
    assert modules(workspace) == ["core/1.2.1", "app/1.0"]


def test_in_step_means_exactly_that_version(workspace):
    workspace.recipe("core", THREE)
    workspace.recipe("app", THREE + "dependencies: ['core@{version}']")
    workspace.site("app@1.2")
    assert modules(workspace) == ["core/1.2", "app/1.2"]


def test_architectures_are_handed_down_through_a_package_without_any(workspace):
    workspace.recipe("core", "gpus: {rocm: }")
    workspace.recipe("middle", "dependencies: [core]")
    workspace.recipe("app", "gpus: {rocm: }\ndependencies: [middle]")
    workspace.site("app amdgpu_target=gfx942", text="gpus: [gfx90a]\nprovided: {hip: {}}")
    assert modules(workspace) == ["core/1.0-gfx942", "middle/1.0", "app/1.0-gfx942"]


def test_a_virtual_package_is_met_by_a_build_that_provides_it(workspace):
    workspace.recipe("fast", "variants: {netlib: }\nprovides: [{spec: sparse, when: +netlib}]")
    workspace.recipe("app", "dependencies: [sparse]")
    workspace.site("app", "fast +netlib")
    assert modules(workspace) == ["fast/1.0-netlib", "app/1.0"]
    workspace.site("app", "fast")
    with pytest.raises(InputError, match=r"app/recipe.yaml:\d+: .*neither a recipe nor provided"):
        workspace.resolve()


def test_clblast_asks_for_the_icd_only_where_pocl_provides_opencl(workspace):
    site = "provided: {{opencl: {{version: 3.0, prefix: /usr, spack: {}}}}}"
    for provider, names in (("ocl-icd@2", ["opencl"]), ("pocl@6+icd", ["opencl", "pocl"])):
        assert [
            link.name for link in workspace.build("clblast", site.format(provider)).links
        ] == names
    with pytest.raises(InputError, match=r"needs pocl \+icd"):
        workspace.build("clblast", site.format("pocl@6~icd"))


def test_a_provided_version_must_fit(workspace):
    workspace.recipe(text="dependencies: ['zlib@1.2:', 'zlib@:1.3']")
    site = "provided: {zlib: [{version: 1.4, module: z/1.4}, {version: 1.3.1, module: z/1.3}]}"
    assert workspace.build("prims", site).link("zlib").provided.module == "z/1.3"
    with pytest.raises(InputError, match=r"the site provides zlib@1\.4"):
        workspace.build("prims", "provided: {zlib: {version: 1.4, prefix: /usr}}")


def test_a_cycle_between_builds_is_named_but_one_between_recipes_is_fine(workspace):
    workspace.recipe("a", THREE + "dependencies: [{spec: b, when: '@2', type: build}]")
    workspace.recipe("b", "dependencies: [a@1]")
    workspace.site("a")
    assert modules(workspace) == ["a/1.2.1", "b/1.0", "a/2.0"]
    workspace.recipe("b", "dependencies: [a]")
    with pytest.raises(InputError, match=r"a@2\.0 -> b@1\.0 -> a@2\.0"):
        workspace.resolve()


def test_a_module_may_not_load_two_builds_of_one_package(workspace):
    workspace.recipe("core", THREE)
    workspace.recipe("old", "dependencies: [core@1]")
    workspace.recipe("app", "dependencies: [old, core@2]")
    with pytest.raises(InputError, match=r"both core/1\.2\.1 and core/2\.0"):
        workspace.build("app")


def test_each_kind_of_provided_software_becomes_its_kind_of_easybuild_dependency(workspace):
    workspace.recipe("core")
    workspace.recipe(text="dependencies: [core, zlib, hip, rocm-cmake, opencl]")
    workspace.site(
        "prims",
        {"spec": "core", "toolchain": "system"},
        text="""
        easybuild: {toolchain: GCC/14.3.0}
        dependencies: [{spec: binutils, type: build}]
        provided:
          cmake: {version: 3.31, prefix: /usr}
          opencl: {version: 3.0, prefix: /usr}
          binutils: {easybuild: binutils/2.44}
          zlib: {version: 1.3.1, easybuild: zlib/1.3.1}
          hip: {version: 6.0, module: rocm/6.0}
          rocm-cmake: {version: 6.0, module: rocm/6.0}
        """,
    )
    stack = workspace.resolve()
    parameters = easyconfig_parameters(stack.builds[-1], stack.site)
    assert parameters["builddependencies"] == [("binutils", "2.44")]
    assert repr(parameters["dependencies"]) == (
        "[('core', '1.0', '', SYSTEM), ('zlib', '1.3.1'), ('rocm/6.0', EXTERNAL_MODULE)]"
    )


def test_exact_dependencies_bypass_the_look_up(workspace):
    workspace.recipe(text="dependencies: [zlib]")
    pin = {"name": "zlib", "version": "1.2.11", "suffix": "-x", "toolchain": "GCCcore/8.3.0"}
    workspace.site({"spec": "prims", "easybuild": {"dependencies": [pin]}})
    stack = workspace.resolve()
    assert easyconfig_parameters(stack.builds[0], stack.site)["dependencies"] == [
        ("zlib", "1.2.11", "-x", ("GCCcore", "8.3.0"))
    ]


def test_a_chain_two_thousand_deep(tmp_path):
    write_project(tmp_path, 2000, chain=True)
    stack = load(tmp_path).resolve(["lib1999"])
    assert [build.name for build in stack.builds] == [f"lib{n}" for n in range(2000)]
    assert sum(path.endswith(".eb") for path in render(stack).files) == 2000


def pinned(spec, toolchain, *dependencies):
    return {"spec": spec, "toolchain": toolchain, "easybuild": {"dependencies": dependencies}}


def test_a_pin_that_is_one_of_the_sites_builds_is_linked_to_it(workspace):
    workspace.recipe("core", THREE)
    workspace.recipe("py-ply", "easybuild: {name: PLY}")
    workspace.recipe("app")
    workspace.site(
        pinned("app", "foss/2025b", "core/1.2", "PLY/1.0", "zlib/1.3.1"),
        pinned("core@1.2", "GCCcore/13.3.0"),
        pinned("core@2.0", "GCCcore/14.3.0"),
        pinned("core@1.2", "GCCcore/14.3.0"),
        pinned("py-ply", "gfbf/2025b"),
    )
    stack = workspace.resolve("app")
    assert [build.module for build in stack.builds] == [
        "core/1.2-GCCcore-14.3.0",
        "PLY/1.0-gfbf-2025b",
        "app/1.0-foss-2025b",
    ]
    assert easyconfig_parameters(stack.builds[-1], stack.site)["dependencies"] == [
        ("core", "1.2"),
        ("PLY", "1.0"),
        ("zlib", "1.3.1"),
    ]


@pytest.mark.parametrize(
    ("pin", "linked"),
    [
        ({}, []),
        ({"toolchain": "system"}, []),
        ({"toolchain": "system", "suffix": "-fast"}, ["core/1.0-fast"]),
    ],
)
def test_a_pin_must_have_the_builds_toolchain_and_suffix(workspace, pin, linked):
    workspace.recipe("core", "variants: {fast: }")
    workspace.recipe("app")
    app = pinned("app", "GCC/14.3.0", {"name": "core", "version": "1.0", **pin})
    workspace.site(app, "core +fast")
    assert [build.module for build in workspace.resolve("app").builds[:-1]] == linked


def test_one_message_lists_all_that_nothing_supplies(workspace):
    workspace.recipe("core", "dependencies: [zoo, xz]")
    workspace.recipe("app", "dependencies: [core, zoo, cor]")
    workspace.site("app")
    with pytest.raises(InputError) as caught:
        workspace.resolve()
    [problem] = caught.value.problems
    assert [line.strip() for line in problem.message.splitlines()[1:]] == [
        'cor (for app); did you mean "core"?',
        "xz (for core)",
        "zoo (for core, app)",
    ]


def test_spack_ignores_pins_though_they_lead_to_a_build_that_it_cannot_make(workspace, tmp_path):
    workspace.recipe("binutils", "build: native\neasybuild: {easyblock: Bundle}")
    workspace.recipe("core")
    workspace.recipe("app", "dependencies: [core]")
    binutils = {"spec": "binutils", "spack": {"skip": "It is EasyBuild's own."}}
    workspace.site("app", pinned("core", "system", "binutils/1.0"), binutils)
    core, app = workspace.resolve().for_tool("spack")
    assert (core.dependencies, app.dependencies) == ([], [core])
    plan = workspace.run("deploy", "--dry-run", "--tool=spack", "--prefix", tmp_path / "tree")
    assert (plan.exit_code, "app/1.0" in plan.stdout) == (0, True)
