"""Random sequences of commands over two partitions, with kills, a full disk and damage.

STACKGEN_TEST_SEEDS and STACKGEN_TEST_STEPS choose other sequences and longer ones.
"""

import itertools
import json
import os
import platform
import random
import signal
from pathlib import Path

import pytest
import yaml

from tests.deploy.cluster import NOW, module_init
from tests.helpers.tools import SPACKS, Spack

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the site is for x86-64"),
]

NEEDS = {"base": None, "top": "base", "other": None}
PARTITIONS = {"login": {"target": "x86_64"}, "cpu": {"target": "x86_64_v2"}}
TESTING = "--channel=testing"
KILLED = -signal.SIGKILL
_SEEDS = [int(each) for each in os.environ.get("STACKGEN_TEST_SEEDS", "1").split()]
# It loads whatever is offered, and prints each program's path and words.
_USE = """
for channel in '' {channels}; do for partition in {partitions}; do for tool in {tools}; do (
  export STACKGEN_CHANNEL=$channel STACKGEN_PARTITION=$partition
  . {init}; . {prefix}/init.sh; set -e
  MODULEPATH=$(echo "$MODULEPATH" | tr : '\\n' | grep "/modules/$tool\\$" || true)
  names=$(cd "${{MODULEPATH:-/nowhere}}" 2>/dev/null && ls | grep -xE 'base|top|other' || true)
  [ -z "$names" ] || module load $names
  for name in $names; do echo "$channel,$partition,$tool,$name,$(command -v $name),$($name)"; done
); [ $? = 0 ] || exit 1; done; done; done
"""


class Machine:
    """A tree that an admin works on, and what must hold in it after every step."""

    def __init__(self, cluster, tools, seed, is_quick):
        self.cluster, self.tools, self.is_quick = cluster, tools, is_quick
        self.rng, self.editions = random.Random(seed), itertools.count(1)
        self.disk, self.prefix = cluster.prefix.parent, cluster.prefix
        self.faulty, self.in_use, self.seen = cluster.script("faulty.py"), set(), {}
        cluster.node.run("root", "mount", "-t", "tmpfs", "-o", "size=256m", "small", self.disk)
        cluster.node.run("alice", "mkdir", self.prefix)
        cluster.script("quick_builder.py")
        cluster.tool = tools[0] if len(tools) == 1 else "both"
        cluster.site("top", "other", partitions=PARTITIONS)
        for name in NEEDS:
            self.edit(name)
        self.step(["deploy"], code=0)
        self.edit("base")
        self.step(["deploy", TESTING], code=0)

    def edit(self, name):
        edition, needs = next(self.editions), NEEDS[name]
        if not self.is_quick:
            return self.cluster.program(name, edition, needs=needs)
        recipe = {"versions": {"1.0": {"sha256": "a" * 64}}, "dependencies": [needs] * bool(needs)}
        recipe["build"] = {"system": "cmake", "options": {"EDITION": edition}}
        return self.cluster.project.recipe(name, yaml.safe_dump(recipe))

    def command(self):
        name, number = self.rng.choice(list(NEEDS)), str(self.rng.randint(1, 4))
        arguments = self.rng.choice(
            [
                *(["deploy"], ["deploy", TESTING], ["deploy", name, TESTING]),
                *(["promote", "testing"], ["promote", "testing", name]),
                *(["rollback"], ["rollback", number], ["remove", name], ["remove", name, TESTING]),
                *(["remove", "--unused"], ["remove", *NOW]),
            ]
        )
        if arguments[0] == "deploy":
            self.edit(name)
        return arguments

    def run(self, arguments, fault="none", after=0, file="", code=None):
        how = {"program": [self.faulty, fault, after, file or self.disk / "filler"]}
        done = self.cluster.run(*arguments, code=code, env={"QUICK": "1" * self.is_quick}, **how)
        print(arguments, fault, after, done.returncode, done.stderr[-300:])
        assert done.returncode in (0, 1, 2, 3, KILLED)
        self.shell(f"rm -f {self.disk}/filler")
        return done

    def step(self, arguments, *fault, **how):
        heads, before = self.heads(), self.seen
        done = self.run(arguments, *fault, **how)
        # `status` is slow, and is spared where a kill at one of many renames has switched nothing.
        is_spared = fault[:1] == ("rename",) and done.returncode == KILLED and self.heads() == heads
        self.check(arguments, is_whole=not is_spared)
        assert self.heads() != heads or self.seen == before
        return done.returncode

    def kill_at_every_rename(self, arguments):
        """Returns how often. What one kind of command died at before is not tried again."""
        file = self.cluster.signals / "".join([arguments[0], *(x for x in arguments if "-" in x)])
        return next(n for n in range(200) if self.step(arguments, "rename", 0, file) != KILLED)

    def damage(self, kind):
        """No command may lose software while the tree is damaged, and its remedy mends it."""
        places = {
            "link": "find . -path ./store -prune -o -type l -print",
            "record": "find generations store/*/installation.json -name '*.json' -type f",
            "folder": "find generations channels partitions store -maxdepth 1 -type d",
        }
        path = self.rng.choice(sorted(self.shell(f"{places[kind]} || true").split()))
        harm = {
            "link": "rm",
            "record": self.rng.choice(["rm", "truncate -s 0", "truncate -s 40"]),
            "folder": "chmod 000",
        }[kind]
        print(harm, path)
        self.shell(f"{harm} {path}")
        for arguments in (["remove", *NOW], self.command()):
            if arguments == ["remove", *NOW]:
                self.in_use = {program for program, _ in self.seen.values()}
            self.run(arguments)
            self.check_nothing_is_gone()
            if kind == "record":
                self.check(arguments, is_whole=False)
            elif arguments[0] != "remove":
                self.seen = {}
        if kind == "folder":
            self.shell(f"! test -e {path} || chmod 2755 {path}")
        self.run(["deploy", "--take-over"], code=0)
        if self.channels():
            self.run(["deploy", "--take-over", TESTING], code=0)
        self.check(["deploy"])

    def check(self, arguments, is_whole=True):
        if arguments == ["remove", *NOW]:
            self.in_use = {program for program, _ in self.seen.values()}
        words = {"channels": self.channels(), "partitions": PARTITIONS, "tools": self.tools}
        words = {name: " ".join(each) for name, each in words.items()}
        script = _USE.format(init=module_init("lmod"), prefix=self.prefix, **words)
        rows = self.cluster.node.run("carol", "bash", "-c", script).stdout.splitlines()
        self.seen = {tuple(row[:4]): tuple(row[4:]) for row in (x.split(",") for x in rows)}
        for (*slot, name), (program, said) in self.seen.items():
            assert program.startswith(str(self.prefix))
            assert said.startswith(name)
            assert name != "top" or said.endswith(f" on {self.seen[*slot, 'base'][1]}")
        self.in_use |= {program for program, _ in self.seen.values()}
        self.check_nothing_is_gone()
        # Every partition is reached through the one link that a command switches.
        for line in self.shell("find partitions -type l -printf '%p %l\\n'").splitlines():
            assert line.endswith(f"/current/{line.split()[0]}")
        for channel in ["", *self.channels()] if is_whole else ():
            status = self.cluster.run("status", "--deep", f"--channel={channel}", "--format=json")
            rows = json.loads(status.stdout)["results"]
            assert [row for row in rows if row["state"] == "broken"] == []
            published = {(x["partition"], x["tool"], x["package"]) for x in rows if "prefix" in x}
            assert published == {key[1:] for key in self.seen if key[0] == channel}

    def check_nothing_is_gone(self):
        self.cluster.node.run("root", "ls", "/", *self.in_use)

    def heads(self):
        return self.shell("readlink current channels/*/current || true")

    def channels(self):
        return [Path(x).parent.name for x in self.shell("ls -d channels/*/current || true").split()]

    def shell(self, script):
        return self.cluster.node.run("root", "sh", "-c", script, cwd=self.prefix, code=0).stdout


