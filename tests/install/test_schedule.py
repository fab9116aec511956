"""Order, reuse and failure in a stack, and the reports of it."""

import json
from xml.etree import ElementTree

import pytest

from stackgen import load
from stackgen.errors import Exit, InputError, UnavailableError
from stackgen.install import run_stack, text_report
from stackgen.install.checks import InstallationChecks
from stackgen.install.reports import junit_report
from stackgen.install.results import keep_results
from stackgen.install.schedule import compare_tools
from stackgen.records import ResultStore
from tests.helpers.scripted import Scripted, ScriptedAsSpack
from tests.helpers.server import Reply, Server
from tests.helpers.tools import LMOD

needs_lmod = pytest.mark.skipif(not LMOD.exists(), reason="Lmod is not installed")


@pytest.fixture
def run(lab, tmp_path):
    """Runs `top` on `base`, and `aside`. Returns the results by name."""
    lab.library("base")
    lab.library("top", text="dependencies: [base]")
    lab.library("aside")
    lab.site("top", "aside")

    def run(scripts=None, checks=None, **settings):
        installer = Scripted(lab.resolve(), tmp_path / "store", scripts, **settings)
        return {each.build.name: each for each in run_stack([installer], checks, jobs=2)}

    return run


def states(results):
    return {name: "reused" if each.reused else each.status for name, each in results.items()}


def test_independent_builds_run_together_and_dependents_wait(run, tmp_path):
    def meet(own, other):
        return f"touch {tmp_path}/{own}; until [ -e {tmp_path}/{other} ]; do sleep 0.05; done"

    scripts = {
        "base": f"{meet('a', 'b')}; touch {tmp_path}/done",
        "aside": meet("b", "a"),
        "top": f"test -e {tmp_path}/done",
    }
    assert set(states(run(scripts, timeout=300)).values()) == {"passed"}


def test_a_failure_skips_only_its_dependents_and_is_tried_again(run):
    scripts = {"base": "echo noise; echo 'a.c:1:2: error: no such thing'; exit 1"}
    for aside in ("passed", "reused"):
        results = run(scripts)
        assert states(results) == {"base": "failed", "top": "skipped", "aside": aside}
    assert results["base"].error == "the script failed\n  | a.c:1:2: error: no such thing"
    assert "noise" in results["base"].log.read_text()
    assert results["top"].error == "it needs base/1.0, which did not pass"


def test_a_change_rebuilds_the_build_and_its_dependents(run):
    run()
    assert set(states(run()).values()) == {"reused"}
    assert states(run({"base": "true"})) == {"base": "passed", "top": "passed", "aside": "reused"}
    assert set(states(run(rebuild=True)).values()) == {"passed"}


def test_a_build_past_its_time_fails(run):
    results = run({"aside": "sleep 1000"}, timeout=0.5)
    assert results["aside"].error == "the build was stopped after 0.5 s"


def test_a_source_that_fails_its_checksum_is_never_built(run, lab, tmp_path):
    next((lab.root / "downloads").glob("base-*")).write_bytes(b"\x1f\x8b changed")
    results = run({"base": f"touch {tmp_path}/ran"})
    assert states(results) == {"base": "failed", "top": "skipped", "aside": "passed"}
    assert not (tmp_path / "ran").exists()


def test_a_refused_download_could_not_be_checked(run, lab):
    with Server() as server:
        url = server.serve("/base.tar.gz", Reply(status=403))
        lab.recipe("base", f"versions:\n  1.0: {json.dumps({'url': url, 'sha256': '0' * 64})}\n")
        results = run()
    codes = {name: each.exit_code for name, each in results.items()}
    assert codes == {"base": Exit.COULD_NOT_CHECK, "top": Exit.COULD_NOT_CHECK, "aside": Exit.OK}


def test_a_missing_tool_is_told_once_and_leaves_no_record(run, lab, monkeypatch, cache):
    def prepare(self, builds):
        raise UnavailableError("there is no such tool")

    monkeypatch.setattr(Scripted, "prepare", prepare)
    results = list(run().values())
    assert text_report(results).count("there is no such tool") == 1
    assert ElementTree.fromstring(junit_report(results)).get("errors") == "3"
    keep_results(load(lab.root), results)
    assert not (cache / "records").exists()


