"""Random sequences of commands with the real tools, and kills and a full disk among them."""

import itertools
import json
import os
import random
import signal

import pytest

from tests.deploy.cluster import module_init

pytestmark = pytest.mark.long

NEEDS = {"base": None, "top": "base", "other": None}
_STEPS = int(os.environ.get("STACKGEN_TEST_STEPS", "25"))
_SEEDS = [int(each) for each in os.environ.get("STACKGEN_TEST_SEEDS", "1 2").split()]


def check(cluster, channel=""):
    """Each published module loads, and its program was built with what the module gives."""
    status = json.loads(
        cluster.run("status", "--deep", f"--channel={channel}", "--format=json").stdout
    )
    assert [row for row in status["results"] if row["state"] == "broken"] == []
    names = [row["package"] for row in status["results"] if "prefix" in row]
    if names:
        login = f". {module_init('lmod')}; . {cluster.prefix}/init.sh; set -e"
        script = f"{login}; module load {' '.join(names)}; {'; '.join(names)}"
        done = cluster.node.run("carol", "bash", "-c", script, env={"STACKGEN_CHANNEL": channel})
        said = dict(zip(names, done.stdout.splitlines(), strict=True))
        assert "top" not in said or said["top"].endswith(f" on {said['base']}")
    for name in () if channel else status["channels"]:
        check(cluster, name)


@pytest.mark.parametrize("seed", _SEEDS)
def test_every_published_module_works_after_every_step(each_tool, cluster, seed):
    disk = cluster.prefix.parent
    cluster.node.run("root", "mount", "-t", "tmpfs", "-o", "size=128m", "small", disk)
    faulty = cluster.script("faulty.py")
    for name, needs in NEEDS.items():
        cluster.program(name, needs=needs)
    cluster.site("top", "other")
    cluster.run("deploy")
    cluster.program("base", 2)
    cluster.run("deploy", "--channel=testing")

    rng, editions, codes = random.Random(seed), itertools.count(3), set()
    for _ in range(_STEPS):
        name, testing = rng.choice(list(NEEDS)), "--channel=testing"
        arguments = rng.choice(
            [
                *(["deploy"], ["deploy", testing], ["deploy", name, testing]),
                *(["promote", "testing"], ["promote", "testing", name]),
                *(["rollback"], ["rollback", str(rng.randint(1, 4))]),
                *(["remove", name], ["remove", name, testing], ["remove", "--unused"]),
            ]
        )
        if deploys := arguments[0] == "deploy":
            cluster.program(name, next(editions), needs=NEEDS[name])
        fault = rng.choice([None, None, rng.choice(["kill", "late-kill"]), "full-disk"])
        after = rng.randint(0, 90 if deploys else 25)
        how = {"program": [faulty, fault, after, disk / "filler"]} if fault else {}
        done = cluster.run(*arguments, code=None, **how)
        print(arguments, fault, after, done.returncode)
        assert done.returncode in (0, 1, 2, 3, -signal.SIGKILL)
        assert fault or not deploys or done.returncode == 0, done.stdout + done.stderr
        codes.add(done.returncode)
        check(cluster)
        cluster.node.run("root", "rm", "-f", disk / "filler")
        history = json.loads(cluster.run("history", "--format=json").stdout)["results"]
        assert [row["generation"] for row in history] == list(range(1, len(history) + 1))
    assert {0, 3, -signal.SIGKILL} <= codes
    cluster.run("deploy")
    cluster.run("status", "--check", "--deep")