@pytest.fixture(params=["quick", pytest.param("easybuild", marks=pytest.mark.longest), *SPACKS])
def machine(request, cluster, tmp_path, seed):
    """With the quick builder for both tools; with the real EasyBuild; and with both real tools."""
    if request.param not in ("quick", "easybuild"):
        cluster.use_spack(Spack(request.param, tmp_path))
    tools = ["easybuild"] if request.param == "easybuild" else ["easybuild", "spack"]
    return Machine(cluster, tools, seed, request.param == "quick")


@pytest.mark.parametrize("seed", _SEEDS)
def test_every_published_module_works_after_every_step(machine):
    rng = machine.rng
    steps = int(os.environ.get("STACKGEN_TEST_STEPS", "27" if machine.is_quick else "9"))
    faults = [
        "none",
        "kill",
        "late-kill",
        "full-disk",
        "rename",
        "link",
        "record",
        "folder",
        "none",
    ]
    for fault in (x for _ in range(0, steps, len(faults)) for x in rng.sample(faults, len(faults))):
        if fault in ("link", "record", "folder"):
            machine.damage(fault)
        elif fault == "rename":
            machine.kill_at_every_rename(machine.command())
        else:
            arguments = machine.command()
            code = machine.step(
                arguments, fault, rng.randint(0, 90 if "deploy" in arguments else 25)
            )
            assert code == 0 or fault != "none" or arguments[0] != "deploy"
    machine.step(["deploy"], code=0)
    machine.cluster.run("status", "--check", "--deep")


def test_a_kill_at_every_rename_of_each_command(cluster):
    machine = Machine(cluster, ["easybuild", "spack"], 0, is_quick=True)
    machine.edit("other")
    for arguments in (["deploy", "other"], ["promote", "testing"], ["rollback"], ["remove", "top"]):
        assert machine.kill_at_every_rename(arguments) > 3
    assert machine.kill_at_every_rename(["remove", *NOW]) > 0
    machine.step(["deploy"], code=0)
    cluster.run("status", "--check", "--deep")
