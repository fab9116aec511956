"""What an installation could not honour is refused by name, with its file and line."""

import pytest

from stackgen.install import make_installer, open_runtime, run_stack
from stackgen.loading import locate
from stackgen.store import Store
from stackgen.tools.refusals import refusals
from tests.helpers.tools import LMOD


def refused(lab):
    return [
        str(each) for each in locate(refusals(lab.resolve(), str(lab.root / "site/default.yaml")))
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("modaltsoftname", "other"), ("versionprefix", "v"), ("umask", "'027'")),
        *(("modulealias", "x"), ("stop", "build"), ("module_only", "true"), ("skip", "true")),
        *(("keeppreviousinstall", "true"), ("moddependpaths", "[/x]"), ("skipsteps", "[module]")),
        *(("license_server", "licences.example.org"), ("modluafooter", "x")),
    ],
)
def test_an_easybuild_parameter(lab, name, value):
    section = f"{{parameters: {{{name}: {value}}}}}"
    lab.library("small", text=f"easybuild: {section}")
    lab.site("small")
    (problem,) = refused(lab)
    assert f"recipe.yaml:12: easybuild.parameters.{name}: small@1.0: {name} " in problem

    lab.library("small")
    lab.write("site/default.yaml", f"format: 1\nbuilds:\n- {{spec: small, easybuild: {section}}}")
    (problem,) = refused(lab)
    assert f"default.yaml:3: builds[0].easybuild.parameters.{name}" in problem


def test_what_works_is_not_refused(lab):
    parameters = "group: a, accept_eula: true, moduleforceunload: true, license_server: b, skip: no"
    lab.library("small", text=f"easybuild: {{parameters: {{{parameters}}}}}")
    lab.site("small", text="deploy: {network: small, easybuild_options: [--accept-eula-for=CUDA]}")
    assert refused(lab) == []


@pytest.mark.parametrize(
    ("recipe", "site", "words"),
    [
        ("", "deploy: {easybuild_options: [--umask=077]}", "--umask is set by `deploy.umask`"),
        ("", "deploy: {easybuild_options: [--try-toolchain=GCC]}", "--try-toolchain would keep"),
        ("", "deploy: {spack_options: [--overwrite]}", "--overwrite would change"),
        ("easybuild: {easyblock: ModuleRC}", "", "the easyblock ModuleRC"),
        ("spack: {name: cmake}", "", "Spack would need cmake to build cmake"),
        ("spack: {attributes: {license_files: [a.lic]}}", "", "license_files has Spack open"),
    ],
)
def test_options_easyblocks_and_attributes(lab, recipe, site, words):
    lab.library("small", text=recipe)
    lab.site("small", text=site)
    (problem,) = refused(lab)
    assert words in problem


@pytest.mark.long
@pytest.mark.skipif(not LMOD.exists(), reason="Lmod is not installed")
def test_a_group_in_easybuilds_configuration_is_not_dropped(lab, tmp_path, monkeypatch):
    lab.library("small")
    lab.site("small")
    monkeypatch.setenv("EASYBUILD_GROUP", "licensed")
    done = lab.run("deploy", "--prefix", tmp_path / "tree")
    assert (done.exit_code, "`group = licensed`" in done.stderr) == (2, True)


@pytest.mark.long
@pytest.mark.skipif(not LMOD.exists(), reason="Lmod is not installed")
def test_an_easybuild_that_is_too_old_for_amd_gpus(lab, tmp_path, monkeypatch):
    lab.library("small", text="easybuild: {parameters: {amdgcn_capabilities: [gfx90a]}}")
    lab.site("small")
    old = lab.write("bin/eb", "#!/bin/sh\necho 'This is EasyBuild 5.1.1 (framework: 5.1.1)'\n")
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(old.parent), prepend=":")
    installer = make_installer("easybuild", lab.resolve(), open_runtime("host"), Store(tmp_path))
    (result,) = run_stack([installer])
    assert (result.exit_code, "upgrade it to 5.1.2" in result.error) == (3, True)
