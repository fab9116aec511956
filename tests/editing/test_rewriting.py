"""The editor changes what differs, and nothing else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stackgen import InputError
from stackgen.editing import FileEdit, ShapeError, merged, rewritten, write_edits
from stackgen.loading.document import parse_document
from stackgen.support.yaml_text import dump

TEXT = """\
# About it
name: 'Prims'   # as EasyBuild spells it

build:
  options:
    A: ON  # for the chemists
    B: {variant: b}
  # Slow without it
  jobs: 4
dependencies: [zlib,  # any will do
  mpi]
"""
WORDS = st.sampled_from(["a", "b", "c d", "1", "true", "x: y", "#z", "two\nlines\n", "-", "{e}"])
VALUES = st.recursive(
    WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("pqrs"), inner),
    max_leaves=12,
)
DOCUMENTS = st.dictionaries(st.sampled_from("klmn"), VALUES, min_size=1)


def test_only_the_lines_that_differ_change():
    document = parse_document(TEXT.encode())
    document["name"] = "Scans"
    document["build"]["options"] = {"A": "ON", "NEW": "1.10", "B": {"variant": "c"}}
    expected = TEXT.replace("Prims", "Scans").replace("variant: b", "variant: c")
    assert rewritten(TEXT, document) == expected.replace("    B:", "    NEW: 1.10\n    B:")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_comments_of_what_goes_or_changes_its_shape_stay(newline):
    document = parse_document(TEXT.encode())
    document["build"] = {"options": {"B": {"variant": "b"}}}
    document["dependencies"].append("blas")
    text = rewritten(TEXT.replace("\n", newline), document)
    assert parse_document(text.encode()) == document
    assert text.count("#") == TEXT.count("#") and text.count("\n") == text.count(newline)


def test_a_new_entry_does_not_part_another_from_its_comments():
    text = "options:\n{}  # For the chemists\n  B: b\n    # and no others\n{}"
    document = {"options": {"A": "a", "B": "b", "C": "c"}}
    assert rewritten(text.format("", ""), document) == text.format("  A: a\n", "  C: c\n")


@given(DOCUMENTS, DOCUMENTS)
def test_any_document_becomes_any_other_and_keeps_its_comments(old, new):
    head = "format: 1\n"
    lines = dump(old).splitlines()
    text = head + "".join(
        f"{x}  # note\n" if x.endswith((":", "]", "|")) else f"{x}\n" for x in lines
    )
    result = rewritten(text, {"format": "1", **new})
    assert parse_document(result.encode()) == {"format": "1", **new}
    assert result.count("# note") == text.count("# note")


def test_a_change_that_an_anchor_would_carry_elsewhere_is_refused():
    with pytest.raises(ShapeError):
        rewritten("a: &both {x: 1}\nb: *both\n", {"a": {"x": "2"}, "b": {"x": "1"}})


@given(DOCUMENTS, DOCUMENTS)
def test_a_merge_with_one_unchanged_side_is_the_other_side(base, changed):
    assert merged(base, changed, base) == merged(base, base, changed) == (changed, [])


@pytest.mark.parametrize(
    ("ours", "theirs", "result"),
    [
        (["a", "b", "ours"], ["new", "a", "b"], ["new", "a", "b", "ours"]),
        (["b"], ["a", "b", "new"], ["b", "new"]),
        (["a@1", "b"], ["a"], ["a@1"]),
        (["b"], ["a@2", "b"], None),
        (["a@1", "b"], ["a@2", "b"], None),
    ],
)
def test_lists_merge_unless_both_sides_change_one_item(ours, theirs, result):
    document, conflicts = merged({"x": ["a", "b"]}, {"x": ours}, {"x": theirs})
    assert (document["x"], bool(conflicts)) == (result or ours, not result)


def test_a_new_file_is_not_left_where_another_cannot_be_written(tmp_path):
    (old := tmp_path / "b").write_text("typed meanwhile")
    with pytest.raises(InputError, match="changed meanwhile"):
        write_edits([FileEdit.to(tmp_path / "a", b"new"), FileEdit(old, b"as it was", b"new")])
    assert [each.name for each in tmp_path.iterdir()] == ["b"]
