"""`--env` and `--unset`, for the commands that read easyconfigs and Spack packages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def variables_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the parameter `variables`: all that a file may know of the environment."""

    @click.option(
        "--env",
        multiple=True,
        metavar="NAME=VALUE",
        help="A variable for easyconfigs and Spack packages, which see none of your own.",
    )
    @click.option(
        "--unset",
        multiple=True,
        metavar="NAME",
        help="A variable that those files should see as not set.",
    )
    @wraps(command)
    def with_variables(
        *args: Any, env: tuple[str, ...], unset: tuple[str, ...], **rest: Any
    ) -> None:
        command(*args, variables=_variables(env, unset), **rest)

    return with_variables


def _variables(assignments: tuple[str, ...], unset: tuple[str, ...]) -> dict[str, str]:
    if wrong := [each for each in assignments if "=" not in each[1:]]:
        raise click.BadParameter(f'"{wrong[0]}" is not NAME=VALUE', param_hint="'--env'")
    given = dict(each.split("=", 1) for each in assignments)
    if not unset:
        return given
    if both := [name for name in unset if name in given]:
        raise click.UsageError(f"{both[0]} is in both --env and --unset")
    from stackgen.importing import UNSET

    return given | dict.fromkeys(unset, UNSET)
