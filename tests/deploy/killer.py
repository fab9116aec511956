"""`killer.py PREFIX SCRIPT`: build and test, then publish again and again, each time killed one
change of the disk later. SCRIPT runs after each try, in bash."""

import itertools
import os
import signal
import subprocess
import sys

from stackgen import load
from stackgen.deploy import Tree, plan_deploy
from stackgen.deploy.publishing import publish
from stackgen.install import run_stack

_CHANGES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"}


def die_at(last):
    changes = itertools.count(1)

    def hear(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in _CHANGES) and next(changes) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hear)


def main(prefix, script):
    plan = plan_deploy(load(), Tree.at(prefix), "easybuild")
    results = run_stack([plan.installer])
    for last in itertools.count(1):
        if not (child := os.fork()):
            die_at(last)
            publish(plan, results)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        subprocess.run(["bash", "-c", script], check=True)
        if code != -signal.SIGKILL:
            sys.exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
