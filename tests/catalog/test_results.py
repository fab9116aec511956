import json
import shutil
from datetime import UTC, datetime

import pytest

from stackgen.records import ResultStore
from tests.catalog.sample import SITE, keep, keep_sample_results, write_sample
from tests.helpers.archives import make_archive, sha256


@pytest.fixture
def stack(workspace):
    write_sample(workspace)
    return workspace


def state(entry, tool="easybuild"):
    installation = entry["builds"][0]["tools"][tool]
    return installation["status"], [each["verdict"] for each in installation["smoke"]]


def verifications(entry):
    return [each["sources"][0]["verification"] for each in entry["versions"]]


def edit(workspace, path, old, new):
    text = (workspace.root / path).read_text()
    assert old in text
    workspace.write(path, text.replace(old, new))


def test_without_a_run_nothing_is_checked(stack, publish, out):
    scan = publish()["scan"]
    assert state(scan) == state(scan, "spack") == ("not-checked", ["not-checked"] * 2)
    assert {each["status"] for each in verifications(scan)} == {"not-checked"}
    page = (out / "packages/scan/index.html").read_text().partition('class="legend"')[0]
    assert page.count('class="badge') == page.count(">not checked<") > 10


def test_each_build_and_tool_has_its_own_result_with_date_and_hardware(stack, publish, out):
    start = datetime.now(UTC).replace(microsecond=0)
    keep_sample_results(stack)
    entries = publish()
    scan = entries["scan"]
    assert state(scan) == ("passed", ["ran-on-gpu", "ran-on-cpu"])
    assert state(scan, "spack") == ("passed", ["compiled", "ran-on-cpu"])
    assert scan["builds"][1]["tools"]["easybuild"]["status"] == "not-checked"
    assert state(entries["reduce"], "spack") == ("failed", ["not-run"])
    tools = scan["builds"][0]["tools"]
    [run] = tools["easybuild"]["runs"]
    assert start <= datetime.fromisoformat(run["date"]) <= datetime.now(UTC)
    assert [each["hardware"] for each in run["smoke"]] == ["Test GPU", "Test CPU"]
    assert tools["spack"]["smoke"][0]["hardware"] == ""
    page = (out / "packages/reduce/index.html").read_text()
    assert "the compiler stopped" in page
    assert "line 3 of the log" not in page


@pytest.mark.parametrize(
    ("path", "old", "new", "stands"),
    [
        ("recipes/scan/recipe.yaml", "format: 1", "format: 1  # a comment", True),
        ("recipes/reduce/recipe.yaml", "run: reduce", "run: reduce -v", True),
        ("site/default.yaml", '"app"', '"app", "unbuilt"', True),
        ("recipes/scan/recipe.yaml", "scan 1000", "scan 2000", False),
        ("recipes/core/recipe.yaml", "zlib@1.2:", "zlib@1.3:", False),
        ("site/default.yaml", "version: 1.3.1,", "version: 1.3.2,", False),
        ("site/default.yaml", '"scan@2.0"', '{"spec": "scan@2.0", "options": {"X": "1"}}', False),
        ("site/default.yaml", "gpus:", "target: zen3\ngpus:", False),
    ],
)
def test_a_result_stands_until_what_was_built_changes(stack, publish, path, old, new, stands):
    keep(stack, "scan@2.0", "easybuild")
    edit(stack, path, old, new)
    assert state(publish()["scan"])[0] == ("passed" if stands else "not-checked")


def test_another_sites_result_is_not_shown(stack, publish):
    keep(stack, "scan@2.0", "easybuild")
    stack.write("site/twin.yaml", (stack.root / "site/default.yaml").read_text())
    assert state(publish("--site", "twin")["scan"])[0] == "not-checked"


def test_what_was_deployed_leads_until_a_later_run_fails(stack, publish):
    keep(stack, "reduce", "easybuild", command="deploy", device="ran-on-gpu")
    keep(stack, "reduce", "easybuild", device="compiled")
    assert state(publish()["reduce"]) == ("passed", ["ran-on-gpu"])
    keep(stack, "reduce", "easybuild", "failed", device="failed")
    entry = publish()["reduce"]
    assert state(entry) == ("failed", ["failed"])
    runs = entry["builds"][0]["tools"]["easybuild"]["runs"]
    assert [run["command"] for run in runs] == ["build", "deploy"]


def test_the_module_line_names_what_was_deployed(stack, publish):
    def lines():
        return [each["line"] for each in publish()["core"]["builds"][0]["commands"]]

    assert lines() == ["spack install core@=1.0"]
    keep(stack, "core", "spack", command="deploy")
    assert lines()[0] == "module load core/1.0"
    ResultStore().forget("deploy", "core", tool="spack")
    assert lines() == ["spack install core@=1.0"]
    stack.site("core", text=SITE.replace("{prefix:", "{tool: spack, prefix:"))
    assert publish()["core"]["builds"][0]["module"] == "core/1.0"


def test_a_real_verify_is_shown_until_the_recipe_changes(workspace, publish, server, out):
    archive = make_archive()
    server.serve("/prims-3.tar.gz", archive)
    server.serve("/prims-2.tar.gz", make_archive(level=1))
    pin = f"{{sha256: {sha256(archive)}}}"
    workspace.recipe(
        text=f"""
        source:
          url: {server.url}/prims-{{version}}.tar.gz
        versions: {{3: {pin}, 2: {pin}, 1: {pin}}}
        """
    )
    assert workspace.run("verify").exit_code == 1
    found = verifications(publish()["prims"])
    assert [each["status"] for each in found] == ["ok", "mismatch", "missing"]
    assert all(each["date"] for each in found)
    assert "a source failed verification" in (out / "index.html").read_text()
    edit(workspace, "recipes/prims/recipe.yaml", "A library.", "A better library.")
    assert {each["status"] for each in verifications(publish()["prims"])} == {"not-checked"}


def test_a_sites_own_source_has_its_own_verification(workspace, publish, server):
    archive = make_archive()
    workspace.recipe(text=f"source: {{url: {server.url}/gone.tar.gz}}")
    source = {"url": server.serve("/ours.tar.gz", archive), "sha256": sha256(archive)}
    workspace.site({"spec": "prims", "source": source})
    workspace.run("verify")
    shown, _ = publish()["prims"]["versions"][0]["sources"]
    assert (shown["url"], shown["verification"]["status"]) == (source["url"], "ok")


def test_records_of_other_machines_join_and_the_later_counts(stack, publish, tmp_path):
    def hand_over(name):
        return shutil.move(ResultStore().folder, tmp_path / name)

    keep(stack, "reduce", "easybuild", "failed")
    keep(stack, "core", "easybuild")
    earlier = hand_over("earlier")
    keep(stack, "reduce", "easybuild")
    later = hand_over("later")
    entries = publish("--records", later, "--records", earlier)
    assert (state(entries["reduce"])[0], state(entries["core"])[0]) == ("passed", "passed")
    wrong = stack.run("catalog", "--out", tmp_path / "out", "--records", tmp_path)
    assert "holds no result" in wrong.stderr


@pytest.mark.parametrize(
    "fault", [{"status": "great"}, {"smoke": [{"name": "device", "verdict": "<b>"}]}, {"smoke": 1}]
)
def test_a_record_that_makes_no_sense_counts_as_none(stack, publish, fault):
    keep(stack, "reduce", "easybuild", device="compiled")
    [path] = ResultStore().folder.rglob("*.json")
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"result": record["result"] | fault}))
    assert state(publish()["reduce"]) == ("not-checked", ["not-checked"])
