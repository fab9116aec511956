"""Installing with Spack where one solve cannot serve all builds."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from stackgen.building.builder import BuildJob, BuildOutcome
from stackgen.building.identity import BuildIdentity
from stackgen.model.build import Build, with_dependencies
from stackgen.runtimes import Runtime
from stackgen.runtimes.command import RuntimeCommand
from stackgen.store import Store
from stackgen.tools.spack.builder import SpackBuilder
from stackgen.tools.spack.collection_builder import CollectionBuilder
from stackgen.tools.spack.render.compilers import installed_first


class StagedBuilder(SpackBuilder):
    """Solves what stands on the site's compiler, or on the collection, once that is installed."""

    def __init__(self, identity: BuildIdentity, runtime: Runtime, store: Store) -> None:
        super().__init__(identity, runtime, store)
        self._all_keys: Mapping[Build, str] = {}
        self._prefixes: dict[Build, Path] = {}
        self._waiting: dict[Build, frozenset[Build]] = {}
        self._stages: dict[Build, SpackBuilder] = {}
        self._lock = threading.Lock()

    def prepare(self, keys: Mapping[Build, str], prefixes: Mapping[Build, Path]) -> None:
        self._all_keys, self._prefixes = keys, dict(prefixes)
        below = installed_first(with_dependencies(keys))
        self._waiting = {each: own for each, own in below.items() if not own <= prefixes.keys()}
        if missing := [each for each in keys if each.collected and not each.adopted]:
            stage = CollectionBuilder(self.identity, self.runtime, self.store)
            stage.prepare({each: keys[each] for each in missing}, prefixes)
            self._stages |= dict.fromkeys(missing, stage)
        super().prepare({b: key for b, key in keys.items() if b not in self._waiting}, prefixes)

    def install(self, job: BuildJob) -> BuildOutcome:
        return SpackBuilder.install(self._stage(job), job)

    def write_module(self, job: BuildJob, prefix: Path) -> BuildOutcome:
        return SpackBuilder.write_module(self._stage(job), job, prefix)

    def command(self, job: BuildJob, lines: Sequence[str]) -> RuntimeCommand:
        return SpackBuilder.command(self._stage(job), job, lines)

    def _stage(self, job: BuildJob) -> SpackBuilder:
        """A builder that has solved this job, and with it all others whose compilers are there."""
        if job.build not in self._waiting:
            return self._stages.get(job.build, self)
        with self._lock:
            self._prefixes |= {each: found.prefix for each, found in job.needs.items()}
            if (stage := self._stages.get(job.build)) and self._agrees(stage, job):
                return stage
            ready = [each for each, own in self._waiting.items() if own <= self._prefixes.keys()]
            keys = {each: self._all_keys[each] for each in with_dependencies(ready)}
            stage = SpackBuilder(self.identity, self.runtime, self.store)
            stage.prepare(keys, {b: own for b, own in self._prefixes.items() if b in keys})
            self._stages |= dict.fromkeys(ready, stage)
            return stage

    @staticmethod
    def _agrees(stage: SpackBuilder, job: BuildJob) -> bool:
        """False where an earlier solve has since installed a dependency under another hash."""
        solved = stage._solutions
        return all(
            solved[b].prefix == found.prefix for b, found in job.needs.items() if b in solved
        )
