import codecs
import difflib
import json
import os
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from stackgen import InputError, Version
from stackgen.editing import start_edit
from stackgen.paths import shipped
from stackgen.upkeep import FileEdit, write_edits
from stackgen.upkeep.edits import edited_recipe, with_fields, with_version
from tests.helpers.projects import recipe_text

A, B, C = "a" * 64, "b" * 64, "c" * 64
NEW = {"sha256": B, "content": C}
HEAD = recipe_text(text="summary: Café 🎉\nversions:\n").removesuffix("versions:\n")


def edit_of(content):
    content = content if isinstance(content, bytes) else content.encode()
    return FileEdit(Path("recipe.yaml"), content, content)


def spelled(text):
    for letter in "ABC":
        text = text.replace(f"<{letter}>", letter.lower() * 64)
    return text


def saved_as(text, newline, mark, last):
    text = spelled(text) if last else spelled(text).rstrip("\n")
    return mark + text.replace("\n", newline).encode()


SAVED = pytest.mark.parametrize(
    "saving",
    [("\n", b"", True), ("\n", b"", False), ("\r\n", codecs.BOM_UTF8, False), ("\r\n", b"", True)],
    ids=["plain", "no final newline", "notepad", "crlf"],
)

# Each is the text after version 1.10 is added. The new text is between [[ and ]].
ADDED = {
    "newest first": "versions:[[\n  1.10:\n    sha256: <B>\n    content: <C>]]\n"
    "  1.9:\n    sha256: <A>\n",
    "oldest first": "versions:\n  1.8:\n  1.9:\n    sha256: <A>  # é[[\n  1.10:\n    sha256: <B>\n"
    "    content: <C>]]\n",
    "between": "versions:\n  2.0: {}\n  # about 1.11\n  1.11:\n    sha256: <A>\n    # url: old[[\n"
    "  1.10:\n    sha256: <B>\n    content: <C>]]\n  # about 1.9\n  1.9: {}\n",
    "comments stay with their version": "versions:  # ours[[\n  1.10:\n    sha256: <B>\n"
    "    content: <C>]]\n  # long-term\n  1.9:\n",
    "below a branch": "source: {url: 'https://x.org/{version}.zip', git: 'https://x.org/p.git'}\n"
    "versions:\n  main: {branch: main}[[\n  1.10: {sha256: <B>, content: <C>}]]\n  1.9: {}\n",
    "quoted, four spaces": "'versions':[[\n    '1.10':\n        sha256: \"<B>\"\n"
    '        content: "<C>"]]\n    \'1.9\':\n        sha256: "<A>"\n',
    "flow entries": "versions:[[\n  1.10: { sha256: <B>, content: <C> }]]\n"
    "  1.9: { sha256: <A> }\n",
    "flow, first": "versions: {[[1.10: {sha256: <B>, content: <C>}, ]]1.9: {sha256: <A>}}  # é\n",
    "flow, last": "versions: {1.8: {}, 1.9: {}[[, 1.10: {sha256: <B>, content: <C>}]]}\n",
    "flow, bare keys": "versions: {1.8, 1.9[[, 1.10: {sha256: <B>, content: <C>}]]}\n",
    "flow lines": "versions: {\n  1.8: {},\n  1.9: {},  # old[[\n"
    "  1.10: {sha256: <B>, content: <C>},]]\n}\n",
    "flow lines, no last comma": "versions: {\n  1.8: {},\n  1.9: {}[[,]]  # old[[\n"
    "  1.10: {sha256: <B>, content: <C>}]]\n}\n",
    "after folded text": "versions:\n  1.8:\n  1.9:\n    url: >-\n      https://x.org/a.zip[[\n"
    "  1.10:\n    sha256: <B>\n    content: <C>]]\n\n# the end\n...\n",
    "anchors and tabs": "versions:\n  1.8: &old\n    deprecated:\ttrue\n  1.9: *old[[\n  1.10:\n"
    "    sha256: <B>\n    content: <C>]]\n",
}

# The same, for the pinning of version 1.9.
PINNED = {
    "nothing": "versions:\n  1.9:  # soon[[\n    sha256: <B>\n    content: <C>]]\n  1.8:\n",
    "nothing, last": "versions:\n  1.9:[[\n    sha256: <B>\n    content: <C>]]\n",
    "braces": "versions:\n  1.9: {[[sha256: <B>, content: <C>]]}\n",
    "beside the checksum": "versions:\n  1.9:\n    sha256: '<B>' # x[[\n    content: '<C>']]\n"
    "    preferred: true\n",
    "flow": "versions:\n  1.9: {sha256: <B>, [[content: <C>, ]]preferred: true}\n",
    "flow, nothing": "versions: {1.9[[: {sha256: <B>, content: <C>}]], 1.8: {}}\n",
    "alias": "versions:\n  1.8: &old {deprecated: true}\n"
    "  1.9: [[{<<: ]]*old[[ , sha256: <B>, content: <C>}]]\n",
    "merge": "versions:\n  1.8: &old {deprecated: true}\n  1.9:\n    <<: *old[[\n    sha256: <B>\n"
    "    content: <C>]]\n",
}


def before_and_after(marked):
    head = HEAD
    if "source:" in marked:
        head = head.replace("source:\n  url: https://example.org/prims-{version}.tar.gz\n", "")
    pieces = marked.replace("]]", "[[").split("[[")
    return head + "".join(pieces[::2]), head + "".join(pieces)


