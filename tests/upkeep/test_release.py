"""`stackgen release`."""

import json

import pytest

from stackgen import load

THREE = "versions: {1.0: , 2.0: , 3.0: }\n"
SITE = """\
# The centre's software.
format: 1
toolchains:
  gnu: {compiler: gcc@13.3.0, easybuild: {toolchain: foss/2024a}}   # the default
deploy:
  prefix: /apps/2024a/stack
  defaults: {core: 1.0}
builds:
  - core@1.0    # everything needs it
  - "app@1.0 ^core@1.0"
  - spec: ancient
    hidden: true

  # Tools
  - {spec: tool@1.0, toolchain: GCCcore/13.3.0}
"""
RELEASED = """\
# The centre's software.
format: 1
toolchains:
  gnu: {compiler: gcc@14.3.0, easybuild: {toolchain: foss/2025b}}   # the default
deploy:
  prefix: /apps/2025b/stack
  defaults: {core: 2.0}
builds:
  - core@2.0    # everything needs it
  - "app@3.0 ^core@2.0"
  # Could not move: ancient@1.0: GCC 14 rejects it (on gnu)
  # - spec: ancient
  #   hidden: true

  # Tools
  - {spec: tool@3.0, toolchain: GCCcore/14.3.0}
"""


@pytest.fixture
def centre(workspace):
    workspace.recipe("core", THREE + "conflicts: [{when: '@3: %gcc@14:', message: it miscompiles}]")
    workspace.recipe("app", THREE + "dependencies: [core]")
    workspace.recipe("ancient", "conflicts: [{when: '%gcc@14:', message: GCC 14 rejects it}]")
    workspace.recipe("tool", THREE)
    workspace.write("site/2024a.yaml", SITE)
    return workspace


def release(workspace, *arguments, new="2025b"):
    done = workspace.run("release", new, "--from", "2024a", "--format=json", *arguments)
    assert done.exit_code == 0, done.output
    assert "still to mend" not in done.stderr
    return {(row["kind"], row["name"]): row for row in json.loads(done.stdout)["results"]}


def test_it_keeps_the_layout_and_says_what_could_not_move(centre):
    rows = release(centre)
    assert (centre.root / "site/2025b.yaml").read_text() == RELEASED
    assert (centre.root / "site/2024a.yaml").read_text() == SITE
    assert {name: row["status"] for (kind, name), row in rows.items() if kind == "build"} == {
        "core": "held",
        "app": "moved",
        "ancient": "stuck",
        "tool": "moved",
    }
    assert "core@3.0: it miscompiles" in rows["build", "core"]["reason"]


def test_a_dry_run_writes_nothing_and_a_site_is_never_overwritten(centre):
    done = centre.run("release", "next", "--from", "2024a", "--dry-run")
    assert "toolchain gnu: foss/2024a -> foss/2026.1" in done.stdout
    assert not (centre.root / "site/next.yaml").exists()
    assert centre.run("release", "2024a", "--from", "2024a").exit_code == 2


def test_toolchains_and_compilers_can_be_named(centre):
    rows = release(centre, "--toolchain", "gnu=cpeGNU/25.03")
    assert rows["compiler", "gnu"]["status"] == "stuck"
    release(centre, "--toolchain=gnu=cpeGNU/25.03", "--compiler=gnu=gcc@13.4.0", new="cray")
    own = load(centre.root, "cray").site.for_toolchain("gnu")
    assert (str(own.compiler), own.easybuild.toolchain) == ("gcc@13.4.0", "cpeGNU/25.03")
    for option in ("--toolchain=gun=foss/2025b", "--toolchain=foss/2025b", "--compiler=gnu=gcc"):
        assert centre.run("release", "other", "--from", "2024a", option).exit_code == 2


def test_builds_of_an_extended_site_move_without_changing_it(centre):
    common = "builds: [tool@1.0, {spec: core@1.0, easybuild: {parameters: {a: true, b: 'true'}}}]"
    centre.write("common.yaml", common)
    centre.write("site/2024a.yaml", "format: 1\nextends: ../common.yaml\ncompiler: gcc@13.3.0")
    release(centre)
    tool, core = load(centre.root, "2025b").site.builds
    assert (str(tool.spec), core.easybuild.parameters) == ("tool@3.0", {"a": True, "b": "true"})
    assert (centre.root / "common.yaml").read_text() == common


def test_what_is_there_on_purpose_keeps_its_version(centre):
    builds = "[tool@1.0, tool@2.0, {spec: core@1.0, deprecated: Use 3.0}]"
    centre.write("site/2024a.yaml", f"format: 1\nbuilds: {builds}")
    release(centre)
    specs = [str(each.spec) for each in load(centre.root, "2025b").site.builds]
    assert specs == ["tool@1.0", "tool@3.0", "core@1.0"]


def test_a_build_that_one_toolchain_loses_stays_with_the_others(centre):
    text = "toolchains: {gnu: {compiler: gcc@13.3.0}, llvm: {compiler: llvm@18.1.8}}"
    centre.write("site/2024a.yaml", f"format: 1\n{text}\nbuilds: [ancient]")
    row = release(centre, "--compiler=gnu=gcc@14.3.0")["build", "ancient"]
    assert (row["status"], row["reason"].endswith("(on gnu)")) == ("partial", True)


def test_provided_easyconfigs_follow_and_pinned_builds_cannot(centre):
    pytest.importorskip("easybuild")
    text = """
format: 1
easybuild: {toolchain: GCC/13.3.0}
provided:
  CMake: {version: 3.29.3, easybuild: CMake/3.29.3, spack: cmake@3.29}
  own: {version: 1, easybuild: Own/1}
builds:
  - {spec: tool@1.0, easybuild: {dependencies: [zlib/1.3.1]}}
"""
    centre.write("site/2024a.yaml", text)
    rows = release(centre)
    [cmake] = load(centre.root, "2025b").site.provided["cmake"]
    assert f"cmake@{cmake.version}" == str(cmake.spack) == f"cmake@{cmake.easybuild.version}"
    assert rows["provided", "cmake"]["status"] == "moved"
    assert rows["provided", "own"]["status"] == rows["build", "tool"]["status"] == "stuck"