def test_the_tool_is_prepared_once_and_only_for_work(run, lab, tmp_path):
    for expected in ([["base", "top", "aside"]], []):
        installer = Scripted(lab.resolve(), tmp_path / "store")
        run_stack([installer])
        assert installer.prepared == expected


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("lib/pkgconfig/a.pc", "Cflags: -I$TMPDIR/include"),
        ("lib/cmake/aConfig.cmake", "set(A_COMPILER /tmp/eb-gone-long-ago/wrappers/g++)"),
    ],
)
def test_a_build_or_temporary_path_fails_the_installation(run, file, line):
    script = f'mkdir -p $(dirname {file}); echo "# {line}\n{line}" > {file}'
    error = run({"aside": script})["aside"].error
    assert f"{file}:2: " in error
    assert f"{file}:1: " not in error


def test_a_file_may_name_its_own_prefix_under_tmp(run):
    assert run({"aside": 'echo "prefix=$PWD" > a.pc'})["aside"].status == "passed"


def test_a_damaged_record_is_built_again_and_a_newer_one_is_refused(run, tmp_path):
    key = run()["aside"].installation.key
    record = tmp_path / "store" / "store" / key / "installation.json"
    record.write_text('{"format": 3}')
    with pytest.raises(InputError, match=f"{key}/installation.json: a newer stackgen"):
        run()
    record.write_text('{"form')
    again = run()["aside"]
    assert (again.status, again.reused, again.installation.key == key) == ("passed", False, False)


def test_the_two_tools_installations_are_compared(run, lab, tmp_path):
    def script(header, value, function):
        return (
            f"mkdir include lib; touch include/{header}; echo {value} > include/both.h; "
            'echo "$PWD" > include/where.h; '
            f"echo 'void both(){{}} void {function}(){{}}' | cc -xc -shared -o lib/liba.so -"
        )

    stack, store = lab.resolve(), tmp_path / "store"
    same = script("a.h", 1, "one")
    installers = [
        Scripted(stack, store, {"aside": same, "base": same}),
        ScriptedAsSpack(stack, store, {"aside": script("b.h", 2, "other"), "base": same}),
    ]
    results = compare_tools(run_stack(installers), installers[0].store)
    assert {each.build.name for each in results if each.exit_code} == {"aside"}
    assert set(results[-1].differences) == {
        "headers that only EasyBuild installed: include/a.h",
        "headers that only Spack installed: include/b.h",
        "headers whose text differs: include/both.h",
        "symbols that only EasyBuild's lib/liba.so has: one",
        "symbols that only Spack's lib/liba.so has: other",
    }
    assert "aside@1.0 differs between the tools:" in text_report(results)


@needs_lmod
def test_a_passed_test_is_reused_until_it_changes(run, lab, tmp_path):
    for word, runs in (("one", 1), ("one", 1), ("two", 2)):
        lab.library("aside", text=f"smoke:\n  count: {{run: echo {word} >> {tmp_path}/runs}}")
        assert run()["aside"].smoke[0].verdict == "ran-on-cpu"
        assert len((tmp_path / "runs").read_text().split()) == runs


@needs_lmod
def test_require_gpu_fails_anything_less(run, lab):
    lab.library("aside", text="smoke:\n  a: {run: echo on the GPU, device: opencl}\n  b: {run: id}")
    assert run()["aside"].status == "passed"
    results = run(checks=InstallationChecks(require_gpu=True))
    assert states(results)["base"] == "reused"
    assert results["aside"].status == "failed"
    assert results["aside"].error.startswith("smoke test a: --require-gpu, and the verdict is ")
    assert "smoke test b" not in results["aside"].error


@needs_lmod
def test_reports_and_records_never_show_a_test_as_run_that_was_not(run, lab):
    smoke = "smoke:\n  good: {run: id}\n  idle: {run: exit 77, device: cuda}\n"
    lab.library("base", text=smoke + "  bad: {run: printf '\\1<41>', expect: 42}")
    results = run()
    assert states(results) == {"base": "failed", "top": "skipped", "aside": "passed"}

    report = ElementTree.fromstring(junit_report(list(results.values())))
    assert [report.get(name) for name in ("tests", "failures", "skipped")] == ["6", "1", "2"]
    assert "<41>" in report.find(".//testcase[@name='smoke bad']/failure").text
    assert text_report(list(results.values())).endswith("1 passed, 1 failed, 1 skipped")

    project = load(lab.root)
    keep_results(project, results.values())
    (record,) = ResultStore().read("base", project["base"].fingerprint)
    verdicts = [test["verdict"] for test in record.result["smoke"]]
    assert verdicts == ["ran-on-cpu", "not-run", "failed"]
    assert record.result["site"] == "default"
