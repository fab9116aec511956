"""A site's own records neither renew a dump nor stand in for one."""

import json

import pytest

from stackgen.audit.coverage import FEWEST_LOOSE
from tests.audit.records import by_range, days_ago, record, unrelated, write_dump


def records(database, days, count=1, name="other"):
    entry = by_range("introduced 7", name=name)
    return [record(f"{database}-{n}", entry, modified=days_ago(days)) for n in range(count)]


OLD, NEW, OWN = records("PYSEC", 1100), records("PYSEC", 1), records("SITE", 1, 3)
NAMING = records("SITE", 1, name="my-pkg")


@pytest.fixture
def audit_of(stack, tmp_path):
    """Audits a Python package against zip files and folders of loose records."""

    def audit_of(places):
        for place, found in places.items():
            path = tmp_path / "osv" / place
            if place.endswith(".zip"):
                write_dump(path, *found)
                continue
            for each in found:
                (path / each["id"]).parent.mkdir(parents=True, exist_ok=True)
                (path / f"{each['id']}.json").write_text(json.dumps(each))
        return stack.run("audit", "my-pkg", "--advisories", tmp_path / "osv")

    return audit_of


@pytest.mark.parametrize(
    "places",
    [
        {"PyPI.zip": OLD, ".": OWN[:1]},
        {"all.zip": OLD, "own": OWN},
        {"PyPI.zip": OLD, "own.zip": OWN},
        {"PyPI/all.zip": OLD, "PyPI": OWN},
        {"PyPI": OLD + OWN[:1]},
        {"PyPI.zip": OLD, ".": NAMING},
        {".": records("PYSEC", 1100, FEWEST_LOOSE) + OWN},
    ],
)
def test_an_old_dump_stays_old(audit_of, places):
    done = audit_of(places)
    assert done.exit_code == 3 and "needs newer records" in done.stdout
    assert "1,100 days old." in done.stdout and "these records are old" in done.stderr


@pytest.mark.parametrize("places", [{".": OWN}, {"GIT.zip": unrelated()[1:], ".": NAMING}])
def test_a_missing_dump_stays_missing(audit_of, places):
    done = audit_of(places)
    assert done.exit_code == 3 and "needs records for PyPI" in done.stdout


@pytest.mark.parametrize(
    "places",
    [
        {"PyPI.zip": NEW, ".": records("SITE", 1100, 3)},
        {"PyPI": NEW},
        {f"vulns/{n}": [each] for n, each in enumerate(records("PYSEC", 1, FEWEST_LOOSE))},
        {".": NAMING},
    ],
)
def test_recent_records_clear(audit_of, places):
    done = audit_of(places)
    assert done.exit_code == 0 and "1 clear" in done.stdout
