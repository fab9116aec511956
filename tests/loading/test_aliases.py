"""What aliases add to a file is bounded, in text and in depth as in the number of values."""

import pytest

from stackgen.errors import InputError
from stackgen.loading.document import parse_document

TEXT = "x" * 200_000


@pytest.mark.parametrize(
    "value", [TEXT, f"[[{TEXT}]]", f"{{a: {TEXT}}}", f"{{? {TEXT} : a}}"], ids=len
)
def test_many_aliases_of_a_long_text_are_refused(value):
    def document(count):
        return f"a: &a {value}\nb: [{'*a, ' * count}]".encode()

    assert len(parse_document(document(20))["b"]) == 20
    with pytest.raises(InputError, match=r"f.yaml:2: aliases add more than .* 8 MiB of text"):
        parse_document(document(10_000), "f.yaml")


def test_aliases_cannot_nest_past_the_limit():
    lines = ["a0: &a0 x", *(f"a{n + 1}: &a{n + 1} {'[' * 50}*a{n}{']' * 50}" for n in range(40))]
    with pytest.raises(InputError, match=r"f.yaml:3: nested deeper than the limit of 64"):
        parse_document("\n".join(lines).encode(), "f.yaml")
