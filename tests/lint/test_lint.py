import json
import sys

import pytest

from tests.helpers.tools import provided_here, run_offline

A, B = "a" * 64, "b" * 64


def pinned(url, sha256):
    return f"versions:\n  1.0: {{url: '{url}', sha256: {sha256}}}\n"


def findings(workspace, *arguments):
    done = workspace.run("lint", "--format", "json", *arguments)
    return done.exit_code, json.loads(done.stdout)["results"]


@pytest.mark.parametrize(
    ("url", "sha256", "code"), [("one", A, 0), ("two", B, 0), ("two", A, 1), ("one", B, 1)]
)
def test_urls_and_checksums_must_pair_up(workspace, url, sha256, code):
    workspace.recipe("a", pinned("https://example.org/one.tar.gz", A))
    workspace.recipe("b", pinned(f"https://example.org/{url}.tar.gz", sha256))
    done = workspace.run("lint")
    assert done.exit_code == code
    assert not code or ("a/recipe.yaml" in done.stdout and "b/recipe.yaml:" in done.stdout)


@pytest.mark.parametrize(
    ("first", "second", "alarm"),
    [
        (
            "ROCm/rocPRIM/archive/rocm-6.4.3.tar.gz",
            "Old/rocPRIM/archive/refs/tags/rocm-6.4.3.tar.gz",
            0,
        ),
        ("gnu/bzip2-1.0.8.tar.gz", "pub/bzip2/1.0.8/bzip2_1.0.8.orig.tar.gz", 0),
        ("madler/zlib/releases/download/v1.3/zlib-1.3.tar.gz", "fossils/zlib-1.3.tar.gz", 0),
        ("a/prims/archive/v1.0.tar.gz", "files/prims-1.0.tar.gz/download", 0),
        ("ROCm/rocPRIM/archive/rocm-6.4.3.tar.gz", "ROCm/hipCUB/archive/rocm-6.4.3.tar.gz", 1),
        ("prims-1.0.tar.gz", "prims-1.1.tar.gz", 1),
        ("openssl-1.1.1k.tar.gz", "openssl-1.1.1w.tar.gz", 1),
        ("1.0/prims.tar.gz", "1.1/prims.tar.gz", 1),
        ("get?file=a.tar.gz", "get?file=b.tar.gz", 1),
    ],
)
def test_one_checksum_is_an_alarm_only_for_two_releases(workspace, first, second, alarm):
    workspace.recipe("a", pinned(f"https://example.org/{first}", A))
    workspace.recipe("b", pinned(f"https://example.com/{second}", A))
    assert findings(workspace)[0] == alarm


@pytest.mark.long
def test_the_installed_easybuild_names_a_misspelt_parameter(workspace):
    pytest.importorskip("easybuild")
    known = "{separate_build_dir: true, modextravars: {A: b}, local_note: x, sanity_check_path: x}"
    workspace.recipe(
        "a", pinned("https://example.org/a.zip", A) + f"easybuild: {{parameters: {known}}}"
    )
    workspace.site({"spec": "a", "easybuild": {"parameters": {"use_pip": True}}})
    code, [misspelt, foreign] = findings(workspace)
    assert (code, misspelt["remedy"]) == (1, 'did you mean "sanity_check_paths"?')
    assert (foreign["level"], foreign["line"]) == ("warning", 2)
    assert foreign["file"].endswith("default.yaml")


def test_what_deploy_would_refuse_fails(workspace):
    workspace.recipe("a", pinned("https://example.org/a.zip", A))
    workspace.site("a", text="deploy: {easybuild_options: [--installpath=/elsewhere]}")
    code, [finding] = findings(workspace)
    assert (code, finding["line"], "--installpath" in finding["message"]) == (1, 3, True)


