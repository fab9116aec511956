"""Having EasyBuild write a build's module."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from stackgen.errors import InputError
from stackgen.install.diagnosis import read_log
from stackgen.install.identity import plain
from stackgen.install.installer import Installer, Job
from stackgen.model.build import Build
from stackgen.model.site import Site
from stackgen.support.files import write_tree
from stackgen.tools.easybuild.render.parameters import sections_of

Eb = Callable[[Sequence[str], Sequence[str]], None]
"""Runs `eb` on a job's easyconfig, with more arguments, after some shell lines."""
Action = Callable[[Installer, Job, Path, Eb], str]

_FLAT_NAMES = "EasyBuildMNS"
_SCHEME = """\
from easybuild.tools.module_naming_scheme import easybuild_mns

class StackgenMNS(easybuild_mns.EasyBuildMNS):
    def det_install_subdir(self, ec):
        return {!r}
"""


def module_name(build: Build, site: Site) -> str:
    return build.module


def inputs(build: Build, site: Site) -> Iterator[object]:
    """What only EasyBuild knows that changes the module and not the files."""
    for section in sections_of(build):
        if section.parameters or section.omit:
            yield plain((section.parameters, section.omit), "easybuild")


def check_site_config(config: Mapping[str, str], site: Site) -> None:
    """Refuse a configuration of EasyBuild under which the site's modules cannot be written."""
    if (scheme := config.get("module-naming-scheme", _FLAT_NAMES)) != _FLAT_NAMES:
        raise InputError(
            f"EasyBuild is configured for the module naming scheme {scheme}, and stackgen "
            f"publishes flat names only, not hierarchical ones; set "
            f"EASYBUILD_MODULE_NAMING_SCHEME={_FLAT_NAMES} for this run"
        )


def options(installer: Installer, job: Job) -> list[str]:
    """What every call of `eb` is told about modules."""
    return ["--module-syntax=Tcl"]


def install(installer: Installer, job: Job, prefix: Path, eb: Eb, *more: str) -> str:
    """Install into `prefix`, with the module below `job.modules`. Returns the module's text."""
    eb([f"--installpath-modules={installer.store.inside(job.modules)}", *more], ())
    file = job.modules / "all" / installer.module(job.build)
    return read_log(file) if file.exists() else ""


def rewrite(installer: Installer, job: Job, prefix: Path, eb: Eb) -> str:
    """The same for the module alone. Nothing is written into `prefix`, not even eb's log."""
    # The installation's folder has the name that its first module had.
    subdir = prefix.relative_to(installer.store.inside(job.folder) / "software")
    write_tree(job.work, {"stackgen_mns.py": _SCHEME.format(str(subdir)).encode()})
    logs = Path(*[".."] * (len(subdir.parts) + 1), job.modules.name, "easybuild")
    flags = [
        "--module-only",
        "--disable-fixed-installdir-naming-scheme",
        f"--include-module-naming-schemes={installer.store.inside(job.work)}/stackgen_mns.py",
        "--module-naming-scheme=StackgenMNS",
        f"--logfile-format={logs},easybuild-%(name)s-%(version)s-%(date)s.%(time)s.log",
    ]
    return install(installer, job, prefix, eb, *flags)
