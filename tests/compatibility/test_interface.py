"""A release's commands and flags, and the Python names that its manual shows, are still there."""

import importlib
import json
import re

import click

from stackgen.cli import main
from tests.compatibility import interface
from tests.compatibility.interface import describe_command, differences
from tests.compatibility.released import TODAY


def python_examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_todays_command_line_includes_the_released_one(released):
    described = json.loads(released.python(interface.__file__).stdout)
    assert len(described) > 100
    assert differences(described, describe_command("stackgen", main)) == []


def test_the_examples_of_its_api_page_still_run(released, tmp_path):
    examples = python_examples(released.root / "docs/api.md")
    assert examples
    TODAY.python("-c", "\n".join(examples), cwd=tmp_path)


def test_the_names_in_its_other_examples_are_still_there(released):
    text = "".join(
        each for page in released.root.glob("docs/*.md") for each in python_examples(page)
    )
    names = set(re.findall(r"\b(install|stackgen)\.(\w+)\(", text))
    assert ("install", "make_installer") in names
    for package, name in names:
        module = importlib.import_module("stackgen.install" if package == "install" else package)
        assert callable(getattr(module, name))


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
