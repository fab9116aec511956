"""Which builds cannot be made as their easyconfig means on EasyBuild's system toolchain."""

import re

from stackgen.errors import UnavailableError
from stackgen.model.build import Build
from stackgen.tools.easybuild.render.parameters import sections_of, stated_parameters
from stackgen.tools.easybuild.render.toolchain_options import (
    is_a_flag,
    meaningful,
)

REMEDY = "give it a `toolchain` such as foss/2025b, or list its easyconfig as a `collection` entry"
_READS_OPTION = re.compile(r"""toolchain\.options(?:\.get\(|\[)['"](\w+)""")


def why_it_needs_one(build: Build) -> str:
    """Nothing where its `toolchainopts` can all be carried over as flags."""
    if not build.toolchain.is_system or build.is_pinned or build.collected:
        return ""
    options = meaningful(stated_parameters(build).get("toolchainopts"))
    read = _read_by_easyblock(build) if options else set()
    if not (lost := [name for name in options if name in read or not is_a_flag(name)]):
        return ""
    return (
        f"{build.spec} needs a real toolchain: the system toolchain cannot give it the "
        f"toolchainopts {', '.join(lost)}"
    )


def _read_by_easyblock(build: Build) -> set[str]:
    from stackgen.tools.easybuild.importing.tables import easyblock_source

    named = [each.easyblock for each in sections_of(build) if each.easyblock]
    if not (named or build.recipe.is_native):
        return set()
    try:
        source = easyblock_source(named[-1] if named else None, build.recipe.name_in("easybuild"))
    except UnavailableError:
        return set()
    return set(_READS_OPTION.findall(source))
