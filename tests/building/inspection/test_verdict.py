"""What fails a build, what a recipe can allow, and what the inspection leaves behind."""

from pathlib import Path

import pytest

from stackgen import InputError
from stackgen.building.diagnosis import BuildError
from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.model.container import Container
from stackgen.runtimes import Sandbox, open_runtime
from stackgen.runtimes.bubblewrap import Bubblewrap
from stackgen.tools import backend
from tests.building.inspection.made import Made

LINKS = (
    "touch $P/file; mkdir -p $P/share/a/b $P/bin; ln -s gone $P/share/a/b/one; ln -s gone $P/bin"
)


def allowing(*paths, finding="broken-link"):
    return f"sanity: {{allow: [{{finding: {finding}, paths: {list(paths)}, reason: Made later.}}]}}"


def test_the_error_names_files_and_a_remedy_and_the_log_has_them_all(made):
    with pytest.raises(BuildError) as caught:
        made.check("touch $P/file; for n in $(seq 9); do ln -s gone $P/link$n; done")
    error = caught.value
    assert error.excerpt.startswith("link1: it points to gone, which does not exist [broken-link]")
    assert error.excerpt.endswith("and 3 more in the log [broken-link]")
    assert "install what the link points to" in error.hint and "sanity.allow" in error.hint
    assert "link9: it points to gone" in error.log.read_text()


@pytest.mark.parametrize("paths", [("share", "bin/gone"), ("share/*/b/o?e", "./bin/"), ("*",)])
def test_a_recipe_allows_a_finding(made, paths):
    made.recipe = allowing(*paths)
    made.check(LINKS)
    assert made.log.read_text().count("is allowed: Made later.") == 2


@pytest.mark.parametrize(
    "recipe", [allowing("bin", "share/*/one", "sha"), allowing("*", finding="build-path")]
)
def test_it_allows_no_other_path_or_kind(made, recipe):
    made.recipe = recipe
    with pytest.raises(BuildError, match="share/a/b/one"):
        made.check(LINKS)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("finding: broken-link, paths: bin", "reason"),
        ("finding: broken-link, paths: bin, reason: ' '", "give the reason"),
        ("finding: broken-link, paths: [], reason: Fine.", "paths"),
        ("finding: broken-link, paths: ., reason: Fine.", "name the files"),
        ("finding: broken-link, paths: /bin, reason: Fine.", "relative path"),
        ("finding: broken-links, paths: bin, reason: Fine.", "broken-link"),
    ],
)
def test_a_bad_allowance(made, entry, message):
    made.recipe = f"sanity: {{allow: [{{{entry}}}]}}"
    with pytest.raises(InputError, match=rf"(?s)recipe\.yaml:\d+.*{message}"):
        made.arguments()


@pytest.mark.parametrize("tool", ["easybuild", "spack"])
def test_an_allowance_rebuilds_nothing(made, tool):
    def inputs():
        stack = made.stack()
        identity = backend(tool).identity()(stack, BuildPlatform("", False, ""), BuilderSettings())
        return [(identity.hash(each), identity.module_folder(each)) for each in stack.builds]

    before, made.recipe = inputs(), allowing("bin")
    assert inputs() == before


def test_a_module_that_does_not_load_fails_and_the_builds_folder_is_as_it_was(made):
    made.module = "error {no licence}"
    with pytest.raises(BuildError, match=r"(?s)cannot be inspected with small/1\.0.*no licence"):
        made.check("mkdir build; touch build/log .hidden; library $P/lib/libsmall.so")
    left = sorted(str(each.relative_to(made.work)) for each in made.work.rglob("*"))
    assert left == [".hidden", "build", "build/log"]


@pytest.mark.skipif(bool(Bubblewrap.fault()), reason="bubblewrap does not work here")
def test_in_a_container_paths_are_judged_as_it_sees_them(tmp_path):
    runtime = open_runtime("bubblewrap", Container(root="/"))
    assert isinstance(runtime, Sandbox)
    made = Made(tmp_path, runtime, seen_at=Path("/stackgen"))
    found = made.findings("""
        library $D/own/libother.so; library libgone.so; mkdir $P/bin $P/include
        program $P/bin/inside -L$D/own -lother -Wl,-rpath,$SEEN_D/own
        program $P/bin/outside -L$D/own -lother -Wl,-rpath,$D/own
        program $P/bin/work -L. -lgone -Wl,-rpath,$SEEN_W
        ln -s $SEEN_P/bin/inside $P/bin/link-inside; ln -s $P/bin/inside $P/bin/link-outside
        echo prefix=$SEEN_P | put $P/lib/pkgconfig/inside.pc
        echo "-I$SEEN_W/include" | put $P/lib/small.mk
    """)
    names = [each.partition(":")[0] for each in found]
    assert names == ["bin/link-outside", "lib/small.mk", "bin/outside", "bin/work"]
