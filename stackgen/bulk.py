"""For work that makes many lasting objects at once, such as reading thousands of recipes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def in_bulk() -> Iterator[None]:
    """Hold the cycle collector back. It would find nothing, and take a sixth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled and not gc.get_freeze_count():
            # This files the new objects as old ones, which spares them two rounds of collection.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
