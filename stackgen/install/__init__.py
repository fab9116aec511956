"""Builds with the real tools, in a container or on this machine, and what came of them."""

from stackgen.install.command import Command, Mount
from stackgen.install.gpus import Gpus, find_gpus
from stackgen.install.runtimes import RUNTIMES, Runtime, open_runtime

__all__ = ["RUNTIMES", "Command", "Gpus", "Mount", "Runtime", "find_gpus", "open_runtime"]
