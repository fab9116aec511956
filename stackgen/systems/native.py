"""No build system: one tool's own section of the recipe says how to build."""

from stackgen.systems.base import BuildSystem


class Native(BuildSystem):
    name = "native"
    easybuild_steps = ()
