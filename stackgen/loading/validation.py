"""Turns a file's content into a recipe or a site, or into problems that a person can act on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stackgen.errors import FieldPath, InputError, Problem, suggest
from stackgen.loading.document import parse_document
from stackgen.loading.layers import SiteLayers
from stackgen.loading.locate import error_in, locate
from stackgen.loading.pins import expand_pins
from stackgen.model.consistency import check_recipe
from stackgen.model.fields import Model
from stackgen.model.recipe import Recipe
from stackgen.model.site import Site
from stackgen.model.site_checks import check_site

M = TypeVar("M", bound=Model)

_MAPPING = "expected keys with values here, as in `key: value`"
_ONE_TEXT = (
    "expected one text, not a list; join the entries, or quote it if the brackets belong to it"
)
_MESSAGES = {
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "tuple_type": "expected a list here",
    "string_type": "expected text; a value that starts with { or [, or holds `: `, needs quotes",
    "bool_parsing": "expected true or false",
    "bool_type": "expected true or false",
    "int_parsing": "expected a whole number",
}


def parse_recipe(content: bytes | str, file: str = "") -> Recipe:
    """A recipe from the text of a `recipe.yaml`; `file` is for messages."""
    content = content.encode() if isinstance(content, str) else content
    recipe = _model_from(Recipe, parse_nonempty(content, file), content, file)
    if problems := check_recipe(recipe):
        raise error_in(content, file, problems)
    return recipe


def parse_site(content: bytes | str, file: str = "") -> Site:
    """A site from the text of a site file. `file` is for messages, and `extends` starts there."""
    content = content.encode() if isinstance(content, str) else content
    document = parse_nonempty(content, file)
    try:
        if layers := SiteLayers.of(document, file):
            document = layers.merged()
        site = _validate(Site, expand_pins(document, file), file)
        if problems := check_site(site):
            raise InputError(*(replace(problem, file=file) for problem in problems))
    except InputError as error:
        located = locate(error.problems, {file: content})
        raise InputError(*sorted(located, key=lambda each: (each.file, each.line))) from None
    return site


def parse_model(model: type[M], content: bytes, file: str) -> M:
    """Any model from YAML, with the line of each problem."""
    return _model_from(model, parse_nonempty(content, file), content, file)


def _model_from(model: type[M], document: Any, content: bytes, file: str) -> M:
    try:
        return _validate(model, document, file)
    except InputError as error:
        raise error_in(content, file, error.problems) from None


def parse_nonempty(content: bytes, file: str) -> Any:
    if (document := parse_document(content, file)) == "":
        raise InputError(Problem("the file is empty", file, line=1, remedy="start with format: 1"))
    return document


def _validate(model: type[M], document: Any, file: str) -> M:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problems = [_problem(model, details) for details in error.errors(include_url=False)]
    # Of a file in a newer format, every other complaint would be noise.
    about_format = [problem for problem in problems if problem.path == ("format",)]
    raise InputError(*(replace(problem, file=file) for problem in about_format or problems))


def _problem(model: type[Model], details: ErrorDetails) -> Problem:
    path = tuple(key for key in details["loc"] if key != "[key]")
    match details["type"]:
        case "missing":
            return Problem(f'"{path[-1]}" is required', path=path[:-1], remedy="add it")
        case "extra_forbidden":
            key = str(path[-1])
            remedy = suggest(key, _keys_at(model, path[:-1]))
            return Problem("unknown key", path=path, culprit=key, remedy=remedy)
        case "literal_error":
            return Problem(f"expected {details['ctx']['expected']}", path=path)
        case kind:
            message = _MESSAGES.get(kind) or details["msg"].removeprefix("Value error, ")
            if isinstance(details.get("input"), list) and message.startswith("expected text"):
                message = _ONE_TEXT
            return Problem(message, path=path)


def _models_in(annotation: Any) -> Iterator[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _keys_at(model: type[Model], path: FieldPath) -> list[str]:
    """The keys of the section that `path` leads to."""
    named_by_user = False
    for key in path:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if isinstance(key, str) and key in fields and not named_by_user:
            model = next(_models_in(fields[key].annotation), model)
            named_by_user = "dict[" in str(fields[key].annotation)
        elif isinstance(key, str):
            named_by_user = False
    return [field.alias or name for name, field in model.model_fields.items()]
