"""GPU builds, from both collections to both tools."""

import json
import shlex

import pytest
import yaml

from stackgen.importing import import_paths
from stackgen.tools.easybuild.importing.lookup import public_files
from tests.helpers.projects import run
from tests.importing.samples import Imported, easyconfig, package, sha

SITE = """
gpus: [sm_80, sm_90, gfx90a]
provided:
  cmake: {version: 3.31.6, prefix: /usr}
  cuda: {version: 12.9.1, prefix: /opt/cuda}
  hip: {version: 5.7.1, prefix: /opt/rocm}
"""
HEAD = (
    "from spack_repo.builtin.build_systems.cuda import CudaPackage\n"
    "from spack_repo.builtin.build_systems.rocm import ROCmPackage"
)
WITH_CUDA = "versionsuffix = '-CUDA-%(cudaver)s'\ndependencies = [('CUDA', '12.6.0', '', SYSTEM)]\n"


def gpu_package(folder, body, name="prims", bases="CudaPackage, ROCmPackage"):
    path = package(folder, body, name, head=HEAD)
    path.write_text(path.read_text().replace("(CMakePackage)", f"(CMakePackage, {bases})"))
    return path


def rebased(workspace, *files):
    workspace.site(text=SITE)
    return Imported(workspace.root, *files, rebase=True)


def options(workspace, spec):
    build = workspace.build(spec, SITE)
    assert not build.skipped
    return [each.plain for each in build.steps.arguments]


@pytest.mark.parametrize(
    ("code", "option"),
    [
        ('self.define("A", archs)', "80;90"),
        ('self.define_from_variant("A", "cuda_arch")', "80;90"),
        ('"-DA=" + " ".join(f"sm_{each}" for each in archs)', "sm_80 sm_90"),
        ('"-DA=[%s]" % ",".join("%s-real" % each for each in archs)', "[80-real,90-real]"),
        ('self.define("A", self.compute_capabilities(archs))', "8.0;9.0"),
        (
            '"-DA=" + " ".join("-gencode arch=compute_{0},code=sm_{0}".format(a) for a in archs)',
            "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90",
        ),
    ],
)
def test_a_packages_spelling_of_architectures_reaches_easybuild(workspace, tmp_path, code, option):
    body = f"""
        def cmake_args(self):
            args = [self.define_from_variant("HIP", "rocm")]
            if self.spec.satisfies("+cuda"):
                archs = self.spec.variants["cuda_arch"].value
                if "none" not in archs and archs != "none":
                    args.append({code})
            return args
    """
    report = rebased(workspace, gpu_package(tmp_path, body)).report
    assert report.portable and not report.gpu_obstacles
    assert options(workspace, "prims +cuda")[:2] == ["-DHIP=OFF", f"-DA={option}"]
    assert options(workspace, "prims +rocm")[:1] == ["-DHIP=ON"]


def test_a_package_that_uses_only_the_first_architecture_takes_one(workspace, tmp_path):
    body = """
        def cmake_args(self):
            if "+cuda" in self.spec:
                return ["-DA=sm_" + self.spec.variants["cuda_arch"].value[0]]
            return []
    """
    assert rebased(workspace, gpu_package(tmp_path, body)).recipe.gpus["cuda"].takes == "one"
    assert "-DA=sm_90" in options(workspace, "prims +cuda cuda_arch=90")


@pytest.mark.parametrize("code", ['[f"-DA{x}=ON" for x in archs]', "[str(max(archs))]"])
def test_a_platform_that_only_spack_can_build_is_named(workspace, tmp_path, code):
    body = f"""
        def cmake_args(self):
            if "+cuda" in self.spec:
                archs = self.spec.variants["cuda_arch"].value
                return {code}
            return [self.define_from_variant("HIP", "rocm")]
    """
    report = rebased(workspace, gpu_package(tmp_path, body)).report
    assert report.portable and report.gpu_obstacles[0].reason.startswith("+cuda: ")
    assert "-DHIP=ON" in options(workspace, "prims +rocm")
    assert list(workspace.build("prims +cuda", SITE).skipped) == ["easybuild"]


def test_a_loop_over_architectures_keeps_the_variant_that_it_asks_for(workspace, tmp_path):
    loop = """
        for arch in CudaPackage.cuda_arch_values:
            depends_on(f"core +cuda cuda_arch={arch}", when=f"cuda_arch={arch}")
    """
    rebased(workspace, gpu_package(tmp_path, loop), gpu_package(tmp_path, "", "core"))
    [core] = workspace.build("prims +cuda", SITE).dependencies
    assert core.variants["cuda_arch"] == ("80", "90")


ROCM = f"""
    version("5.7.1", sha256="{sha("5")}")
    version("6.4.3", sha256="{sha("6")}")
    targets = ROCmPackage.amdgpu_targets
    variant("amdgpu_target", values=auto_or_any_combination_of(*ROCmPackage.amdgpu_targets))
    for release in ["1.0", "5.7.1", "6.4.3"]:
        depends_on(f"hip@{{release}}", when=f"@{{release}}")
        depends_on(f"comgr@{{release}}", when=f"@{{release}}")

    def setup_build_environment(self, env):
        env.set("CXX", self.spec["hip"].hipcc)

    def cmake_args(self):
        if "auto" not in self.spec.variants["amdgpu_target"]:
            return [self.define_from_variant("AMDGPU_TARGETS", "amdgpu_target")]
        return []
"""


def test_a_loop_of_versions_in_step_is_one_line(tmp_path):
    import_paths([package(tmp_path, ROCM, head=HEAD)], tmp_path / "out")
    text = (tmp_path / "out/recipes/prims/recipe.yaml").read_text()
    assert yaml.safe_load(text)["dependencies"] == ["hip@{version}", "comgr@{version}"]


