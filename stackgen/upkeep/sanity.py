"""Writes sanity checks into a recipe from what its builds have installed."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from stackgen.editing import FileEdit, ShapeError, edited, start_edit
from stackgen.errors import InputError, Problem
from stackgen.install.installed import installed_files
from stackgen.loading.document import parse_document
from stackgen.model import Build, Package
from stackgen.model.text import escape
from stackgen.store import Store
from stackgen.tools.evidence import BuildEvidence
from stackgen.tools.importing.versioning import when
from stackgen.upkeep.edits import edited_recipe

_PERL_MODULE = re.compile(r"lib/perl5/(?:[\w-]+-linux[\w-]*/)?((?:[A-Z]\w*/)*[A-Za-z]\w*)\.pm")


def plan_sanity(package: Package, builds: Sequence[Build], stores: Sequence[Store]) -> FileEdit:
    """Add what all installed `builds` have, and the recipe does not check yet."""
    found = {build: files for build in builds if (files := installed_files(build, stores))}
    if not found:
        remedy = f"run `stackgen build {package.name}`, or give the --prefix that it is deployed in"
        raise InputError(Problem(f"{package.name} is not installed", remedy=remedy))
    evidence = BuildEvidence(files=tuple(set.intersection(*map(set, found.values()))))
    oldest = min(build.version for build in found)
    condition = f"@{oldest}:" if min(package.recipe.versions) < oldest else ""
    edit = start_edit(package.file)
    document = parse_document(edit.old, package.file)
    for (section, key), entries in _additions(evidence, list(found)):
        if entries and isinstance(own := _table(document, section), dict):
            listed = own.get(key) or []
            shorthand = {"imports": "value", "commands": "run"}.get(key, "path")
            new = [when(each, condition, shorthand) for each in entries]
            own[key] = [*(listed if isinstance(listed, list) else [listed]), *new]
    try:
        edit = edited(edit, document)
    except ShapeError:
        remedy = "does an anchor share `sanity` or `build`?"
        raise InputError(Problem("cannot be edited", package.file, remedy=remedy)) from None
    edited_recipe(edit)
    return edit


def _table(document: dict[str, Any], section: str) -> Any:
    value = document.get(section) or {}
    document[section] = {"system": value} if isinstance(value, str) else value
    return document[section]


def _additions(
    evidence: BuildEvidence, builds: list[Build]
) -> Iterator[tuple[tuple[str, str], list[Any]]]:
    steps = builds[0].steps
    checked = {path for paths in (*steps.sanity_files, *steps.sanity_dirs) for path in paths}
    commands = " ".join(each.plain for each in steps.sanity_commands)
    libraries = (re.sub(r"\.a$", ".so", each) for each in evidence.telling_files)
    files = [each for each in dict.fromkeys(libraries) if each not in checked]
    yield ("sanity", "files"), [_either_library(escape(each)) for each in files]
    modules = [each for each in evidence.python_modules if f"import {each}'" not in commands]
    has_python = any(link.name == "python" for link in builds[0].links)
    yield ("build", "imports"), modules if has_python else []
    paths = (found[1] for each in evidence.files or () if (found := _PERL_MODULE.fullmatch(each)))
    shortest = sorted(paths, key=lambda path: (len(path), path))[:1]
    loads = [f"perl -M{each.replace('/', '::')} -e 1" for each in shortest]
    yield ("sanity", "commands"), [each for each in loads if each not in commands]
    # A language's own folder has its version in its name.
    folders = [] if loads or evidence.python_modules else evidence.telling_folders
    yield ("sanity", "dirs"), [escape(each) for each in folders if each not in checked]


def _either_library(path: str) -> Any:
    """A variant may decide which of the two is built."""
    return {"any_of": [path, f"{path.removesuffix('.so')}.a"]} if path.endswith(".so") else path
