"""The command line: it parses arguments, calls the library and prints.

Each command is the `command` of the module that has its name, imported only when it is used.
"""

import importlib
import io
import logging
import sys
from typing import Any

import click

from stackgen.cli.options import AS_A_PROGRAM, project_option, site_option
from stackgen.errors import Exit, StackgenError, suggest
from stackgen.version import __version__

GROUPS = {
    "Everyone": ("init", "doctor", "list", "show"),
    "Packagers": (
        "new",
        "import",
        "lint",
        "render",
        "build",
        "sanity",
        "outdated",
        "bump",
        "pin",
        "schema",
    ),
    "CI maintainers": ("verify", "mirror", "sbom", "audit"),
    "Cluster admins": (
        "adopt",
        "deploy",
        "status",
        "test",
        "remove",
        "release",
        "export",
        "catalog",
    ),
    "Admins of a live tree": ("promote", "history", "diff", "rollback", "uses"),
}
"""The commands, by who uses them."""
COMMANDS = tuple(name for names in GROUPS.values() for name in names)
_INTERRUPTED = 130


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


_PROGRESS = _ToStandardError()


class _Commands(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Run as a program, which has read nothing yet and so can record all of its inputs."""
        return self.main(*arguments, obj=AS_A_PROGRAM, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]  # The submodule `list` hides the builtin.

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"{__name__}.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for who, names in GROUPS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(who):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(limit=sys.maxsize))
                        for name, command in commands.items()
                        if command
                    ]
                )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not (ctx.resilient_parsing or args[0].startswith("-")):
            ctx.fail(f'no command named "{args[0]}"; {suggest(args[0], COMMANDS)}')
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except StackgenError as error:
            click.echo(error, err=True)
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise
        except OSError as error:
            # A file with a name is one that the user pointed us at; the rest is the machine.
            place = f"{error.filename}: " if error.filename else ""
            click.echo(f"{place}{error.strerror or error}", err=True)
            ctx.exit(Exit.BAD_INPUT if error.filename else Exit.COULD_NOT_CHECK)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="stackgen")
@project_option
@site_option
def main(project: object, site: object) -> None:
    """One package model for EasyBuild and Spack: render, verify, build and deploy."""
    log = logging.getLogger("stackgen")
    log.setLevel(logging.INFO)
    log.addHandler(_PROGRESS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
