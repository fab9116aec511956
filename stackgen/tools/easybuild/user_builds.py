"""Sets a user's own `eb` up to find a tree's builds, and to install beside it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from stackgen.model import Build, Site
from stackgen.model.machine import target_flags
from stackgen.tools.easybuild.render.commands import software_variable
from stackgen.tools.easybuild.render.systems import optimisation
from stackgen.tools.module_text import (
    IS_LMOD,
    ModuleCode,
    Piece,
    prepend_path,
    set_variable,
    with_new_names,
)
from stackgen.tools.reuse import (
    OWN_FOLDER,
    USERS_FOLDER,
    Audience,
    OfferedInstallation,
    ReusableBuild,
    UserSetup,
)

_CONFLICT = re.compile(r'^(conflict(?: |\("))[^\s"]+', re.MULTILINE)
_MODULE_TOOL = ModuleCode(
    "", f"if {{!{IS_LMOD}}} {{setenv EASYBUILD_MODULES_TOOL EnvironmentModules}}"
)


def offered(installed: ReusableBuild) -> OfferedInstallation:
    """`eb` looks for flat names, and learns from `$EBROOT…` where a dependency is."""
    build, module = installed.build, installed.module
    facts = {
        "optarch": optimisation(build),
        "cuda": [each.easybuild for each in build.gpus if each.platform == "cuda"],
    }
    facts = {name: value for name, value in facts.items() if value and build.partition != "common"}
    if installed.made_by == "easybuild":
        is_missing = not installed.is_published_flat
        return OfferedInstallation(
            facts, {installed.flat_names[build]: module} if is_missing else {}
        )
    names = {flat: _name(each, flat) for each, flat in installed.flat_names.items()}
    software = build.recipe.name_in("easybuild")
    values = {
        "EBROOT": str(installed.prefix),
        "EBVERSION": build.recipe.version_in("easybuild", build.version),
    }
    lines = [
        set_variable(software_variable(kind, software), [value]).in_syntax(installed.syntax)
        for kind, value in values.items()
    ]
    module = _CONFLICT.sub(lambda found: found[1] + software, with_new_names(module, names), 1)
    return OfferedInstallation(
        facts, {names[installed.flat_names[build]]: "\n".join([module, *lines, ""])}
    )


def offered_by_site(site: Site) -> dict[str, Any]:
    """A partition may have no compiled build of its own to learn these from."""
    facts: dict[str, Any] = {"cuda": [x.easybuild for x in site.gpus if x.platform == "cuda"]}
    with suppress(ValueError):  # Then its builds are refused, with the reason.
        facts |= {"optarch": target_flags(site.target, site.compiler)} if site.target else {}
    return facts


def _name(build: Build, flat: str) -> str:
    """It names no toolchain: what Spack built stands on none of EasyBuild's."""
    return f"{build.recipe.name_in('easybuild')}/{flat.partition('/')[2]}"


def user_setup(audiences: Sequence[Audience], syntax: str) -> UserSetup:
    facts = [each for audience in audiences for each in audience.facts]
    settings: dict[str, Piece] = {
        "PREFIX": USERS_FOLDER,
        # A centre's configuration file may set these, which would go over the prefix.
        "INSTALLPATH": USERS_FOLDER,
        "MODULE_NAMING_SCHEME": "EasyBuildMNS",
        "MODULE_SYNTAX": syntax.capitalize(),
        "USE_EXISTING_MODULES": "1",
    }
    if flags := {each["optarch"] for each in facts if "optarch" in each}:
        # Compilers of several ages differ in what they know; the plainest flags suit them all.
        settings["OPTARCH"] = min(sorted(flags), key=len)
    if cuda := sorted({name for each in facts for name in each.get("cuda", ())}):
        settings["CUDA_COMPUTE_CAPABILITIES"] = ",".join(cuda)
    statements = [set_variable(f"EASYBUILD_{name}", [value]) for name, value in settings.items()]
    return UserSetup(
        [*statements, _MODULE_TOOL, prepend_path("MODULEPATH", [USERS_FOLDER, "/modules/all"])],
        {x.name: [prepend_path("MODULEPATH", [OWN_FOLDER, f"/{x.modules}"])] for x in audiences},
    )
