"""Drafts from real releases, which a loopback server sends as GitHub would."""

import os
import re
from pathlib import Path

import pytest
import yaml

from stackgen import load
from tests.helpers.tools import provided_here

MIRROR = Path(os.environ.get("STACKGEN_MIRROR", ""))
DOCS = Path(__file__).parents[2] / "docs/guides/upkeep.md"
RELEASES = {
    "CLBlast": ("/CNugteren/CLBlast/archive/refs/tags/1.6.3.tar.gz", "c05668c7"),
    "rocPRIM": ("/ROCm/rocPRIM/archive/refs/tags/rocm-6.4.3.tar.gz", "b66feed3"),
    "hipCUB": ("/ROCm/hipCUB/archive/refs/tags/rocm-6.4.3.tar.gz", "1246f2d2"),
}


@pytest.fixture
def draft(workspace, server):
    def draft(name):
        path, checksum = RELEASES[name]
        archive = next(MIRROR.absolute().glob(f"_source-cache/archive/*/{checksum}*"), None)
        if not archive:
            pytest.skip("needs STACKGEN_MIRROR to be a folder with the default site's archives")
        done = workspace.run("new", server.serve(path, archive))
        assert done.exit_code == 0, done.output
        return load(workspace.root)[name.lower()].recipe

    return draft


@pytest.mark.parametrize(
    ("name", "licence", "tag", "needs"),
    [
        ("CLBlast", "Apache-2.0", "{version}", {"opencl"}),
        ("rocPRIM", "MIT", "rocm-{version}", {"hip", "rocm-cmake"}),
        ("hipCUB", "BSD-3-Clause", "rocm-{version}", {"hip", "rocm-cmake", "rocprim"}),
    ],
)
def test_the_drafts_lint(workspace, draft, name, licence, tag, needs):
    recipe = draft(name)
    done = workspace.run("lint", "--strict")
    assert done.exit_code == 0, done.output
    assert (recipe.name, recipe.license, str(recipe.source.tag)) == (name, licence, tag)
    [(version, release)] = recipe.versions.items()
    assert RELEASES[name][0].endswith(f"{version}.tar.gz")
    assert release.sha256.startswith(RELEASES[name][1]) and release.content
    [build] = workspace.resolve().builds_of(recipe.key)
    assert {link.name for link in build.links} - {"cmake"} == needs


@pytest.mark.long
@pytest.mark.longest
def test_clblasts_draft_builds_with_the_edit_in_the_docs(
    workspace, draft, real_easybuild, tmp_path
):
    if not Path("/usr/include/CL/opencl.h").exists():
        pytest.skip("needs OpenCL's headers and loader (opencl-headers, ocl-icd-opencl-dev)")
    provided = provided_here("cmake") | {"opencl": {"version": "3.0", "prefix": "/usr"}}
    # The site turns optimisation off, only so that the test is shorter.
    build = {"spec": "clblast", "options": {"CMAKE_CXX_FLAGS_RELEASE": "-O0"}}
    workspace.site(build, text=yaml.dump({"provided": provided}))
    draft("CLBlast")
    file = workspace.root / "recipes/clblast/recipe.yaml"
    [lines] = [
        each.splitlines(True) for each in re.findall(r"(?s)```diff\n(.*?)```", DOCS.read_text())
    ]
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    for command in ("mirror", "render"):
        done = workspace.run(command, "--out", tmp_path / command)
        assert done.exit_code == 0, done.output
    real_easybuild(f"--sourcepath={tmp_path / 'mirror'}", *(tmp_path / "render").rglob("*.eb"))
    prefix = real_easybuild.prefix / "software/CLBlast/1.6.3"
    assert b"CLBlastSgemm" in (prefix / "lib/libclblast.so").read_bytes()
    assert (prefix / "include/clblast.h").is_file()
