"""The files of EasyBuild's side: an easyconfig a build, the patches beside it, and an easystack."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from stackgen.model.build import Build, Stack
from stackgen.model.site import Site
from stackgen.support.credentials import strip_credentials
from stackgen.support.easyconfig_syntax import assignment
from stackgen.tools.easybuild.render.parameters import (
    easyconfig_parameters,
    omits_build,
    sections_of,
)
from stackgen.tools.easybuild.render.sources import file_name, source_notices
from stackgen.tools.easybuild.render.toolchain_options import for_the_easyblock
from stackgen.tools.easybuild.site_options import site_options
from stackgen.tools.rendered import RenderedFiles
from stackgen.tools.templates import fill_template

EASYSTACK = "easystack.yaml"

# The usual order, in paragraphs. Parameters that are not listed go before the sanity check.
_BEFORE = (
    ("easyblock",),
    ("name", "version", "versionsuffix"),
    ("homepage", "description"),
    ("whatis", "docurls"),
    ("toolchain", "toolchainopts"),
    ("github_account", "source_urls", "sources", "patches", "checksums"),
    ("builddependencies",),
    ("dependencies",),
    ("cuda_compute_capabilities", "amdgcn_capabilities"),
    ("start_dir", "skipsteps", "maxparallel", "keeppreviousinstall"),
    ("preconfigopts", "configure_cmd", "configopts", "unrecognized_configure_options"),
    ("prebuildopts", "build_cmd", "buildopts"),
    ("preinstallopts", "install_cmd", "installopts"),
    ("postinstallcmds",),
)
_AFTER = (
    ("sanity_check_paths",),
    ("sanity_check_commands",),
    ("modextrapaths", "modextravars", "modluafooter", "modtclfooter"),
    ("moduleclass",),
)
_LISTED = {name for paragraph in _BEFORE + _AFTER for name in paragraph}


def easyconfig_path(build: Build) -> str:
    """Where a build's easyconfig goes below `easybuild/`, as in `p/Prims/Prims-1.10.eb`."""
    name, _, version = build.module.partition("/")
    for section in reversed(sections_of(build)):
        prefix = section.parameters.get("versionprefix")
        if prefix is not None and re.fullmatch(r"[\w.+-]*", str(prefix)):
            version = f"{prefix}{version}"
            break
    letter = name[0].lower() if name[0].isalpha() else "0"
    return f"{letter}/{name}/{name}-{version}.eb"


def easybuild_files(build: Build, site: Site, guarded: bool = True) -> RenderedFiles:
    """One build's easyconfig and the files beside it, by their paths below `easybuild/`."""
    path = easyconfig_path(build)
    if build.collected:
        text = strip_credentials(build.collected.content.decode(errors="replace"))
        own = {f"{posixpath.dirname(path)}/{n}": each for n, each in build.package.files.items()}
        return RenderedFiles({path: text.encode(), **own})
    parameters = easyconfig_parameters(build, site, guarded)
    rendered = RenderedFiles()
    laid_out = list(paragraphs(parameters))
    rendered.add(
        path, fill_template("easybuild/easyconfig.eb.j2", recipe=build.name, paragraphs=laid_out)
    )
    beside = {patch.file_name: patch.file for patch in build.steps.patches if patch.file}
    for file, digest in build.steps.files.items():
        beside[posixpath.normpath(file) if omits_build(build) else file_name(file, digest)] = file
    for section in sections_of(build):
        beside |= {posixpath.normpath(file): file for file in section.files}
    for name, file in beside.items():
        rendered.add(f"{posixpath.dirname(path)}/{name}", build.package.files[file])
    rendered.notices += [f"EasyBuild: {build.module}: {each}" for each in _notices(build, site)]
    return rendered


def render_easybuild(stack: Stack) -> RenderedFiles:
    """All of `easybuild/`."""
    rendered = RenderedFiles()
    builds = stack.for_tool("easybuild")
    entries = []
    for build in builds:
        if not build.collected:
            rendered.update(easybuild_files(build, stack.site), owner=build.name)
            flags = easyblock_variables(build)
            options = {"minimal-build-env": build_environment(flags)} if flags else {}
            entries.append(_easystack_entry(posixpath.basename(easyconfig_path(build)), options))
        elif build.request and build.request.collection:
            group = {"group": build.request.group} if build.request.group else {}
            options = site_options(build, stack.site) | group
            entries.append(_easystack_entry(build.request.collection, options))
    rendered.add(EASYSTACK, fill_template("easybuild/easystack.yaml.j2", easyconfigs=entries))
    if any(build.adopted for build in builds):
        rendered.notices.append("EasyBuild: put the adopted trees' modules on the module path")
    if paths := stack.site.easybuild.robot_paths:
        rendered.notices.append(f"EasyBuild: add {':'.join(paths)} to the robot path")
    if any(build.steps.smoke for build in builds):
        rendered.notices.append(
            "EasyBuild: an easyconfig cannot hold smoke tests; `build` and `deploy` run them"
        )
    return rendered


def _easystack_entry(name: str, options: Mapping[str, str]) -> str:
    return f"{name}: {json.dumps({'options': options})}" if options else name


def easyblock_variables(build: Build) -> dict[str, str]:
    """The flags that stand for its `toolchainopts`, where it has an easyblock of its own."""
    if (
        not (build.toolchain.is_system and build.recipe.is_native)
        or build.is_pinned
        or build.collected
    ):
        return {}
    return for_the_easyblock(
        next(
            (
                x.parameters["toolchainopts"]
                for x in sections_of(build)[::-1]
                if "toolchainopts" in x.parameters
            ),
            None,
        )
    )


def build_environment(variables: Mapping[str, str]) -> str:
    """The value of `--minimal-build-env`."""
    return ",".join(
        f"{name}:{value}" for name, value in ({"CC": "gcc", "CXX": "g++"} | {**variables}).items()
    )


def paragraphs(parameters: dict[str, Any]) -> Iterator[str]:
    others = tuple((name,) for name in parameters if name not in _LISTED)
    for names in _BEFORE + others + _AFTER:
        if not parameters.keys().isdisjoint(names):
            yield "\n".join([assignment(n, parameters[n]) for n in names if n in parameters])


def _notices(build: Build, site: Site) -> Iterator[str]:
    yield from source_notices(build)
    if build.compiler != site.for_toolchain(build.toolchain_name).compiler:
        yield f"%{build.compiler} is for Spack; here the toolchain {build.toolchain} decides"
    if build.request and (build.request.group or "").isdecimal():
        yield "an easyconfig needs a group's name, so only `build` and `deploy` restrict it"
