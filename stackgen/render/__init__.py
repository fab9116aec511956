"""Turns a stack into EasyBuild's and Spack's files. Only `output` touches the disk."""

from stackgen.render.output import compare_output, write_output
from stackgen.render.stack import render

__all__ = ["compare_output", "render", "write_output"]
