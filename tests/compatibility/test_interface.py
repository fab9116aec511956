"""Every name, member, parameter, command and flag of the first release is still there."""

import json
from pathlib import Path

import click
import pytest

from tests.compatibility.interface import describe, describe_command, describe_name, differences


def test_todays_interface_includes_the_released_one():
    released = json.loads(Path(__file__).with_name("format-1.json").read_text())
    missing = differences(released, describe())
    assert not missing, "\n".join(missing)


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        (lambda a, b=1, c=2, *, d=3: None, []),
        (lambda a: None, ["f: parameter b is gone"]),
        (lambda a, c=2, b=1: None, ["f: parameter b has moved"]),
        (lambda a, *, b=1: None, ["f: parameter b is now keyword_only"]),
        (lambda a, b: None, ["f: parameter b is now required"]),
        (lambda a, b=2: None, ["f: parameter b no longer defaults to 1"]),
        (lambda a, b=1, *, c: None, ["f: new parameter c is required"]),
    ],
)
def test_a_function_may_only_gain_optional_parameters(today, expected):
    released = describe_name("f", lambda a, b=1: None)
    assert differences(released, describe_name("f", today)) == expected


def test_a_command_may_only_gain_flags_and_choices():
    def command(*choices, flags=("--tool",), required=False):
        option = click.Option(flags, type=click.Choice(choices), required=required)
        return describe_command("c", click.Command("c", params=[option]))

    released = command("a", "b")
    assert differences(released, command("a", "b", "c", flags=("--tool", "-t"))) == []
    assert differences(released, command("a")) == ["$ c --tool: b is not among its choices"]
    assert differences(released, command("a", "b", flags=("-t",))) == ["$ c --tool is gone"]
    assert differences(released, command("a", "b", required=True)) == [
        "$ c: --tool is now required"
    ]