def test_a_rebased_rocm_library_takes_the_sites_hip(workspace, tmp_path):
    [build] = rebased(workspace, package(tmp_path, ROCM, head=HEAD)).stack.builds
    assert str(build.version) == "5.7.1"
    assert options(workspace, "prims@6.4.3")[:2] == [
        "-DCMAKE_CXX_COMPILER={hip.prefix}/bin/hipcc",
        "-DAMDGPU_TARGETS=gfx90a",
    ]


def test_easybuilds_templates_become_the_sites_architectures(workspace, tmp_path):
    more = WITH_CUDA + "configopts = '-DA=\"%(cuda_sm_space_sep)s\"'\n"
    done = rebased(workspace, easyconfig(tmp_path, more + "cuda_compute_capabilities = ['5.0']"))
    assert done.report.portable
    assert "-DA=sm_80 sm_90" in shlex.split(_configopts(done.text(".eb")))
    assert "['8.0', '9.0']" in done.text(".eb") and "5.0" not in done.text(".eb")
    assert 'f"sm_{arch}" for arch in' in done.text("package.py")


def _configopts(text):
    parameters = {}
    exec(text, {"SYSTEM": "system"}, parameters)
    return parameters["configopts"]


def test_a_pinned_build_keeps_its_template_on_a_site_with_no_gpus(tmp_path):
    more = WITH_CUDA + "configopts = '-DA=\"%(cuda_sm_space_sep)s\"'"
    done = Imported(tmp_path / "out", easyconfig(tmp_path, more))
    assert done.report.lossless and "%(cuda_sm_space_sep)s" in done.text(".eb")
    assert list(done.stack.builds[0].skipped) == ["spack"]


def test_the_cpu_and_cuda_files_of_a_version_are_one_recipe_with_a_variant(workspace, tmp_path):
    cpu = easyconfig(tmp_path, "configopts = '-DMPI=ON'")
    gpu = easyconfig(tmp_path, WITH_CUDA + "configopts = '-DMPI=ON -DCUDA=ON'", file="gpu.eb")
    old = easyconfig(tmp_path, version="0.9")
    done = rebased(workspace, cpu, gpu, old)
    assert all(report.portable for report in done.reports)
    modules = {build.module for build in done.stack.builds}
    assert modules == {"Prims/0.9", "Prims/1.0", "Prims/1.0-CUDA-12.9.1"}
    recipe = workspace.root / "recipes/prims/recipe.yaml"
    recipe.write_text(recipe.read_text().replace("versions:\n", "versions:\n  2.0: {}\n", 1))
    assert {"-DCUDA=ON", "-DCMAKE_CUDA_ARCHITECTURES=80;90"} < {
        *options(workspace, "prims@2 +cuda")
    }
    assert "-DCUDA=ON" not in options(workspace, "prims@2")
    workspace.site("prims@0.9 +cuda", text=SITE)
    assert "No easyconfig says how to build this" in workspace.run("lint").output


def test_a_package_that_is_for_cuda_by_default_follows_an_amd_site(workspace, tmp_path):
    workspace.site(text=SITE.replace("sm_80, sm_90, ", ""))
    file = gpu_package(tmp_path, 'variant("cuda", default=True, description="CUDA")')
    [build] = Imported(workspace.root, file, rebase=True).stack.builds
    assert [str(each) for each in build.gpus] == ["gfx90a"]


def test_a_package_that_requires_cuda_is_not_judged_without_it(workspace, tmp_path):
    body = """
        variant("cuda", default=True)
        conflicts("~cuda")
        def cmake_args(self):
            return [self.define("A", ";".join(self.spec.variants["cuda_arch"].value))]
    """
    assert rebased(workspace, gpu_package(tmp_path, body, bases="CudaPackage")).report.portable
    assert "-DA=80;90" in options(workspace, "prims")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (
            """
            variant("fabrics", values=disjoint_sets(("auto",), ("verbs",)).with_default("verbs"))
            depends_on("rdma-core", when="fabrics=verbs")
            """,
            'it depends on the variant "fabrics", which a recipe cannot hold',
        ),
        (
            'variant("ecc", values=auto_or_any_combination_of(*ROCmPackage.amdgpu_targets))',
            'a recipe cannot list architectures in the variant "ecc"',
        ),
    ],
)
def test_a_variant_that_stays_in_python_is_given_as_the_reason(workspace, tmp_path, body, reason):
    [note] = rebased(workspace, gpu_package(tmp_path, body)).report.reasons
    assert reason in note.reason


def test_an_easyconfig_that_passes_no_architectures_on_is_not_warned_of(workspace, tmp_path):
    more = WITH_CUDA + "configopts = '--enable-cuda'\neasyblock = 'ConfigureMake'"
    Imported(workspace.root, easyconfig(tmp_path, more))
    done = workspace.run("lint", "--strict")
    assert done.exit_code == 0, done.output


def test_a_recipe_of_a_cuda_plugin_is_not_asked_for_a_variant(workspace, tmp_path):
    workspace.recipe("UCX-CUDA")
    more = WITH_CUDA + "dependencies += [('UCX-CUDA', '1.0', versionsuffix)]"
    names = [
        str(x.at()) for x in rebased(workspace, easyconfig(tmp_path, more)).recipe.dependencies
    ]
    assert "ucx-cuda" in names


def test_a_bundle_whose_components_all_differ_with_cuda_is_imported(workspace):
    files = [str(each) for each in public_files("LAPACK++")]
    done = run("import", *files, "--out", workspace.root, "--format=json")
    assert {row["status"] for row in json.loads(done.stdout)["results"]} == {"complete"}
