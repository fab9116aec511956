"""Which records are an ecosystem's dump. A site's own neither renew one nor stand in for one."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from stackgen.audit.records import Coverage, OsvRecords

FEWEST_LOOSE = 100
"""So many loose records of one database are a dump, whatever their folder is called."""


@dataclass(frozen=True)
class _Batch:
    """One ecosystem's records in a zip file, or its loose ones whose ids start alike."""

    ecosystem: str
    path: Path
    database: str | None
    """How the ids of loose records start, as `PYSEC`."""
    is_labelled: bool
    """Whether the zip file or a folder is named after the ecosystem."""


class CoverageCounter:
    """Counts the records as they are read."""

    def __init__(self) -> None:
        self._found: dict[_Batch, Coverage] = defaultdict(Coverage)

    def add(
        self, path: Path, labels: set[str], key: str | None, ecosystems: set[str], at: datetime
    ) -> None:
        """Count a record. Only a loose one is given with its id, as `key`."""
        database = None if key is None else re.split(r"[-\d]", key)[0]
        for each in ecosystems:
            is_labelled = each.lower() in labels
            # A record of several ecosystems is in the dump of each, so it shows none of them.
            if is_labelled or len(ecosystems) == 1:
                self._found[_Batch(each, path, database, is_labelled)].add(at)

    def settle(self, records: OsvRecords) -> None:
        """Give `records` the age of each ecosystem."""
        dumps = {
            batch: coverage
            for batch, coverage in self._found.items()
            if batch.database is None or batch.is_labelled or coverage.count >= FEWEST_LOOSE
        }
        records.has_no_dump = not dumps
        batches = dumps or self._found
        for ecosystem in {batch.ecosystem for batch in batches}:
            own = {batch: each for batch, each in batches.items() if batch.ecosystem == ecosystem}
            records.coverage[ecosystem] = _deciding(own)
        if records.coverage:
            records.total.newest = max(each.newest for each in records.coverage.values())


def _deciding(batches: dict[_Batch, Coverage]) -> Coverage:
    """The largest; or the one that most looks like a download, if that is older."""
    by_age = sorted(batches, key=lambda batch: batches[batch].newest)
    largest = max(by_age, key=lambda batch: batches[batch].count)
    download = max(by_age, key=lambda e: (e.is_labelled, e.database is None, batches[e].count))
    return batches[min(largest, download, key=by_age.index)]
