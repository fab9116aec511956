"""The record of an installation's files."""

import os

import pytest

from stackgen.store.inventory import find_damage, take_inventory


def test_a_name_that_is_not_unicode_is_on_record(tmp_path):
    name = os.fsdecode(b"caf\xe9")
    (tmp_path / name).write_text("1")
    (tmp_path / "link").symlink_to(name)
    inventory = take_inventory(tmp_path).encode()
    assert find_damage(tmp_path, inventory, 0o400) == []
    (tmp_path / name).unlink()
    assert find_damage(tmp_path, inventory, 0o400) == [f"{name!a} is missing"]


@pytest.mark.parametrize(
    "text", ["", "[]", "[" * 100_000, '{"format": 2, "files": {"a": [1]}, "links": {}}'], ids=len
)
def test_a_damaged_record_is_reported(tmp_path, text):
    assert find_damage(tmp_path, text.encode(), 0o400) == ["the record of its files is damaged"]
