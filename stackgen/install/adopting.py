"""Puts on record in a store an installation that lies in an old tree."""

from datetime import UTC, datetime
from pathlib import Path

from stackgen.building.builder import Builder, BuildJob
from stackgen.building.diagnosis import BuildError
from stackgen.install.finder import InstallationFinder
from stackgen.install.staging import staged_module
from stackgen.model.build import licence_group
from stackgen.store import Installation
from stackgen.store.licences import is_closed
from stackgen.support.files import reset_dir
from stackgen.support.locks import locked


def adopt(job: BuildJob, finder: InstallationFinder, builder: Builder) -> Installation:
    """Only its record and its module are written, and both in the store."""
    build, store, group = job.build, builder.store, licence_group(job.build)
    assert build.adopted
    if not (prefix := Path(build.adopted.prefix)).is_dir():
        raise BuildError(f"{prefix} is gone", hint="remove its entry from the site")
    if group and not is_closed(prefix, group):
        hint = "close it yourself, since stackgen never changes an adopted installation"
        raise BuildError(f'{prefix} is open to users outside the group "{group}"', hint=hint)
    with locked(store.work / job.folder.name, builder.runtime.cancelled):
        if not (built := finder.built(build)):
            store.start(job.folder.name, None)
        reset_dir(job.modules)
        outcome = builder.adopt(job)
        staged = staged_module(builder, job, outcome)
        if built:
            installation = staged.onto(built)
        else:
            described = finder.describe(build)
            installation = Installation(
                **dict(described) | {"ingredients": outcome.ingredients or described.ingredients},
                **staged.model_dump(exclude={"format"}),
                key=job.folder.name,
                identity=finder.identity.hash(build),
                origin="adopted",
                tool_version=outcome.tool_version,
                created=datetime.now(UTC),
                prefix=prefix,
                dependencies=tuple(each.key for each in job.needs.values()),
                group=group,
                has_inventory=False,
            )
        store.write_module(installation, job.modules.name)
        if not built:
            store.finish_adopted(installation)
    return installation
