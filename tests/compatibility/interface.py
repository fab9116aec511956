"""Describes the public names and the command line of whichever stackgen Python imports.

To make `format-1.json` again, from the root of the repository:

    released=$(mktemp -d) && git archive dd3f425 | tar -x -C "$released"
    PYTHONPATH=$released python tests/compatibility/interface.py > tests/compatibility/format-1.json
"""

import ast
import dataclasses
import enum
import importlib
import inspect
import json
import textwrap
import typing
from pathlib import PurePath

import click
import pydantic

PACKAGES = (
    *("model", "loading", "resolve", "render", "lint", "sources"),
    *("install", "deploy", "importing", "upkeep", "catalog"),
)
_SPECIAL_METHODS = (
    *("__call__", "__contains__", "__enter__", "__exit__"),
    *("__getitem__", "__iter__", "__len__", "__lt__"),
)


def describe():
    """One entry for each exported name, each of its members, each command and each flag."""
    entries = {}
    for name in ("stackgen", *(f"stackgen.{package}" for package in PACKAGES)):
        module = importlib.import_module(name)
        for exported in module.__all__:
            entries |= describe_name(f"{name}.{exported}", getattr(module, exported))
    return entries | describe_command("stackgen", importlib.import_module("stackgen.cli").main)


def describe_name(name, value):
    if typing.get_origin(value) is typing.Literal:
        return {name: {"choices": list(typing.get_args(value))}}
    if inspect.isclass(value):
        return _describe_class(name, value)
    if isinstance(value, tuple | list | dict) and all(isinstance(each, str) for each in value):
        return {name: {"choices": list(value)}}
    if callable(value) and not typing.get_origin(value):
        return {name: {"parameters": _parameters(value)}}
    return {name: _simple("value", value)}


def describe_command(name, command):
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    entries = {f"$ {name}": {"required": [], "arguments": len(arguments)}}
    for parameter in command.params:
        is_argument = parameter in arguments
        spellings = (
            [f"<{arguments.index(parameter) + 1}>"]
            if is_argument
            else parameter.opts + parameter.secondary_opts
        )
        info = parameter.to_info_dict()
        entry = {"values": 0 if info.get("is_flag") else parameter.nargs}
        if parameter.multiple:
            entry["repeats"] = True
        if isinstance(parameter.type, click.Choice):
            entry["choices"] = list(parameter.type.choices)
        if info["default"] is not None and not info.get("is_flag"):
            entry |= _simple("default", info["default"])
        if parameter.envvar:
            entry["variable"] = parameter.envvar
        if parameter.required:
            entries[f"$ {name}"]["required"].append(spellings[0])
        entries |= {f"$ {name} {spelling}": entry for spelling in spellings}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for each in command.list_commands(context):
            entries |= describe_command(f"{name} {each}", command.get_command(context, each))
    return entries


def differences(released, today):
    """What a user of `released` would miss in `today`, one sentence each."""
    found = []
    for name, before in released.items():
        if name not in today:
            found.append(f"{name} is gone")
        else:
            found += [f"{name}: {each}" for each in _entry_differences(before, today[name])]
    return found


def _entry_differences(before, now):
    for key, value in before.items():
        if key not in now:
            yield f"no longer has {key} {value}"
        elif key == "parameters":
            yield from _parameter_differences(value, now[key])
        elif key in ("choices", "bases"):
            yield from (f"{each} is not among its {key}" for each in value if each not in now[key])
        elif key == "required":
            yield from (f"{each} is now required" for each in now[key] if each not in value)
        elif key in ("arguments", "values"):
            widened = now[key] > value if key == "arguments" else (value, now[key]) == (1, -1)
            if now[key] != value and not widened:
                yield f"takes {now[key]} {key}, not {value}"
        elif now[key] != value:
            yield f"its {key} is {now[key]!r}, not {value!r}"
    if "method" not in before and "method" in now:
        yield "is now a method"


