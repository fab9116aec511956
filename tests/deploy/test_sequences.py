"""Random sequences of commands, with kills and a full disk among them."""

import errno
import itertools
import os
import random
import signal
import sys
import traceback

import pytest

pytestmark = pytest.mark.long

NEEDS = {"base": [], "top": ["base"], "other": []}
_CHANGES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"}
_STEPS = int(os.environ.get("STACKGEN_TEST_STEPS", "20"))


def run_with_fault(quick, arguments, fault, after):
    """Run a command in a child, which is killed or finds the disk full after some changes."""
    changes = itertools.count(1)

    def hear(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in _CHANGES) and fault and next(changes) > after:
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if event in ("open", "os.mkdir", "os.symlink"):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    if not (child := os.fork()):
        try:
            sys.addaudithook(hear)
            os._exit(quick.run(*arguments, code=None).exit_code)
        except BaseException:
            traceback.print_exc()
            os._exit(99)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def check(quick):
    """Each published module loads, and its program was built with what the module gives."""
    tree = quick.tree
    for channel in ["", *tree.channels]:
        view = tree.view(channel=channel)
        entries = view.entries()
        assert [view.damage(entry, deep=True) for entry in entries] == [""] * len(entries)
        names = [entry.package for entry in entries]
        if names:
            script = f"module load {' '.join(names)}; {'; '.join(names)}"
            lines = quick.shell(script, STACKGEN_CHANNEL=channel).splitlines()
            said = dict(zip(names, lines, strict=True))
            assert "top" not in said or said["top"].endswith(f" on {said['base']}")
    numbers = [row["generation"] for row in quick.rows("history")]
    assert numbers == list(range(1, len(numbers) + 1))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", [1, 2])
def test_every_published_module_works_after_every_step(stack, seed):
    rng, editions, codes = random.Random(seed), itertools.count(2), set()
    for _ in range(_STEPS):
        name = rng.choice(list(NEEDS))
        arguments = rng.choice(
            [
                *(
                    ["deploy"],
                    ["deploy", "--channel=testing"],
                    ["deploy", name, "--channel=testing"],
                ),
                *(["promote", "testing"], ["promote", "testing", name]),
                *(["rollback"], ["rollback", str(rng.randint(1, 4))]),
                *(["remove", name], ["remove", name, "--channel=testing"], ["remove", "--unused"]),
            ]
        )
        if arguments[0] == "deploy":
            stack.package(name, next(editions), *NEEDS[name])
        fault = rng.choice([None, None, "kill", "full disk"])
        after = rng.randint(0, 90 if arguments[0] == "deploy" else 25)
        code = run_with_fault(stack, arguments, fault, after)
        print(arguments, fault, after, code)
        assert code in (0, 1, 2, 3, -signal.SIGKILL)
        assert fault or arguments[0] != "deploy" or code == 0
        codes.add(code)
        check(stack)
    assert {0, 3, -signal.SIGKILL} <= codes
    stack.run("deploy")
    stack.run("status", "--check", "--deep")