@SAVED
@pytest.mark.parametrize("shape", ADDED)
def test_a_version_is_added_in_the_style_of_the_file(shape, saving):
    before, after = (saved_as(text, *saving) for text in before_and_after(ADDED[shape]))
    assert with_version(edit_of(before), Version.parse("1.10"), NEW).new == after


@SAVED
@pytest.mark.parametrize("shape", PINNED)
def test_keys_are_added_in_the_style_of_the_file(shape, saving):
    before, after = (saved_as(text, *saving) for text in before_and_after(PINNED[shape]))
    assert with_fields(edit_of(before), {("versions", "1.9"): NEW}).new == after


def test_a_replaced_value_keeps_its_quotes_and_its_comment():
    before = HEAD + f'versions:\n  1.9:\n    sha256: "{A}"   # checked\n'
    edit = with_fields(edit_of(before), {("versions", "1.9"): {"sha256": B}})
    assert edit.new.decode() == before.replace(A, B)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("version", ["1.0", "1.10", "3.0"])
def test_json_stays_json(indent, version):
    document = yaml.safe_load(HEAD) | {"versions": {"1.9": {"sha256": A}, "2.0": {"sha256": A}}}
    edit = edit_of(json.dumps(document, indent=indent, ensure_ascii=False))
    new = json.loads(with_version(edit, Version.parse(version), NEW).new)
    assert new["versions"] == document["versions"] | {version: NEW}
    assert list(new["versions"]) == sorted(new["versions"], key=Version.parse)


@given(
    st.lists(st.integers(1, 30), min_size=2, max_size=6, unique=True),
    st.fixed_dictionaries(
        {
            "default_flow_style": st.sampled_from([True, False, None]),
            "default_style": st.sampled_from([None, "'", '"']),
            "indent": st.integers(2, 6),
            "width": st.sampled_from([20, 80, 1000]),
            "line_break": st.sampled_from(["\n", "\r\n", "\r"]),
            "explicit_start": st.booleans(),
            "allow_unicode": st.booleans(),
        }
    ),
)
def test_whatever_a_dumper_writes_can_be_edited_and_only_gains_text(minors, style):
    new, *old = (f"1.{minor}" for minor in minors)
    versions = {each: {"sha256": A} if number % 2 else {} for number, each in enumerate(old)}
    document = yaml.load(HEAD, yaml.BaseLoader) | {"versions": versions}
    edit = edit_of(yaml.dump(document, sort_keys=False, **style))
    edit = with_version(edit, Version.parse(new), NEW)
    edit = with_fields(edit, {("versions", each): {"content": C} for each in old})
    releases = edited_recipe(edit).versions
    assert {str(each): releases[each].content for each in releases} == dict.fromkeys([new, *old], C)
    remaining = iter(edit.new)
    assert all(byte in remaining for byte in edit.old)


@pytest.mark.parametrize("file", sorted(shipped().glob("recipes/*/recipe.yaml")), ids=str)
def test_the_shipped_recipes_only_gain_lines(file):
    edit = start_edit(str(file))
    fields = NEW if edited_recipe(edit).source.url else {"tag": "99.0", "commit": "d" * 40}
    edit = with_version(edit, Version.parse("99.0"), fields)
    lines = difflib.ndiff(edit.old.decode().splitlines(), edit.new.decode().splitlines())
    changed = [line for line in lines if line[0] in "+-"]
    assert changed == ["+   99.0:", *(f"+     {key}: {value}" for key, value in fields.items())]


def test_an_edit_that_an_anchor_would_spread_is_refused_with_the_keys_to_add():
    edit = edit_of(HEAD + "versions:\n  1.9: &both {deprecated: true}\n  1.8: *both\n")
    with pytest.raises(InputError, match=f"by hand: sha256: {B}"):
        with_fields(edit, {("versions", "1.9"): NEW})


def test_an_edit_that_would_not_load_is_refused():
    with pytest.raises(InputError, match="not both"):
        with_version(edit_of(recipe_text()), Version.parse("2"), {"sha256": A, "tag": "v2"})


def test_utf16_is_named(tmp_path):
    (tmp_path / "r").write_text(recipe_text(), "utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        start_edit(str(tmp_path / "r"))


@pytest.fixture
def edits(tmp_path):
    for name in "abc":
        (tmp_path / name).write_bytes(b"old")
    return [FileEdit(tmp_path / name, b"old", b"new") for name in "abc"]


def state(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_links_and_permissions_survive(edits, tmp_path):
    (tmp_path / "a").chmod(0o664)
    (tmp_path / "link").symlink_to("a")
    write_edits([FileEdit(tmp_path / "link", b"old", b"new")])
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o664
    assert state(tmp_path) == {"a": b"new", "link": b"new", "b": b"old", "c": b"old"}


@pytest.mark.parametrize("failure", [OSError(5, "I/O error"), KeyboardInterrupt()])
def test_a_failure_between_two_files_puts_the_first_back(edits, tmp_path, monkeypatch, failure):
    def replace(self, target):
        if target.name == "b":
            raise failure
        os.replace(self, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(type(failure)):
        write_edits(edits)
    assert state(tmp_path) == dict.fromkeys("abc", b"old")


def test_a_file_that_was_saved_meanwhile_is_not_overwritten(edits, tmp_path):
    (tmp_path / "c").write_bytes(b"theirs")
    with pytest.raises(InputError, match="changed meanwhile"):
        write_edits(edits)
    assert state(tmp_path) == {"a": b"old", "b": b"old", "c": b"theirs"}
