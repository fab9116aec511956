"""A released import path of `stackgen.runtimes`."""

from stackgen.runtimes import (
    RUNTIMES,
    SANDBOXES,
    Host,
    Runtime,
    Sandbox,
    choose_sandbox,
    open_runtime,
)

__all__ = ["RUNTIMES", "SANDBOXES", "Host", "Runtime", "Sandbox", "choose_sandbox", "open_runtime"]
