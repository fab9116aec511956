"""What both importers make of the same command."""

import pytest

from stackgen.systems import SYSTEMS
from stackgen.tools.importing.steps import autoreconf_switches, skipping


@pytest.mark.parametrize(
    ("command", "letters"),
    [
        ("autoreconf -fiv", "fiv"),
        ("autoreconf --install --force", "fi"),
        ("autoreconf -i", "i"),
        ("autoreconf", ""),
        ("autoreconf -fi -I m4", ""),
        ("autoreconf -fi && make", ""),
        ("rm -f", ""),
        ("", ""),
    ],
)
def test_only_a_plain_autoreconf_is_the_recipes_own(command, letters):
    assert autoreconf_switches(command.split()) == set(letters)


def test_make_installs_nothing_by_having_no_targets():
    assert skipping(SYSTEMS["make"], "install") == (("install_targets",), [])
    assert skipping(SYSTEMS["cmake"], "install") == (("steps", "install"), ":")
