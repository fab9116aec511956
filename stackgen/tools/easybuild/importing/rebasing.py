"""What becomes of an easyconfig's own parameters when its build moves to the site's toolchain."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from stackgen.model.gpu import EASYBUILD_PARAMETER
from stackgen.tools.easybuild.importing import dependencies
from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.known import KnownSoftware
from stackgen.tools.easybuild.importing.parameters import OF_ANY_EASYBLOCK
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.importing.tables import tables
from stackgen.tools.easybuild.importing.templates import resolve
from stackgen.tools.easybuild.render.os_prefixes import filled, variables_of

_OF_THE_SITE = (
    *dependencies.KEYS,
    "versionsuffix",
    "toolchain",
    "buildstats",
    *EASYBUILD_PARAMETER.values(),
)
_DOCUMENTATION = re.compile(
    r"citing|usage|examples|docpaths|\w+_contacts|software_license(_urls)?|hidden|deprecated"
    r"|mod(un)?loadmsg|download_instructions|postinstallmsgs"
)


def suffix_of(config: Easyconfig) -> str:
    """The version suffix without the versions of dependencies, which the site now decides."""
    suffix: str = config.get("versionsuffix", "")
    for key in dependencies.KEYS if suffix else ():
        for dependency in as_list(config.get(key)):
            if isinstance(dependency, tuple | list) and dependency:
                suffix = re.sub(rf"-{re.escape(str(dependency[0]))}-\d[^-]*", "", suffix)
    return suffix


def beside_the_build(config: Easyconfig) -> dict[str, Any]:
    """The parameters that a recipe has no key for, and that hold whatever the easyblock is."""
    return {name: config.get(name) for name in config.parameters if _stays(name)}


def _stays(name: str) -> bool:
    return name in OF_ANY_EASYBLOCK or bool(_DOCUMENTATION.fullmatch(name))


def without_pins(config: Easyconfig, kept: Mapping[str, Any]) -> dict[str, Any]:
    """Of the parameters that stay as they are, those that can on the site's toolchain."""
    # A source's name may hold the suffix that the file had.
    old = {k: v for k, v in config.templates.items() if k.startswith(("toolchain_", "versionsuf"))}
    return {name: resolve(value, old) for name, value in kept.items() if name not in _OF_THE_SITE}


def losses(
    config: Easyconfig, kept: Mapping[str, Any], known: KnownSoftware
) -> Iterator[tuple[str, str]]:
    """Each kept parameter that cannot mean on this site what it did, with the reason."""
    for _, software in dependencies.named(config):
        names = known.counterpart(software).names if software else ()
        entry = known.supply.provided.get(names[0]) if names else None
        if software and entry and entry.is_external and not entry.easybuild:
            uses = [rf"EB(ROOT|VERSION){re.escape(dependencies.environment_name(software))}\b"]
            if start := tables().version_templates.get(software.lower()):
                uses.append(rf"%\({start}(short|maj|min)?ver\)s")
            for name, value in filled(kept, variables_of(names[0], entry)).items():
                if name not in _OF_THE_SITE and (use := re.search("|".join(uses), repr(value))):
                    yield (
                        name,
                        f"{name}: the site's {software} does not set {use[0]}",
                    )
