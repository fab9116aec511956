"""`faulty.py FAULT AFTER FILE ARGUMENT...`: stackgen, with a fault after some writes.

`kill` is at once, and `late-kill` a moment later, when a tool may be at work. `full-disk` fills
the disk that holds FILE. `rename` kills at the first rename that FILE does not list, and adds it
there, so a command that is repeated dies once at each. With QUICK set, it has the quick builder.
"""

import itertools
import os
import re
import signal
import sys
import threading
from contextlib import suppress

from stackgen.cli import main

_CHANGES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"}


def after_changes(count, fault):
    """Call `fault` before this process changes the disk once more than `count` times."""
    changes = itertools.count()

    def hear(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in _CHANGES) and next(changes) == count:
            fault()

    sys.addaudithook(hear)


def at_new_rename(file):
    with open(file, "a+") as listed:
        listed.seek(0)
        known = listed.read().splitlines()

    def hear(event, details):
        if event == "os.rename":
            place = re.sub(
                r"\b([0-9]+|[0-9a-f]{16,}|(inspection|export)-\w+)\b", "N", str(details[1])
            )
            if place not in known:
                with open(file, "a") as listed:
                    print(place, file=listed)
                kill()

    sys.addaudithook(hear)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def kill_later():
    timer = threading.Timer(1, kill)
    timer.daemon = True
    timer.start()


def fill_disk(filler):
    with suppress(OSError), open(filler, "wb", buffering=0) as file:
        while True:
            file.write(bytes(2**20))


if __name__ == "__main__":
    name, after, file, *arguments = sys.argv[1:]
    if os.environ.get("QUICK"):
        from quick_builder import use_quick_builder

        use_quick_builder()
    faults = {"kill": kill, "late-kill": kill_later, "full-disk": lambda: fill_disk(file)}
    if name == "rename":
        at_new_rename(file)
    elif name != "none":
        after_changes(int(after), faults[name])
    main(arguments)
