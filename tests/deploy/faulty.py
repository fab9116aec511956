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
fault, after, filler, *arguments = sys.argv[1:]
changes = itertools.count()


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def kill_later():
    timer = threading.Timer(1, kill)
    timer.daemon = True
    timer.start()


def fill_disk():
    with suppress(OSError), open(filler, "wb", buffering=0) as file:
        while True:
            file.write(bytes(2**20))


def hear(event, details):
    writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in _CHANGES) and next(changes) == int(after):
        {"kill": kill, "late-kill": kill_later, "full-disk": fill_disk}[fault]()


sys.addaudithook(hear)
main(arguments)
