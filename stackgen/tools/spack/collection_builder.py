"""Installing what Spack has solved for the site's `collection` entries. It solves nothing again."""

import json
import os
import shlex
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stackgen.building.diagnosis import BuildError, read_log
from stackgen.errors import UnavailableError
from stackgen.model.build import Build
from stackgen.support.digests import digest
from stackgen.support.files import replace_file, reset_dir, write_tree
from stackgen.support.locks import locked
from stackgen.tools.spack.builder import SOLUTIONS, SpackBuilder
from stackgen.tools.spack.config import read_solutions
from stackgen.tools.spack.host import INQUIRY, answer
from stackgen.tools.spack.render.collection import collection_settings


class CollectionBuilder(SpackBuilder):
    """Its environment has each build as a root, by its hash."""

    def prepare(self, keys: Mapping[Build, str], prefixes: Mapping[Build, Path]) -> None:
        if self.runtime.isolated:
            raise UnavailableError(
                "Spack solves `collection` entries for this machine, so it cannot build them in a "
                "container; deploy with --runtime host"
            )
        own = {each: each.collected for each in keys if each.collected}
        lock: dict[str, Any] = {}
        nodes: dict[str, Any] = {}
        for lock in map(json.loads, {each.content for each in own.values()}):
            nodes |= lock["concrete_specs"]
        specs = {b: f"{nodes[each.address]['name']}/{each.address}" for b, each in own.items()}
        roots = {specs[build]: each.address for build, each in own.items()}
        lock |= {
            "roots": [{"hash": address, "spec": spec} for spec, address in roots.items()],
            "concrete_specs": dict(sorted(nodes.items())),
        }
        environment = self._adapt(collection_settings(self.stack.site))
        inputs = digest(self._spack.found, os.getuid(), environment, list(roots), self._spack.tree)
        self._plan = self.store.root / "plans" / f"spack-{inputs}"
        with locked(self._plan, self.runtime.cancelled):
            if not (self._plan / SOLUTIONS).exists():
                reset_dir(self._plan).chmod(stat.S_IRWXU | stat.S_ISGID)
                write_tree(self._plan, {"spack.lock": json.dumps(lock).encode()})
                self._write_environment(environment, list(roots))
                self._describe(list(roots))
        solved = dict(zip(roots, read_solutions(self._plan / SOLUTIONS), strict=True))
        self._solutions = {build: solved[spec] for build, spec in specs.items()}
        self._fetch_collection()

    def _describe(self, specs: list[str]) -> None:
        log = self.store.new_log(self._plan.name)
        line = shlex.join(["spack", "python", INQUIRY.name, "solution", *specs])
        if self.runtime.run(self._spack.in_plan(self._plan, [line]), log):
            raise BuildError.from_output("Spack could not read its solution", read_log(log), log)
        replace_file(self._plan / SOLUTIONS, json.dumps(answer(read_log(log))))
