"""OSV records, written for these tests from the schema. None describes a real flaw."""

import json
import os
import shutil
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from tests.helpers.tools import OFFLINE, _can_go_offline

REPO = "https://github.com/example/hdf5"
FIX, START = "f" * 40, "a" * 40


def days_ago(days):
    return f"{datetime.now(UTC) - timedelta(days):%Y-%m-%d}T00:00:00Z"


def record(key, *affected, **keys):
    return {"id": key, "modified": days_ago(1), "affected": list(affected), **keys}


def events(*pairs):
    """From texts such as `fixed 1.2`."""
    return [dict([pair.split()]) for pair in pairs]


def by_tags(*tags, repo=REPO, span=(f"introduced {START}", f"fixed {FIX}"), **keys):
    commits = {"type": "GIT", "repo": repo, "events": events(*span), **keys}
    return {"ranges": [commits], "versions": list(tags)}


def by_range(*span, name="my-pkg", ecosystem="PyPI", kind="ECOSYSTEM", **keys):
    ranges = [{"type": kind, "events": events(*span)}]
    return {"package": {"ecosystem": ecosystem, "name": name}, "ranges": ranges, **keys}


def unrelated():
    """With these, a dump counts as those of GIT and PyPI."""
    return [
        record("T-8", by_range("introduced 0", name="other")),
        record("T-9", by_tags("1", repo="x.org/y")),
    ]


def write_dump(file, *records, method=zipfile.ZIP_DEFLATED):
    file.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(file, "w", method) as archive:
        for each in records:
            archive.writestr(f"{each['id']}.json", json.dumps(each))
    return file


def osv_scanner(bill, databases):
    """The command and the environment that scan a bill with no network."""
    if not (program := shutil.which("osv-scanner")) or not _can_go_offline():
        pytest.skip("osv-scanner is not on PATH, or there are no user namespaces")
    command = [*OFFLINE, program, "scan", "source", "--offline", "--format=json", "-L", bill]
    return command, os.environ | {"OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": str(databases)}
