"""The files of Spack's side: a repository, and an environment that uses it."""

import json
import re
from collections.abc import Callable, Sequence

import yaml

from stackgen.model.build import Build, Stack
from stackgen.model.package import Package
from stackgen.model.site import Site
from stackgen.tools.rendered import Rendered
from stackgen.tools.spack.render.compilers import compiler_refusals
from stackgen.tools.spack.render.environment import (
    environment_notices,
    environment_refusals,
    environment_settings,
    spack_spec,
)
from stackgen.tools.spack.render.package import spack_package_files
from stackgen.tools.spack.render.shadowing import Repository, builtin
from stackgen.tools.spack.render.spelling import folder_name
from stackgen.tools.templates import fill_template

ENVIRONMENT = "spack.yaml"
COMPILERS = f"compilers/{ENVIRONMENT}"


def repository_path(site: Site) -> str:
    """Where the repository goes below `spack/`."""
    return "repo" if site.spack.is_legacy else f"spack_repo/{site.spack.namespace}"


def package_folder(package: Package, site: Site) -> str:
    """Where a package's files go below `spack/`."""
    name = folder_name(package.recipe.name_in("spack"), site.spack.is_legacy)
    return f"{repository_path(site)}/packages/{name}"


def spack_module(build: Build) -> str:
    """The name of the module that loads Spack's installation of a build."""
    recipe = build.recipe
    toolchain = f"-{build.toolchain_name}" if build.toolchain_name else ""
    is_labelled = f"{build.suffix}-".startswith(f"{toolchain}-")
    suffix = build.suffix if is_labelled else toolchain + build.suffix
    version = recipe.version_in("spack", build.version) + suffix
    # Spack makes this replacement in whatever name it is given.
    return f"{recipe.module_name('spack')}/{re.sub(r'[^A-Za-z0-9_.+-]', '_', version)}"


def render_spack(
    stack: Stack, having: Callable[[str], Sequence[Repository]] | None = None
) -> Rendered:
    """All of `spack/`. `having` gives the site's own repositories with a package of some name."""
    site = stack.site
    rendered = Rendered()
    for package in stack.packages.values():
        if "spack" not in package.recipe.skipped:
            others = having(package.recipe.name_in("spack")) if having else ()
            files = spack_package_files(package, stack, [builtin(stack), *others])
            rendered.update(files, f"{package_folder(package, site)}/")
    repository = repository_path(site)
    if not rendered.files:
        # Spack refuses a repository without this folder.
        rendered.add(f"{repository}/packages/.keep", b"")
    rendered.add(f"{repository}/repo.yaml", fill_template("spack/repo.yaml.j2", spack=site.spack))
    builds = stack.for_tool("spack")
    rendered.add(ENVIRONMENT, _environment(stack, builds, repository))
    if first := list(dict.fromkeys(each.own_compiler for each in builds if each.own_compiler)):
        rendered.add(COMPILERS, _environment(stack, first, f"../{repository}"))
        rendered.notices.append(
            f"Spack: install {COMPILERS} first, since it solves only for an installed compiler"
        )
    rendered.notices += environment_notices(stack)
    rendered.refusals += (*environment_refusals(stack), *compiler_refusals(stack))
    return rendered


def _environment(stack: Stack, builds: Sequence[Build], repository: str) -> bytes:
    specs = dict.fromkeys(spack_spec(build, stack) for build in builds)
    return fill_template(
        "spack/spack.yaml.j2",
        spack=stack.site.spack,
        repository=repository,
        specs=[json.dumps(spec) for spec in specs],
        settings=yaml.safe_dump(environment_settings(stack), sort_keys=False).rstrip(),
    )
