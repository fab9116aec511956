"""The manual says nothing that the code does not do."""

import importlib
import inspect
import operator
import re
import shlex
import shutil
import subprocess
import sys

import click
import pytest
import yaml

from stackgen import parse_recipe
from stackgen.cli import main
from tests.helpers.docs import PAGES, ROOT, examples

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def test_the_references_are_up_to_date():
    command = [sys.executable, ROOT / "scripts" / "reference", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def links(page):
    """The path and the anchor of each link into the repository."""
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)


@every_page
def test_every_link_leads_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    linked = {(index.parent / path).resolve() for path, _ in links(index)}
    assert set(PAGES) - linked == {index, ROOT / "README.md"}


@every_page
def test_every_command_line_parses(page):
    shell = "\n".join(examples(page, "sh")).replace("\\\n", "")
    lines = re.findall(r"(?:^|&& )(stackgen [^|>&;\n]+)", shell, re.MULTILINE)
    text = page.read_text(encoding="utf-8")
    lines += re.findall(r"^\$ (stackgen .*)", text, re.MULTILINE)
    lines += re.findall(r"`(?:srun [^`]*? )?(stackgen [^`]+)`", text)
    for line in lines:
        _, name, *words = shlex.split(line, comments=True)
        command = main.get_command(click.Context(main), name)
        assert command, line
        values, surplus, _ = command.make_parser(click.Context(command)).parse_args(words)
        assert not surplus, line
        for option in command.params:
            if isinstance(option.type, click.Choice) and isinstance(values.get(option.name), str):
                assert values[option.name] in option.type.choices, line


@pytest.mark.parametrize(
    "example", examples("docs/reference/recipe.md", "yaml"), ids=lambda text: text[:12]
)
def test_each_recipe_example_fits_into_the_first(example):
    first = yaml.load(examples("docs/reference/recipe.md", "yaml")[0], yaml.BaseLoader)
    own = yaml.load(example, yaml.BaseLoader)
    rest = (yaml.dump({key: value}) for key, value in first.items() if key not in own)
    recipe = parse_recipe(example + "".join(rest))
    assert set(own) <= recipe.model_fields_set


def test_the_example_site_renders(workspace, tmp_path):
    example = examples("docs/reference/site.md", "yaml")[0]
    workspace.write("site/cluster.yaml", example)
    assert workspace.run("render", "--out", tmp_path / "out").exit_code == 0
    assert len(list(tmp_path.rglob("*.eb"))) == 3


@pytest.mark.parametrize(
    "example", examples("docs/reference/api.md", "python"), ids=lambda text: text[:24]
)
def test_the_python_examples_hold(example, tmp_path):
    assert "assert " in example
    assert subprocess.run([sys.executable, "-c", example], cwd=tmp_path).returncode == 0


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_that_runs_the_tests_passes_actionlint():
    assert subprocess.run(["actionlint", ROOT / ".github/workflows/test.yml"]).returncode == 0


def test_every_name_on_the_api_page_is_there_with_its_parameters():
    tables = re.split(r"^\| In `", (ROOT / "docs/reference/api.md").read_text(), flags=re.M)[1:]
    assert len(tables) == 5
    for block in tables:
        module = importlib.import_module(block.partition("`")[0])
        cells = re.findall(r"^\| (`.*?) \|", block.partition("\n\n")[0], re.M)
        for name, arguments in re.findall(r"`([\w.]+)(.*?)`", " ".join(cells)):
            found = operator.attrgetter(name)(module)
            for keyword in re.findall(r"(\w+)=", arguments):
                assert keyword in inspect.signature(found).parameters, name
