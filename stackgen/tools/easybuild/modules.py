"""Having EasyBuild write a build's module."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from stackgen.building.builder import Builder, BuildJob, BuildOutcome
from stackgen.errors import InputError
from stackgen.model.build import Build, with_dependencies
from stackgen.model.site import Site
from stackgen.model.tools import EasyBuildDependency
from stackgen.store import Installation, module_file
from stackgen.support.files import ensure_dir, write_tree
from stackgen.tools.easybuild.render.parameters import sections_of
from stackgen.tools.listing import ModuleListing
from stackgen.tools.module_help import mend_easybuilds
from stackgen.tools.module_text import with_encoding

Eb = Callable[[Sequence[str], Sequence[str]], None]
"""Runs `eb` on a job's easyconfig, with more arguments, after some shell lines."""
Action = Callable[[Builder, BuildJob, Path, Eb], str]

_FLAT_NAMES = "EasyBuildMNS"
_SCHEME = Path(__file__).with_name("scheme_script.py")
_FOOTERS = {"lua": "modluafooter", "tcl": "modtclfooter"}


def provided_module(builder: Builder, built: Installation, known: EasyBuildDependency) -> str:
    """The module that gave a build a provided dependency. Only eb knows its subtoolchain."""
    start = f"{known.name}/{known.version}"
    names = ModuleListing.read(builder.store.outside(built.modules)).provided
    names = names | {name: name for name in built.build_modules}
    return next((names[flat] for flat in names if flat.startswith(start)), start + known.suffix)


def refusals(build: Build, site: Site) -> Iterator[str]:
    """What the build asks of its module that EasyBuild would silently drop."""
    stated = {name for each in sections_of(build) for name, v in each.parameters.items() if v}
    own = _FOOTERS[site.modules.syntax]
    for syntax, other in _FOOTERS.items():
        if other in stated and own not in stated:
            yield (
                f"{other} has no effect on this site's {site.modules.syntax.title()} modules; "
                f"add {own}, or set `modules: {{syntax: {syntax}}}` in the site"
            )


def check_site_config(config: Mapping[str, str], site: Site) -> None:
    """Refuse a configuration of EasyBuild under which the site's modules cannot be written."""
    scheme = config.get("module-naming-scheme", _FLAT_NAMES)
    if scheme != _FLAT_NAMES and not site.modules.scheme:
        raise InputError(
            f"EasyBuild is configured for the module naming scheme {scheme}, which the site does "
            "not name; give the scheme's .py file as `modules.layout` in the site, or set "
            f"EASYBUILD_MODULE_NAMING_SCHEME={_FLAT_NAMES} for this run"
        )


def options(builder: Builder, job: BuildJob) -> list[str]:
    """What every call of `eb` is told about modules."""
    settings = builder.stack.site.modules
    naming = _naming_options(builder, job) if settings.scheme else []
    return [f"--module-syntax={settings.syntax.title()}", *naming]


def install(builder: Builder, job: BuildJob, prefix: Path, eb: Eb, *more: str) -> str:
    """Install into `prefix`, with the module below `job.modules`. Returns the module's text."""
    eb([f"--installpath-modules={builder.store.inside(job.modules)}", *more], ())
    folder, name = job.modules / "all", builder.module(job.build)
    named = job.work / "naming" / "listing.json"
    listing = (
        ModuleListing.model_validate_json(named.read_bytes()) if named.exists() else ModuleListing()
    )
    # For `hidden`, EasyBuild renames the module, and dependents would no longer find it.
    if hidden := module_file(folder, name.replace("/", "/.")):
        hidden.rename(hidden.with_name(hidden.name.removeprefix(".")))
    if not (file := module_file(folder, name)):
        return ""
    listing.model_copy(update={"hidden": bool(hidden)}).write(folder)
    file.write_bytes(text := with_encoding(mend_easybuilds(file.read_bytes())))
    return text.decode(errors="replace")


def write_alias(builder: Builder, job: BuildJob) -> BuildOutcome:
    """A `.modulerc` would count only in the folder of its target, so this copies the module."""
    target = job.needs[next(x.build for x in job.build.links if x.build and x.at_run_time)]
    file = module_file(builder.store.outside(target.modules), target.module)
    assert file
    name = job.build.module + (".lua" if file.suffix == ".lua" else "")
    write_tree(job.modules / "all", {name: file.read_bytes()})
    prefix = ensure_dir(job.folder / "software" / job.build.module)
    inside = builder.store.inside
    return BuildOutcome(inside(prefix), inside(job.modules) / "all", target.tool_version)


def rewrite(builder: Builder, job: BuildJob, prefix: Path, eb: Eb) -> str:
    """The same for the module alone. Nothing is written into `prefix`, not even eb's log."""
    within = prefix.relative_to(builder.store.inside(job.folder))
    logs = Path(*(".." for _ in within.parts), job.modules.name, "easybuild")
    flags = [
        "--module-only",
        f"--logfile-format={logs},easybuild-%(name)s-%(version)s-%(date)s.%(time)s.log",
        *([] if builder.stack.site.modules.scheme else _naming_options(builder, job)),
    ]
    return install(builder, job, prefix, eb, *flags)


def _naming_options(builder: Builder, job: BuildJob) -> list[str]:
    """Write stackgen's naming scheme, and the site's, into the job's folder, and select it."""
    module = builder.module(job.build)
    # An installation's folder keeps the name that its first module had.
    installed = (
        each.relative_to(job.folder / "software") for each in job.folder.glob("software/*/*")
    )
    settings = {
        "module": module,
        "subdir": str(next(installed, module)),
        "ours": [builder.module(each) for each in with_dependencies([job.build])],
    }
    files = {_SCHEME.name: _SCHEME.read_bytes(), "settings.json": json.dumps(settings).encode()}
    if scheme := builder.stack.site.modules.scheme:
        files["site_scheme.py"] = scheme.encode()
    write_tree(job.work / "naming", files)
    return [
        f"--include-module-naming-schemes={builder.store.inside(job.work)}/naming/*.py",
        "--module-naming-scheme=StackgenMNS",
        "--disable-fixed-installdir-naming-scheme",
    ]
