"""Reads JSON that may hold text which is not Unicode, as a file's name or a build's log may."""

import json
from typing import TypeVar

from pydantic import BaseModel, ValidationError

_Model = TypeVar("_Model", bound=BaseModel)


def parse_json(content: bytes, model: type[_Model]) -> _Model:
    """Raises `ValueError` for whatever does not fit `model`."""
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        if error.errors()[0]["type"] != "json_invalid":
            raise
    # Python spells a stray byte as half of a surrogate pair, which pydantic's parser refuses.
    try:
        return model.model_validate(json.loads(content))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


class _Versioned(BaseModel, defer_build=True):
    format: int


def format_of(content: bytes) -> int:
    """The `format` that a file states, whatever else it holds; 0 where it states none."""
    try:
        return parse_json(content, _Versioned).format
    except ValueError:
        return 0
