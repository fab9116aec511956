"""What makes each real tool build again, and what does not."""

import pytest

from stackgen.install import make_installer, open_runtime
from stackgen.store import Store


@pytest.fixture(params=["easybuild", "spack"])
def changed(request, lab, tmp_path):
    """Tells which builds have got another key since the test began."""
    lab.tally()
    lab.library("top", text="dependencies: [tally]")
    lab.library("aside")
    lab.default_site("top", "aside")

    def keys(image="one"):
        runtime = open_runtime("host")
        runtime.image_id = image
        installer = make_installer(request.param, lab.resolve(), runtime, Store(tmp_path))
        return {build.name: installer.finder.key(build) for build in installer.builds}

    before = keys()
    return lambda **how: {name for name, key in keys(**how).items() if key != before[name]}


def test_a_comment_or_a_smoke_program_rebuilds_nothing(changed, lab):
    lab.tally(recipe=("format: 1", "format: 1  # as ever"))
    lab.write("recipes/tally/smoke/sum/smoke.c", "int main() {}")
    assert changed() == set()


def test_an_option_rebuilds_the_library_and_its_dependents(changed, lab):
    lab.tally(recipe=("  options:\n", "  options:\n    MORE: ON\n"))
    assert changed() == {"tally", "top"}


def test_a_source_does(changed, lab):
    lab.tally(source=("1.10", "1.10.0"))
    assert changed() == {"tally", "top"}


def test_a_patch_does(changed, lab):
    patch = lab.root / "recipes/tally/patched.patch"
    patch.write_text(patch.read_text().replace("+patched", "+mended"))
    assert changed() == {"tally", "top"}


def test_another_image_rebuilds_everything(changed):
    assert changed(image="two") == {"tally", "top", "aside"}


@pytest.mark.parametrize(
    "change",
    [
        ("description: ", "description: Mended. "),
        ("format: 1", "format: 1\ndocs: [https://example.org/manual]"),
        ("format: 1", "format: 1\neasybuild: {parameters: {modloadmsg: Hello}}"),
    ],
)
def test_what_only_the_module_shows_rebuilds_nothing(changed, lab, change):
    lab.tally(recipe=change)
    assert changed() == set()


def test_the_modules_name_does_not(changed, lab):
    lab.default_site("top", "aside", {"spec": "tally", "suffix": "-new"})
    assert changed() == set()