def _parameter_differences(before, now):
    for position, (name, old) in enumerate(before.items()):
        new = now.get(name)
        if new is None:
            yield f"parameter {name} is gone"
            continue
        kind = old.get("kind")
        if new.get("kind") not in (kind, None):
            yield f"parameter {name} is now {new['kind']}"
        elif kind in (None, "positional_only") and list(now).index(name) != position:
            yield f"parameter {name} has moved"
        if old.get("optional") and not new.get("optional"):
            yield f"parameter {name} is now required"
        elif "default" in old and new.get("default", ...) != old["default"]:
            yield f"parameter {name} no longer defaults to {old['default']!r}"
    for name, new in now.items():
        if name not in before and not new.get("optional"):
            yield f"new parameter {name} is required"


def _describe_class(name, cls):
    entry = {}
    if issubclass(cls, BaseException):
        public = ("StackgenError", "InputError", "UnavailableError")
        entry["bases"] = [
            base.__name__
            for base in cls.__mro__[1:-2]
            if base.__module__ == "builtins" or base.__name__ in public
        ]
    own = [base for base in cls.__mro__ if base.__module__.partition(".")[0] == "stackgen"]
    has_constructor = any({"__init__", "__new__"} & set(vars(base)) for base in own)
    if issubclass(cls, pydantic.BaseModel) or (has_constructor and not issubclass(cls, enum.Enum)):
        # A model takes keywords alone, and its signature changes once its schema has been built.
        is_model = issubclass(cls, pydantic.BaseModel)
        entry["parameters"] = _parameters((lambda **fields: None) if is_model else cls)
    members = {each: {} for base in own for each in _attributes(base)}
    for member in dir(cls):
        inherited = hasattr(pydantic.BaseModel, member) and issubclass(cls, pydantic.BaseModel)
        if member in _SPECIAL_METHODS and not inherited:
            if getattr(cls, member) is not getattr(object, member, None):
                members[member] = {}
        elif not member.startswith("_") and not inherited:
            defined = any(member in vars(base) for base in own)
            if defined or any(base.__module__ == "collections.abc" for base in cls.__mro__):
                members[member] = _describe_member(cls, member)
    if issubclass(cls, enum.Enum):
        members |= {key: _simple("value", each.value) for key, each in cls.__members__.items()}
    return {name: entry} | {f"{name}.{key}": members[key] for key in sorted(members)}


def _describe_member(cls, name):
    static, value = inspect.getattr_static(cls, name), getattr(cls, name, None)
    if dataclasses.is_dataclass(cls) and name in {each.name for each in dataclasses.fields(cls)}:
        return {}
    if isinstance(static, classmethod | staticmethod):
        return {"method": "of the class", "parameters": _parameters(value)}
    if inspect.isfunction(static):
        return {"method": "of an instance", "parameters": _parameters(value.__get__(object()))}
    return _simple("value", value) if name == "exit_code" else {}


def _attributes(cls):
    """The public fields that a class declares, or assigns to `self`."""
    names = set(inspect.get_annotations(cls))
    for function in filter(inspect.isfunction, vars(cls).values()):
        try:
            tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
        except (OSError, SyntaxError):  # generated, as a dataclass's methods are
            continue
        names |= {
            node.attr
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and getattr(node.value, "id", None) == "self"
        }
    return {name for name in names if not name.startswith("_")}


def _parameters(function):
    """By name and in order. One with no `kind` can be given by position or by keyword."""
    described = {}
    for name, parameter in inspect.signature(function).parameters.items():
        entry = {}
        if parameter.kind is not parameter.POSITIONAL_OR_KEYWORD:
            entry["kind"] = parameter.kind.name.lower()
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            name = "*" if parameter.kind is parameter.VAR_POSITIONAL else "**"
            entry["optional"] = True
        elif parameter.default is not parameter.empty:
            entry |= {"optional": True, **_simple("default", parameter.default)}
        described[name] = entry
    return described


def _simple(key, value):
    """`{key: value}` where JSON can hold the value, else nothing."""
    try:
        return {key: json.loads(json.dumps(str(value) if isinstance(value, PurePath) else value))}
    except TypeError:
        return {}


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in describe().items()]
    print("{\n" + ",\n".join(lines) + "\n}")
