"""`killer.py PREFIX SCRIPT`: build and test, then publish again and again, each time killed one
change of the disk later. SCRIPT runs after each try, in bash."""

import itertools
import os
import signal
import subprocess
import sys

from faulty import after_changes, kill

from stackgen import load
from stackgen.deploy import Tree, plan_deploy
from stackgen.deploy.publishing import publish
from stackgen.install import run_stack


def main(prefix, script):
    plan = plan_deploy(load(), Tree.at(prefix), "easybuild")
    results = run_stack([plan.installer])
    for count in itertools.count():
        if not (child := os.fork()):
            after_changes(count, kill)
            publish(plan, results)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        subprocess.run(["bash", "-c", script], check=True)
        if code != -signal.SIGKILL:
            sys.exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
