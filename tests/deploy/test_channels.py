"""Trying a change in a channel, and promoting it."""

import os

import pytest

from tests.deploy.cluster import NOW

pytestmark = pytest.mark.long


def test_users_get_the_very_installations_that_were_tested(stack):
    stack.package("base", 2)
    stack.package("other", 2)
    stack.package("extra", 1, "base")
    stack.site("top", "other", "extra")
    stack.run("deploy", "--channel=testing")
    assert (stack.says("top"), stack.says("top", "testing")) == (
        "top 1 on base 1",
        "top 1 on base 2",
    )
    tested = stack.field("prefix", "status", "--channel=testing", "--check")
    assert stack.field("change", "diff", "testing") == {
        **dict.fromkeys(["base/1.0", "other/1.0", "top/1.0"], "changed"),
        "extra/1.0": "added",
    }

    # A library takes its rebuilt dependents along, and nothing else.
    assert list(stack.field("change", "promote", "testing", "base", "--dry-run")) == [
        "base/1.0",
        "top/1.0",
    ]
    assert len(stack.rows("history")) == 1
    stack.run("promote", "testing", "base")
    assert (stack.says("top"), stack.says("other")) == ("top 1 on base 2", "other 1")
    stack.run("promote", "testing")
    assert stack.field("prefix", "status", "--check") == tested
    assert stack.rows("promote", "testing") == []

    stack.run("rollback")
    assert list(stack.field("change", "promote", "testing")) == ["extra/1.0", "other/1.0"]


def test_nothing_newer_is_undone(stack):
    stack.package("base", 2)
    stack.run("deploy", "--channel=testing")
    stack.package("base", 1)
    stack.package("other", 2)
    stack.package("late", 1, "base")
    stack.site("top", "other", "late")
    stack.run("deploy")
    refusal = stack.run("promote", "testing", code=1).stderr
    assert "late/1.0 (easybuild) would not get the base/1.0" in refusal

    stack.run("remove", "late")
    stack.site("top", "other")
    stack.package("top", 3, "base")
    stack.run("deploy")
    assert (
        "top/1.0 (easybuild): the live module has changed"
        in stack.run("promote", "testing", code=1).stderr
    )
    assert stack.says("top") == "top 3 on base 1"

    stack.package("base", 2)
    stack.run("deploy", "base", "--channel=testing")
    assert stack.says("other", "testing") == "other 2"
    stack.run("promote", "testing")
    assert (stack.says("top"), stack.says("other")) == ("top 3 on base 2", "other 2")


def test_a_removal_and_a_default_wait_in_the_channel_too(stack):
    stack.package("other", versions=("1.0", "1.1", "2.0"))
    stack.site("top", "other@1.1", "other@2.0", deploy={"defaults": {"other": "1.1"}})
    stack.run("deploy", "--channel=fix")
    stack.run("remove", "other/1.0", "--channel=fix")
    assert stack.shell("module load other; echo $LOADEDMODULES") == "other/1.0"
    stack.run("promote", "fix")
    assert stack.shell("module load other; echo $LOADEDMODULES") == "other/1.1"
    assert "other/1.0" not in stack.field("state", "status", "--check")


def test_a_channel_is_spared_until_it_is_ended_and_is_not_promoted_if_damaged(stack):
    stack.package("other", 2)
    stack.run("deploy", "--channel=testing")
    assert stack.rows("remove", *NOW) == []
    prefix = stack.prefix_of("other", "testing")
    (prefix / "data").unlink()
    assert "data" in stack.run("promote", "testing", code=1).stderr
    assert 'did you mean "testing"' in stack.run("promote", "testin", code=2).stderr
    assert "cannot name a channel" in stack.run("deploy", "--channel=../x", code=2).stderr

    stack.run("remove", "--channel=testing")
    assert stack.says("other", "testing") == "other 1"
    os.utime(prefix.parent, (0, 0))
    assert stack.rows("remove", "--unused") == []
    assert [row["key"] for row in stack.rows("remove", *NOW)] == [prefix.parent.name]
