import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stackgen.catalog.highlight import highlight
from stackgen.catalog.markup import prose

PIECES = [*"\"'#\\\n <>&:|-(=", '"""', "key", "if", "amp;", "12", ": ", "é", "https://a.org/"]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def tokens(text, path):
    found = re.findall(r'<span class="(\w+)">([^<]*)</span>', highlight(text, path))
    return [(kind, html.unescape(token)) for kind, token in found]


@given(texts, st.sampled_from(["recipe.yaml", "package.py"]))
def test_highlighting_only_ever_wraps_the_text(text, path):
    plain = re.sub(r'<span class="[a-z]+">([^<]*)</span>', r"\1", str(highlight(text, path)))
    assert plain == html.escape(text, quote=False)


def test_python_is_told_apart():
    code = 'name = "a # b"  # it\'s\nif x2:\n    version("""if\n\\""" 3""", 42)\n'
    assert tokens(code, "x.eb") == [
        ("name", "name"),
        ("string", '"a # b"'),
        ("comment", "# it's"),
        ("keyword", "if"),
        ("name", "version"),
        ("string", '"""if\n\\""" 3"""'),
        ("number", "42"),
    ]


def test_yaml_is_told_apart():
    text = (
        "text: >\n  it's # all: text\nurl: http://a/#b  # why\nlist:\n  - when: '@1:'\n  - it's\n"
    )
    assert tokens(text, "recipe.yaml") == [
        ("name", "text"),
        ("string", "\n  it's # all: text"),
        ("name", "url"),
        ("comment", "# why"),
        ("name", "list"),
        ("name", "when"),
        ("string", "'@1:'"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one\ntwo\n\nthree", "<p>one two</p><p>three</p>"),
        ("It has:\n- a\n  b\n- c", "<p>It has:\n- a b\n- c</p>"),
        (
            "me@example.org www.example.org https://",
            "<p>me@example.org www.example.org https://</p>",
        ),
        ("<https://a.org/x_(y)>.", "<p>&lt;[https://a.org/x_(y)]&gt;.</p>"),
    ],
)
def test_a_description_flows_and_keeps_its_lists(text, expected):
    assert re.sub(r'<a href="(.*?)".*?</a>', r"[\1]", prose(text)) == expected
