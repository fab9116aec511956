"""The module that a tool has just written for an installation."""

from stackgen.building.builder import Builder, BuildJob, BuildOutcome
from stackgen.building.diagnosis import BuildError, read_log
from stackgen.store import module_file
from stackgen.store.installation import StagedModule


def staged_module(builder: Builder, job: BuildJob, outcome: BuildOutcome) -> StagedModule:
    store, module = builder.store, builder.identity.module(job.build)
    is_there = store.outside(outcome.prefix).is_dir()
    if not (is_there and module_file(store.outside(outcome.modules), module)):
        summary = f"{builder.identity.tool} reported success, but did not make the module {module}"
        raise BuildError.from_output(summary, read_log(job.log), job.log)
    folders = dict.fromkeys((outcome.modules, *job.module_path_with(outcome.more_modules)))
    return StagedModule(module=module, modules=outcome.modules, module_path=tuple(folders))
