"""What EasyBuild can be told that a deploy could not honour."""

from collections.abc import Iterator, Mapping, Sequence

from stackgen.errors import InputError
from stackgen.model.build import Build
from stackgen.model.deployment import DeploySettings
from stackgen.model.site import Site
from stackgen.tools.easybuild import modules
from stackgen.tools.easybuild.render.parameters import sections_of, stated_parameters

_RENAMES = "would give the module a name that stackgen does not know"
_ONE_FOLDER = "needs an earlier installation in the same folder, and each build gets a new one"
_PARAMETERS = {
    "modaltsoftname": f"{_RENAMES}; set `easybuild.name` in the recipe",
    "versionprefix": f"{_RENAMES}; make it part of the version",
    "umask": "is no easyconfig parameter; set `deploy.umask` in the site, or the build's `group`",
    "modulealias": "is no easyconfig parameter; use `deploy.defaults`, or `modaliases`",
    "stop": "would end the build before its module is written; remove it",
    "module_only": _ONE_FOLDER,
    "skip": _ONE_FOLDER,
    "keeppreviousinstall": _ONE_FOLDER,
    "moddependpaths": "adds a folder of EasyBuild's own module tree, which is not published",
}
_LICENCE_SERVER = ("license_server", "license_server_port")
_PATHS = "is where stackgen decides: every path lies in the deployed tree"
_NO_BUILD = "would keep eb from installing the build as its recipe says"
_OPTIONS = {
    **dict.fromkeys(("prefix", "installpath", "subdir-software", "subdir-modules"), _PATHS),
    **dict.fromkeys(("installpath-software", "installpath-modules", "suffix-modules-path"), _PATHS),
    **dict.fromkeys(("job", "fetch", "stop", "module-only", "skip", "dry-run", "try"), _NO_BUILD),
    "module-syntax": "is set by `modules.syntax` in the site",
    "module-naming-scheme": "is set by `modules.layout` in the site",
    "set-default-module": "is set by `deploy.defaults` in the site",
    "hidden": "is set by a build's `hidden`",
    "group": "is set by `deploy.group`, or by a build's `group`",
    "umask": "is set by `deploy.umask` in the site",
}


def is_alias(build: Build) -> bool:
    """Whether it is only another name for its one dependency, as `Java/21` is."""
    easyblocks = (
        stated_parameters(build).get("easyblock"),
        *(x.easyblock for x in sections_of(build)),
    )
    return "ModuleRC" in easyblocks


def build_refusals(build: Build, site: Site, has_network: bool) -> Iterator[tuple[str, str]]:
    """Each parameter of a build that cannot be honoured, with the reason."""
    stated = {name: value for name, value in stated_parameters(build).items() if value}
    for name in stated:
        if name in _PARAMETERS:
            yield name, f"{name} {_PARAMETERS[name]}"
        elif name in _LICENCE_SERVER and not has_network:
            yield name, f"{name} needs a network; add {build.name} to the site's `deploy.network`"
    if "module" in stated.get("skipsteps", ()):
        yield "skipsteps", "skipsteps leaves out the module, so there would be nothing to publish"
    if is_alias(build) and not any(link.build and link.at_run_time for link in build.links):
        yield "", "the easyblock ModuleRC names a module that the site does not build; add that"
    for reason in modules.refusals(build, site):
        yield reason.split()[0], reason


def option_refusals(options: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The index of each of `deploy.easybuild_options` that cannot be honoured, with the reason."""
    for index, option in enumerate(options):
        name = option.partition("=")[0].removeprefix("--")
        if reason := _OPTIONS.get("try" if name.startswith("try-") else name):
            yield index, f"--{name} {reason}"


def check_configured_group(
    config: Mapping[str, str], deploy: DeploySettings, umask: int | None
) -> None:
    """EasyBuild's `group` closes all that it installs, and a deploy would open that again."""
    group = config.get("group", "").strip("'")
    is_closed = umask is not None and umask & 0o007 == 0o007
    if group and not (group == deploy.group and is_closed):
        raise InputError(
            f"EasyBuild is configured with `group = {group}`, so that nobody else can read what it "
            f"installs; say the same in the site, with `deploy: {{group: {group}, umask: 007}}`, "
            "or set EASYBUILD_GROUP to nothing for this run"
        )
