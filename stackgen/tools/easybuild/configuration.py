"""Where EasyBuild takes its settings and a site's own code from, found without starting it."""

import ast
import configparser
import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from stackgen.store.circumstances import ExternalInput
from stackgen.support.digests import digest
from stackgen.support.files import read_file

HARMLESS_OPTIONS = frozenset(
    """accept-eula-for allow-use-as-root-and-accept-consequences buildpath cleanup-builddir
    cleanup-tmpdir color configfiles debug debug-lmod download-timeout github-org github-user
    failed-install-build-dirs-path failed-install-logs-path ignore-index ignore-locks info
    installpath installpath-modules installpath-software locks-dir logtostdout max-parallel
    module-naming-scheme module-syntax modules-tool output-style parallel prefix quiet repository
    repositorypath show-progress-bar silence-deprecation-warnings silence-hook-trigger sourcepath
    test-report-env-filter tmp-logdir tmpdir trace umask wait-on-lock-interval wait-on-lock-limit
    """.split()  # noqa: SIM905
)
"""These change no file of an installation, or stackgen sets them itself."""
_CODE = {
    "hooks": "the hook",
    "include-easyblocks": "the site's easyblock",
    "include-toolchains": "the site's toolchain",
}


def circumstances(
    options: Sequence[str], variables: Mapping[str, str], with_files: bool
) -> Iterator[ExternalInput]:
    """`options` count among the inputs themselves. `with_files` is for the configuration files."""
    from_variables = _from_variables(variables)
    for name in sorted(from_variables.keys() - HARMLESS_OPTIONS):
        label, value = f"EasyBuild's setting {name}", from_variables[name]
        yield ExternalInput(kind="setting", name=label, fingerprint=digest(value))
    for pattern in _patterns(options, variables, with_files):
        yield ExternalInput(kind="files", name="EasyBuild's configuration", path=pattern)
    yield from code_named(settings_of(options, variables, with_files))


def settings_of(
    options: Sequence[str], variables: Mapping[str, str], with_files: bool
) -> dict[str, str]:
    """Those in force, by the names of their options."""
    settings: dict[str, str] = {}
    for pattern in _patterns(options, variables, with_files):
        for file in sorted(glob.glob(pattern)):
            settings |= _settings_in(file)
    return settings | _from_variables(variables) | _given(options)


def code_named(settings: Mapping[str, str]) -> Iterator[ExternalInput]:
    """The files of the hooks, easyblocks and toolchains that some settings name."""
    for name, label in _CODE.items():
        for pattern in filter(None, map(str.strip, settings.get(name, "").split(","))):
            path = os.path.abspath(os.path.expanduser(pattern))
            yield ExternalInput(kind="files", name=label, path=path)
            for each in _imported_beside(path) if name == "hooks" else ():
                yield ExternalInput(kind="files", name="the hook's import", path=each)


def _given(options: Sequence[str]) -> dict[str, str]:
    return {name: value for name, _, value in (each[2:].partition("=") for each in options)}


def _from_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        name.removeprefix("EASYBUILD_").lower().replace("_", "-"): value
        for name, value in variables.items()
        if name.startswith("EASYBUILD_")
    }


def _patterns(options: Sequence[str], variables: Mapping[str, str], with_files: bool) -> list[str]:
    named = (_from_variables(variables) | _given(options)).get("configfiles", "").split(",")
    patterns = [*(_default_files(variables) if with_files else ()), *filter(None, named)]
    return list(map(os.path.abspath, patterns))


def _imported_beside(hook: str) -> list[str]:
    """Patterns for the modules and packages in a hook's folder that it imports, directly or not."""
    found: list[str] = []
    folder, pending = os.path.dirname(hook), [hook]
    while pending:
        for name in _imports(pending.pop()):
            for pattern in (f"{folder}/{name}.py", f"{folder}/{name}/*.py"):
                if pattern not in (hook, *found) and (files := glob.glob(pattern)):
                    found.append(pattern)
                    pending += files
    return sorted(found)


def _imports(file: str) -> Iterator[str]:
    """A file that cannot be read or parsed stops `eb`, which then says why."""
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(read_file(file))):
            if isinstance(node, ast.Import):
                yield from (each.name.partition(".")[0] for each in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module.partition(".")[0]


def _default_files(variables: Mapping[str, str]) -> Iterator[str]:
    for folder in reversed(variables.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")):
        yield os.path.join(folder, "easybuild.d", "*.cfg")
    own = variables.get("XDG_CONFIG_HOME", os.path.expanduser("~/.config"))
    yield os.path.join(own, "easybuild", "config.cfg")


def _settings_in(file: str) -> dict[str, str]:
    """A file that cannot be parsed stops `eb`, which then says why."""
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error, ValueError):
        parser.read(file, encoding="utf-8")
    return {name: value for section in parser.values() for name, value in section.items()}


def changes_the_build(option: str, value: object) -> bool:
    """Whether leaving out this option of an easystack's entry could give another installation."""
    if option in ("robot", "r"):
        return option == "robot" and "/" in str(value)
    return option not in HARMLESS_OPTIONS - {"accept-eula-for", "configfiles", "umask"}
