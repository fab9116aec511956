"""`faulty.py FAULT AFTER FILLER ARGUMENT...`: stackgen, with a fault after some writes.

`kill` is at once, and `late-kill` a moment later, when a tool may be at work. `full-disk` fills
the disk that holds FILLER.
"""

import itertools
import os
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
    name, after, filler, *arguments = sys.argv[1:]
    faults = {"kill": kill, "late-kill": kill_later, "full-disk": lambda: fill_disk(filler)}
    after_changes(int(after), faults[name])
    main(arguments)
