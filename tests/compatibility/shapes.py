"""Compares JSON by its keys and types."""

import json


def missing_fields(released, today, path="$"):
    """The fields of `released` that `today` lacks, or has with another type.

    Each element of a list must be matched by some element of the other, in any order.
    """
    if _type(released) != _type(today):
        return [f"{path} is {_type(today)}, not {_type(released)}"]
    missing = []
    if isinstance(released, dict):
        for key, value in released.items():
            if key in today:
                missing += missing_fields(value, today[key], f"{path}.{key}")
            else:
                missing.append(f"{path}.{key} is gone")
    elif isinstance(released, list):
        for index, value in enumerate(released):
            place = f"{path}[{index}]"
            tries = (missing_fields(value, each, place) for each in today)
            missing += min(tries, key=len, default=[f"{place} is gone"])
    return missing


def assert_same_fields(released, today):
    """Two finished commands ended alike, and today's printed every field of the released one."""
    assert today.returncode == released.returncode, today.stderr
    before = json.loads(released.stdout)
    assert before["results"], "with no rows, there is nothing to compare"
    assert missing_fields(before, json.loads(today.stdout)) == []


def _type(value):
    return "number" if type(value) in (int, float) else type(value).__name__
