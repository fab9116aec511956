"""Reads one recipe's folder: `recipe.yaml`, its patches and its smoke programs."""

import os
import posixpath
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from stackgen.errors import FieldPath, Problem
from stackgen.loading.contents import names_in
from stackgen.loading.document import MAX_BYTES, read_bytes
from stackgen.loading.locate import error_in
from stackgen.loading.validation import parse_recipe
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.spec import package_key
from stackgen.support.digests import sha256
from stackgen.support.files import file_type

RECIPE_FILE = "recipe.yaml"
MAX_SMOKE_FILES = 500


def load_package(folder: Path, more_files: Iterable[str] = ()) -> Package:
    """The package in `folder`; `more_files` are those that a site's builds name."""
    file = os.path.join(folder, RECIPE_FILE)
    content = read_bytes(file)
    recipe = parse_recipe(content, file)
    problems = []
    if package_key(folder.name) != recipe.key:
        remedy = f'rename the folder to "{recipe.key}", or give a tool its own name in its section'
        message = f'"{recipe.name}" is in a folder named "{folder.name}"'
        problems.append(Problem(message, path=("name",), remedy=remedy))
    files: dict[str, bytes] = {}
    for path, name in [*_named_files(recipe, folder, problems), *(((), n) for n in more_files)]:
        if not (folder / name).is_file():
            problems.append(Problem(f'there is no file "{name}" beside the recipe', path=path))
        elif sum(map(len, files.values())) > MAX_BYTES:
            message = f"the recipe's files are larger than the limit of {MAX_BYTES >> 20} MiB"
            problems.append(Problem(message, path=path))
            break
        else:
            files[name] = read_bytes(folder / name)
    problems += _changed_patches(recipe, files)
    if problems:
        raise error_in(content, file, problems)
    return Package(recipe, files, file, text=content)


def _named_files(
    recipe: Recipe, folder: Path, problems: list[Problem]
) -> Iterator[tuple[FieldPath, str]]:
    yield from recipe.named_files
    for name, test in recipe.smoke.items():
        if not test.cmake:
            continue
        path = ("smoke", name, "cmake")
        project = folder / test.cmake
        found = sorted(_sources(project))
        if project / "CMakeLists.txt" not in found:
            problems.append(Problem(f'there is no CMakeLists.txt in "{test.cmake}"', path=path))
        elif len(found) > MAX_SMOKE_FILES:
            message = f'"{test.cmake}" holds more than the limit of {MAX_SMOKE_FILES} files'
            problems.append(Problem(message, path=path, remedy="is there a build folder in it?"))
        else:
            yield from ((path, posixpath.normpath(file.relative_to(folder))) for file in found)


def _sources(folder: Path) -> Iterator[Path]:
    """Hidden files and editors' backups would make the output differ between machines."""
    for path in (folder / name for name in names_in(folder)):
        kind = file_type(path)
        if kind == stat.S_IFDIR and not path.is_symlink():
            yield from _sources(path)
        elif kind == stat.S_IFREG and not path.name.endswith("~"):
            yield path


def _changed_patches(recipe: Recipe, files: dict[str, bytes]) -> Iterator[Problem]:
    for index, patch in enumerate(recipe.patches):
        if patch.sha256 and patch.file and patch.file in files:
            content = files[patch.file]
            if (actual := sha256(content)) != patch.sha256:
                remedy = "restore the patch, or update its sha256"
                if sha256(content.replace(b"\r\n", b"\n")) == patch.sha256:
                    remedy = "it was saved with Windows line ends; restore the Unix ones"
                message = f'"{patch.file}" has the sha256 {actual}'
                yield Problem(message, path=("patches", index, "sha256"), remedy=remedy)
