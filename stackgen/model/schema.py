"""JSON Schema for the files as people write them, with their shorthands."""

import ast
import inspect
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from stackgen.model.fields import Model
from stackgen.model.tools import EasyBuildDependency

_SCALAR = {"type": ["string", "number", "boolean"]}
_NOTHING = {"type": "null"}


def descriptions(model: type[Model]) -> dict[str, str]:
    """Each key's docstring. Pydantic could collect them, but would do so at every start."""
    found = {}
    for owner in reversed(model.__mro__[: model.__mro__.index(Model)]):
        [definition] = ast.parse(inspect.getsource(owner)).body
        assert isinstance(definition, ast.ClassDef)
        for statements in pairwise(definition.body):
            match statements:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return {field.alias or name: found.get(name, "") for name, field in model.model_fields.items()}


class _AsWritten(GenerateJsonSchema):
    """An editor's YAML reader types scalars, where stackgen reads them all as text."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return dict(_SCALAR)

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        listed = super().tuple_schema(schema)
        if schema.get("variadic_item_index") is None:
            return listed
        return {"anyOf": [listed, listed["items"], _NOTHING]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        table = super().dict_schema(schema)
        if "enum" not in table.get("propertyNames", {}):
            table.pop("propertyNames", None)
        return table | {"type": ["object", "null"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        section = super().model_schema(schema)
        for key, description in descriptions(schema["cls"]).items():
            section["properties"][key]["description"] = description
        if schema["cls"].shorthand or schema["cls"] is EasyBuildDependency:
            section["type"] = ["object", *_SCALAR["type"]]
            if schema["cls"].shorthand == "spec":
                section["patternProperties"] = {"@": _NOTHING}
                section.pop("required")
        elif not section.get("required"):
            section["type"] = ["object", "null"]
        return section

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        field = self.generate_inner(schema["schema"])
        default = schema.get("default")
        is_plain = isinstance(default, bool | int | str) and default != ""
        return field | {"default": default} if is_plain else field

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(model: type[Model]) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_AsWritten)
    return {"$schema": _AsWritten.schema_dialect, **schema}
