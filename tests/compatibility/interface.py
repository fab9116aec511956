"""Describes the command line of whichever stackgen Python imports."""

import json
from pathlib import PurePath

import click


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
        elif key == "choices":
            yield from (f"{each} is not among its {key}" for each in value if each not in now[key])
        elif key == "required":
            yield from (f"{each} is now required" for each in now[key] if each not in value)
        elif key in ("arguments", "values"):
            widened = now[key] > value if key == "arguments" else (value, now[key]) == (1, -1)
            if now[key] != value and not widened:
                yield f"takes {now[key]} {key}, not {value}"
        elif now[key] != value:
            yield f"its {key} is {now[key]!r}, not {value!r}"


def _simple(key, value):
    """`{key: value}` where JSON can hold the value, else nothing."""
    try:
        return {key: json.loads(json.dumps(str(value) if isinstance(value, PurePath) else value))}
    except TypeError:
        return {}


if __name__ == "__main__":
    from stackgen.cli import main

    print(json.dumps(describe_command("stackgen", main)))
