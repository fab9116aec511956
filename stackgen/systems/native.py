"""No build system: one tool's own section of the recipe says how to build."""

from stackgen.systems.base import BuildSystem


class Native(BuildSystem):
    keys = ()
    compiles = False
    is_native = True
    easybuild_steps = ()
