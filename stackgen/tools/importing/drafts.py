"""A recipe on its way into a project."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from stackgen.errors import InputError, Problem
from stackgen.loading.document import MAX_BYTES
from stackgen.model.consistency import check_recipe
from stackgen.model.fields import Model
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.site import SpackSite
from stackgen.tools.importing.report import FileReport

M = TypeVar("M", bound=Model)

NO_HOMEPAGE = "(none)"
"""What EasyBuild's own collection writes where there is no home page."""


@dataclass(frozen=True)
class ImportDraft:
    """One recipe, its builds, and what became of the files that it is made from."""

    document: Mapping[str, Any]
    """What `recipe.yaml` is to hold."""
    package: Package
    builds: list[Any]
    """The site's entries."""
    reports: list[FileReport]
    spack: SpackSite | None = None
    """For a Spack package, the layout and the namespace of its repository."""


def validated(model: type[M], document: Mapping[str, Any]) -> M:
    """`document` as a model. Raises `InputError` with the path of each field that does not fit."""
    try:
        value = model.model_validate(document)
    except ValidationError as error:
        problems = [
            Problem(each["msg"].removeprefix("Value error, "), path=each["loc"])
            for each in error.errors(include_url=False, include_context=False, include_input=False)
        ]
    else:
        problems = check_recipe(value) if isinstance(value, Recipe) else []
    if problems:
        raise InputError(*problems)
    return value


def prose(text: str) -> str:
    """`text` without the characters that a recipe's plain text may not hold."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", " ", text).strip()


def line_of(text: str) -> str:
    return " ".join(prose(text).split())


def is_inside(name: str) -> bool:
    """Whether a file of this name can be kept in a recipe's folder."""
    parts = name.split("/")
    tidy = name.isprintable() and all(0 < len(part.encode()) < 256 for part in parts)
    return tidy and not {".", ".."} & set(parts) and parts[0] != "recipe.yaml"


def read_if_fits(path: Path) -> bytes | None:
    """The content of a patch or the like; nothing if it is missing or too large for a recipe."""
    try:
        return path.read_bytes() if path.is_file() and path.stat().st_size < MAX_BYTES else None
    except OSError:
        return None
