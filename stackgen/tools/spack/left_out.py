"""Keeps some variables out of the module that Spack writes, so that stackgen can write them.

Spack reads each value as a format before it applies its own filter, and fails on a brace. So the
package itself has to withhold them, and only from the command that writes the module.
"""

import shlex
from collections.abc import Iterable

from stackgen.model.build import Build
from stackgen.tools.spack.render.spelling import class_name

_VARIABLE = "STACKGEN_LEFT_OUT"
_CODE = """

def _leave_out(self, env, setup={cls}.setup_run_environment):
    import os

    setup(self, env)
    env.drop(*os.environ.get("{variable}", "").split())


{cls}.setup_run_environment = _leave_out
"""


def package_ending(build: Build) -> bytes:
    """What a store's copy of the build's `package.py` needs for `leaving_out`."""
    if not build.steps.module_env:
        return b""
    cls = class_name(build.recipe.name_in("spack"))
    return _CODE.format(cls=cls, variable=_VARIABLE).encode()


def leaving_out(names: Iterable[str]) -> str:
    """What goes before `spack module` in a shell."""
    return f"{_VARIABLE}={shlex.quote(' '.join(names))}"
