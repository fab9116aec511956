import pytest

from stackgen.generations.preamble import with_preamble


@pytest.mark.parametrize("delimiter", ["", "-d {:} ", "--delim {:} ", '--delim=":" '])
def test_a_search_path_keeps_its_default_however_the_tool_spells_it(delimiter, tmp_path):
    text = f"#%Module\nprepend-path {delimiter}XDG_CONFIG_DIRS {{/apps/etc}}\n"
    _, published = with_preamble("base/1.0", text.encode(), tmp_path)
    assert b"append-path XDG_CONFIG_DIRS {/etc/xdg}" in published
