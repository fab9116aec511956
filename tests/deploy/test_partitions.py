"""Several partitions in one tree."""

import json
import platform

import pytest

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the sites are for x86-64"),
]

PARTITIONS = {"login": {"target": "x86_64"}, "cpu": {"target": "x86_64_v2"}}


@pytest.fixture
def centre(quick):
    for name in ("base", "maker", "solver"):
        quick.package(name)
    builds = ["base", {"spec": "maker", "partitions": "common"}]
    quick.builds = [*builds, {"spec": "solver", "partitions": ["cpu"]}]
    quick.site(*quick.builds, partitions=PARTITIONS)
    return quick


def test_each_partition_gets_its_own_and_what_is_common_is_made_once(centre):
    assert centre.field("reused", "deploy") == {
        **dict.fromkeys(["login base/1.0", "login maker/1.0"], False),
        "cpu base/1.0": False,
        "cpu maker/1.0": True,
        "cpu solver/1.0": False,
    }
    prefixes = centre.field("prefix", "status", "--check")
    assert len(set(prefixes.values())) == len(list((centre.prefix / "store").iterdir())) == 4
    for partition in PARTITIONS:
        found = centre.shell("module load base; command -v base", STACKGEN_PARTITION=partition)
        assert found == f"{prefixes[f'{partition} base/1.0']}/bin/base"
        assert (centre.prefix / f"partitions/{partition}/modules/easybuild/maker/1.0").is_file()
    status = json.loads(centre.run("status", "--format=json").stdout)
    assert status["partition_differences"] == [
        {"tool": "easybuild", "module": "solver/1.0", "missing_on": ["login"]}
    ]
    assert set(centre.field("toolchain", "test", "--partition=login").items()) == {
        ("login base/1.0", "system"),
        ("login maker/1.0", "system"),
    }
    assert list(centre.field("change", "remove", "maker", "--partition=cpu")) == ["cpu maker/1.0"]
    assert centre.field("state", "status", "--partition=cpu")["cpu maker/1.0"] == "not-deployed"
    for command in (["deploy"], ["status"], ["test"], ["remove", "base"], ["rollback"]):
        assert 'did you mean "cpu"' in centre.run(*command, "--partition=cpv", code=2).stderr


def test_one_command_is_one_generation_for_all_tools_and_partitions(centre):
    centre.run("deploy", "--tool=both")
    centre.package("base", 2)
    centre.run("deploy", "--tool=both", "--channel=testing")
    assert len(centre.rows("promote", "testing")) == 4
    history = [(row["tools"], row["partitions"]) for row in centre.rows("history")]
    assert history == [(["easybuild", "spack"], ["cpu", "login"])] * 2
    assert len(centre.rows("rollback")) == 4
    centre.run("rollback", "3", "--partition=cpu")
    assert [centre.says("base", partition=name) for name in PARTITIONS] == ["base 1", "base 2"]


def test_a_partition_that_this_machine_cannot_run_is_skipped(centre):
    others = {"old": {"os": "centos6"}, "arm": {"target": "neoverse_v2"}}
    centre.site(*centre.builds, partitions=PARTITIONS | others)
    rows = centre.rows("deploy", code=3)
    assert {(row["partition"], row["status"]) for row in rows} == {
        *(("login", "passed"), ("cpu", "passed"), ("old", "skipped"), ("arm", "skipped"))
    }
    assert "cannot run code for neoverse_v2" in rows[-1]["error"]
    assert centre.field("state", "status", "--check", code=1)["arm base/1.0"] == "not-deployed"
