import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stackgen.model import Placeholder, Text


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("{version.major_minor}/v{version.underscored}-{version.patch}", "4.0/v4_0_00-00"),
        ("{{version}}", "{version}"),
        ("{{{version}}}", "{4.0.00}"),
        ("${version} ${HOME}/{libdir}", "${version} ${HOME}/lib"),
        ('{"a": {"b": 1}}', '{"a": {"b": 1}}'),
        ("{} { x }", "{} { x }"),
    ],
)
def test_placeholders_are_filled_and_other_braces_are_text(typed, value):
    assert Text.parse(typed).at("4.0.00").plain == value


def test_an_unknown_placeholder_says_how_to_write_braces():
    with pytest.raises(ValueError, match=r"write \{\{verison\}\}"):
        Text.parse("{verison}")


literals = st.lists(st.sampled_from([*"{}$a ", "version"]), max_size=10).map("".join)


@settings(max_examples=1000)
@given(literals.filter(lambda text: not text.endswith("$")), literals)
def test_any_text_survives_being_written(before, after):
    for text in (Text.of(before), Text.of(before, Placeholder("prefix"), after)):
        assert Text.parse(str(text)) == text