def test_a_patch_with_a_binary_hunk_is_refused(workspace):
    workspace.recipe(text=pinned("https://example.org/a.zip", A) + "patches: [logo.patch]")
    workspace.write("recipes/prims/logo.patch", "diff --git a/l b/l\nGIT binary patch\nliteral 0\n")
    code, [finding] = findings(workspace)
    assert (code, "binary hunk" in finding["message"]) == (2, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("versions: {1.0: }", "no checksum"),
        (pinned("ftp://example.org/a.tar.gz", A), "FTP"),
        (pinned("https://example.org/download", A), "what kind of file"),
        (pinned("https://example.org/a.zip", A) + "license: Apache 2", "Apache 2"),
        (pinned("https://example.org/a.zip", A) + "variants: {idle: }", "changes nothing"),
    ],
)
def test_a_warning_fails_only_when_strict(workspace, text, message):
    workspace.recipe(text=text)
    code, [finding] = findings(workspace)
    assert (code, finding["level"]) == (0, "warning")
    assert message in finding["message"]
    assert finding["line"] > 1
    assert findings(workspace, "--strict")[0] == 1


def native(workspace, env, *arguments, check):
    command = [sys.executable, "-m", "stackgen", "lint", "--native", "--project", workspace.root]
    return run_offline([*command, *arguments], env, check)


def test_easybuild_finds_an_unknown_parameter_and_a_missing_dependency(workspace, real_easybuild):
    workspace.recipe("a", "easybuild: {parameters: {colour: red}}")
    workspace.recipe("b", "dependencies: [zlib]")
    workspace.site("a", "b", text="provided: {zlib: {easybuild: zlib/0.0.1}}")
    report = native(workspace, real_easybuild.env, check=False)
    assert "colour" in report
    assert "Missing dependencies: zlib/0.0.1" in report
    assert "unchecked: there is no Spack" in report


EVERY_KIND = """
source:
  url: "https://example.org/{version.major_minor}/p-{version.underscored}.tar.gz"
versions:
  2.01.0: {sha256: %s, labels: {spack: 7.0, easybuild: 3.4.1}}
  1.9.0: {sha256: %s, url: "https://example.org/get?a=%%2F&file=old.zip"}
variants:
  shared: {default: true}
  extras: {values: [b, a], multi: true}
  mode: {values: [x, y], default: x, when: "@2:"}
gpus:
  rocm:
    architectures: {gfx942: MI300, "gfx90a:xnack+": MI250X}
dependencies:
  - core-lib@{version}
build:
  system: %s
  options:
    shared: {variant: shared}
    feature: {variant: shared, on: enabled, off: disabled}
    extras: {variant: extras}
    mode: {variant: mode}
    with-{value}: {each: extras}
    cards: {variant: amdgpu_target, separator: " "}
    tests: {follows: tests}
    where: "{core-lib.prefix}/x {prefix} {source} {env.HOME} {version.minor} {core-lib.version}"
    kind:
      - {value: old, when: "@:1 ^core-lib@1"}
      - {value: "it's \\"new\\" 9%%(name)s ${A}"}
"""


def test_the_tools_agree_on_every_kind_of_option_and_not_on_an_override(
    workspace, real_easybuild, real_spack
):
    versions = f"versions: {{2.01.0: {{sha256: {'1' * 64}}}, 1.9.0: {{sha256: {'2' * 64}}}}}"
    workspace.recipe("core-lib", versions)
    systems = ["cmake", "autotools", "meson", "make"]
    for system in systems:
        text = EVERY_KIND % (A, B, system)
        workspace.recipe(f"7-{system}", text)
    provided = provided_here("gcc", "cmake", "gmake", "meson", "ninja", "pkgconf", "python")
    provided["hip"] = {"version": "6.4.3", "prefix": "/usr", "spack": "hip+rocm"}
    builds = [f"7-{s}{spec}" for s in systems for spec in (" extras=b,a", "@1.9.0 ~shared")]
    odd = {"spec": "7-cmake mode=y", "easybuild": {"parameters": {"configopts": "-Dodd=1"}}}
    site = f"gpus: [gfx942, 'gfx90a:xnack+']\nspack: {{version: {real_spack.series}}}\n"
    workspace.site(*builds, odd, text=f"{site}provided: {json.dumps(provided)}")
    report = native(workspace, real_easybuild.env | real_spack.env, "--format", "json", check=False)
    findings = json.loads(report)["results"]
    messages = [each["message"] for each in findings if each["level"] != "warning"]
    assert messages[0] == "7-cmake/3.4.1-mode-y: only EasyBuild passes -Dodd=1", messages
    assert [text.partition(" passes")[0] for text in messages[1:]] == [
        "7-cmake/3.4.1-mode-y: only Spack"
    ]
