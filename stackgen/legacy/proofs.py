"""Whether an installation of format 1 is the very thing that a build would make today."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from stackgen.building.identity import BuildIdentity
from stackgen.legacy import early_hash, late_hash
from stackgen.model.build import Build, licence_group
from stackgen.store import Installation, Store
from stackgen.store.installation import StagedModule
from stackgen.support.digests import digest


class Proof(NamedTuple):
    """That an installation has a build's files."""

    module: StagedModule | None
    """Its module, if that is the build's too."""


def prove(
    identity: BuildIdentity,
    store: Store,
    build: Build,
    old: Installation,
    keys: Mapping[Build, str],
) -> Proof | None:
    """`keys` has those of the build's dependencies."""
    prefix = store.outside(old.prefix)
    if old.inputs.is_complete or old.tool != identity.tool or not _had_options(identity, prefix):
        return None
    if old.identity:
        if old.identity != late_hash.identity_of(identity, build, store.seen_at, keys):
            return None
        return Proof(store.read_module(old.key, late_hash.module_folder(identity, build)))
    # The early form left licensed software open to everyone.
    if licence_group(build) or not (inputs := early_hash.inputs(identity, build, prefix, False)):
        return None
    system = (1, identity.tool, identity.system.image, store.seen_at)
    needed = sorted(keys[each] for each in build.dependencies)
    revision = late_hash.revision(identity)
    if not old.key.endswith(digest(system, (old.module, revision), needed, *inputs)):
        return None
    modules = {keys[each]: identity.module(each) for each in build.dependencies}
    records = filter(None, map(store.read, modules))
    has_same_names = old.module == identity.module(build) and all(
        each.module == modules[each.key] for each in records
    )
    is_same = has_same_names and early_hash.inputs(identity, build, prefix, True)
    return Proof(StagedModule.of(old) if is_same else None)


def _had_options(identity: BuildIdentity, prefix: Path) -> bool:
    """Format 1 did not record the tool's options, but EasyBuild's own report has them."""
    if not identity.tool_options:
        return True
    try:
        reports = [each.read_text(errors="replace") for each in prefix.glob("easybuild/*report.md")]
    except PermissionError:
        return True
    options = (each for each in identity.settings.arguments if "***" not in each)
    relevant = [each for each in options if each in identity.tool_options]
    return all(_has_option(text, each) for text in reports for each in relevant)


def _has_option(report: str, option: str) -> bool:
    name, _, value = map(re.escape, option.partition("="))
    return bool(re.search(rf"{name}(?![\w-])\W{{0,2}}{value}", report))
