"""A changed package is built again on the libraries that each partition has already."""

import platform

import pytest

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the site is for x86-64"),
]


def test_only_the_changed_package_is_built(each_tool, cluster):
    cluster.program("base")
    cluster.program("middle", needs="base")
    partitions = {"login": {"target": "x86_64"}, "cpu": {"target": "x86_64_v2"}}
    cluster.site("top", partitions=partitions)
    for edition in (1, 2):
        cluster.program("top", edition, needs="middle")
        rows = cluster.rows("deploy", "--partition=cpu")
        assert {row["status"] for row in rows.values()} == {"passed"}
    assert {name for name, row in rows.items() if not row["reused"]} == {"top"}
