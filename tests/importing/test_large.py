"""Choosing among many easyconfigs, and the project that many make."""

import subprocess
import sys

import pytest

import stackgen
from stackgen.importing.site_file import MAX_INLINE_BUILDS
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from tests.importing.samples import Imported, easyconfig
from tests.importing.test_command import modules, run, snapshot


def on(folder, toolchain, name="Prims", version="1.0", more=""):
    family, release = toolchain.split("/")
    line = f"toolchain = {{'name': '{family}', 'version': '{release}'}}\n{more}"
    return easyconfig(folder, line, name, version, f"{name}-{version}-{family}-{release}.eb")


@pytest.fixture
def tree(tmp_path):
    on(tmp_path / "in/p", "cpeGNU/23.09", version="1.9")
    on(tmp_path / "in/p", "cpeGNU/24.03", version="1.10")
    on(tmp_path / "in/z", "cpeCray/24.03", name="Zap", version="2.0")
    on(tmp_path / "in/__archive__/p", "cpeGNU/21.08", version="0.5")
    return tmp_path / "in"


@pytest.mark.parametrize(
    ("options", "versions"),
    [
        ("--exclude __archive__", "1.10 1.9 2.0"),
        ("--exclude __archive__/p --exclude Zap-*", "1.10 1.9"),
        ("--toolchain */24.03", "1.10 2.0"),
        ("--toolchain cpeCray --toolchain cpeGNU-21.08", "0.5 2.0"),
        ("--version newest", "1.10 2.0"),
        ("--version 1.9:1", "1.10 1.9"),
        ("--version Prims@:1.9 --version newest", "1.9 2.0"),
    ],
)
def test_a_selection(tree, tmp_path, options, versions):
    assert run(tree, "--out", tmp_path / "out", *options.split()).exit_code == 0
    builds = stackgen.load(tmp_path / "out").resolve().builds
    assert sorted(str(build.version) for build in builds) == versions.split()


@pytest.mark.parametrize("options", ["--toolchain foss", "--version 1!"])
def test_a_selection_of_nothing_is_refused(tree, tmp_path, options):
    done = run(tree, "--out", tmp_path / "out", *options.split())
    assert (done.exit_code, (tmp_path / "out/site").exists()) == (2, False)


def test_an_easystack_takes_files_from_the_tree_and_from_easybuild(tree, tmp_path):
    easystack = tmp_path / "stack.yaml"
    text = "easyconfigs:\n- Zap-2.0-cpeCray-24.03.eb:\n    options: {debug: true}\n- zlib-1.3.1\n"
    easystack.write_text(text)
    assert run(tree, "--easystack", easystack, "--out", tmp_path / "out").exit_code == 0
    assert modules(tmp_path / "out") == ["Zap/2.0-cpeCray-24.03", "zlib/1.3.1"]
    easystack.write_text(f"{text}- Gone-1.eb\n")
    done = run(tree, "--easystack", easystack, "--out", tmp_path / "other")
    assert (done.exit_code, "stack.yaml:5: Gone-1.eb was not found" in done.stderr) == (2, True)


def test_many_builds_get_a_file_for_each_package_and_each_pin_once(tmp_path):
    out, folder = tmp_path / "out", tmp_path / "out/site/default.d"
    needs = "dependencies = [('zlib', '{}'), ('CUDA', '12.8.0', '', SYSTEM)]"
    for number in range(MAX_INLINE_BUILDS):
        on(tmp_path / "in", "GCC/14.3.0", f"P{number}", more=needs.format("1.3.1"))
    on(tmp_path / "in", "GCC/14.3.0", "Odd", more=needs.format("1.2.13"))
    assert run(tmp_path / "in", "--out", out).exit_code == 0
    text = b"".join(snapshot(out / "site").values())
    assert (text.count(b"1.3.1"), text.count(b"12.8.0")) == (1, 1)
    assert "[zlib/1.2.13, CUDA]" in (folder / "odd.yaml").read_text()
    assert len((out / "site/default.yaml").read_text().splitlines()) < 6
    [pin, _] = stackgen.load(out).resolve(["p7"]).builds[0].request.easybuild.dependencies
    assert (pin.name, pin.version) == ("zlib", "1.3.1")

    before = snapshot(out)
    assert (run(tmp_path / "in", "--out", out).exit_code, snapshot(out)) == (0, before)
    (folder / "odd.yaml").write_text("# ours\n" + (folder / "odd.yaml").read_text())
    newer = on(tmp_path / "new", "GCC/14.3.0", "Odd", "2.0", needs.format("1.3.1"))
    assert run(newer, "--out", out, "--force").exit_code == 0
    assert (folder / "odd.yaml").read_text().startswith("# ours\n")
    assert "[zlib, CUDA]" in (folder / "odd.yaml").read_text()
    assert [each for each in modules(out) if "Odd" in each] == ["Odd/2.0-GCC-14.3.0"]


@pytest.mark.long
def test_two_imports_at_once_both_land(tmp_path):
    command = [sys.executable, "-m", "stackgen", "import", "--out", tmp_path / "out"]
    runs = [subprocess.Popen([*command, easyconfig(tmp_path, name=name)]) for name in "ABC"]
    assert [each.wait() for each in runs] == [0, 0, 0]
    assert sorted(modules(tmp_path / "out")) == ["A/1.0", "B/1.0", "C/1.0"]


def test_each_of_many_versions_keeps_its_own_parameters(tmp_path):
    count = 45
    for number in range(count):
        more = f"configopts = '-DNUMBER={number // 2}'\nprebuildopts = 'touch {number % 3} && '"
        easyconfig(tmp_path / "in", more, version=f"1.{number}")
    result = Imported(tmp_path / "out", tmp_path / "in")
    assert all(report.portable for report in result.reports)
    rendered = [easyconfig_parameters(each, result.stack.site) for each in result.stack.builds]
    assert [(each["configopts"], each["prebuildopts"]) for each in rendered] == [
        (f"-DNUMBER={number // 2}", f"touch {number % 3} && ") for number in range(count)
    ]


@pytest.mark.parametrize("option", ["group: licensed", "hidden: true", "try-software-version: 2"])
def test_an_easystacks_option_that_would_be_lost_is_refused(tree, tmp_path, option):
    easystack = tmp_path / "stack.yaml"
    easystack.write_text(f"easyconfigs:\n- zlib-1.3.1:\n    options: {{{option}}}\n")
    done = run(tree, "--easystack", easystack, "--out", tmp_path / "out")
    assert (done.exit_code, (tmp_path / "out/site").exists()) == (2, False)
    assert "stack.yaml:3" in done.output and option.partition(":")[0] in done.output
