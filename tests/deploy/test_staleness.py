"""What is not as the site asks for it now is never called up to date, or passed."""

import json
import os
import shutil

import pytest
import yaml

from stackgen.building import settings
from tests.deploy.test_losses import PARTITIONS, on_x86
from tests.helpers.git import Repository


def standing(tree, name="base", *arguments, code=1):
    done = tree.run("status", "--check", "--format=json", *arguments, code=code)
    [row] = [row for row in json.loads(done.stdout)["results"] if row["package"] == name]
    return f"{row['state']}: {row['reason']}"


@pytest.mark.parametrize(
    ("tool", "option", "harmless"),
    [("easybuild", "--optarch=GENERIC", "--trace"), ("spack", "--dirty", "--verbose")],
)
def test_an_option_of_the_tool_is_an_input(quick, tool, option, harmless):
    quick.package("base")
    quick.site("base", deploy={"tool": tool})
    quick.run("deploy")
    quick.site("base", deploy={"tool": tool, f"{tool}_options": [harmless]})
    assert standing(quick, code=0) == "up-to-date: "
    quick.site("base", deploy={"tool": tool, f"{tool}_options": [option]})
    assert standing(quick) == f"changed: tool option {option} added"
    assert quick.field("reused", "deploy") == {"base/1.0": False}


@pytest.mark.long
def test_an_edited_hook_leaves_a_build_stale_until_it_is_rebuilt_or_accepted(cluster):
    def write_hook(word):
        text = "def post_install_hook(self):\n"
        text += f"    open(self.installdir + '/hooked', 'w').write('{word}')\n"
        return cluster.project.write("hook.py", text)

    def hooked():
        return cluster.says("base", "cat $EBROOTBASE/hooked")

    cluster.program("base")
    hook = write_hook("first")
    cluster.site("base", deploy={"easybuild_options": [f"--hooks={hook}"]})
    cluster.run("deploy")
    write_hook("second")
    stale = f"stale: the hook {hook} has changed since it was built"
    assert standing(cluster) == stale
    assert "stale" in cluster.run("deploy").stderr
    assert (standing(cluster), hooked()) == (stale, ["first"])
    cluster.run("deploy", "--rebuild")
    assert (standing(cluster, code=0), hooked()) == ("up-to-date: ", ["second"])
    write_hook("third")
    cluster.run("deploy", "--accept")
    assert (standing(cluster, code=0), hooked()) == ("up-to-date: ", ["second"])


@pytest.mark.long
def test_so_does_a_commit_on_its_branch(each_tool, cluster):
    def commit(word):
        makefile = "all:\ninstall:\n\tinstall -D word $(PREFIX)/share/word\n"
        return upstream.commit({"Makefile": makefile, "word": word})

    upstream = Repository(cluster.folder / "upstream")
    commit("first")
    branch = upstream.git("branch", "--show-current").strip()
    (cluster.node.home("alice") / ".gitconfig").write_text("[safe]\ndirectory = *\n")
    recipe = {"source": {"git": f"file://{upstream.path}"}, "build": {"system": "make"}}
    recipe |= {"versions": {"main": {"branch": branch}}, "sanity": {"files": ["share/word"]}}
    cluster.project.recipe("base", yaml.safe_dump(recipe))
    cluster.site("base@main")
    cluster.run("deploy")
    assert standing(cluster, code=0) == "up-to-date: "
    head = commit("second")
    cluster.run("deploy")
    assert standing(cluster).startswith("stale: ")
    assert standing(cluster).endswith(f"is now at {head[:12]}")
    cluster.run("deploy", "--rebuild")
    assert standing(cluster, code=0) == "up-to-date: "
    assert cluster.shell(f"cat {cluster.rows('status')['base']['prefix']}/share/word") == "second"


def test_and_a_mended_header_of_a_provided_library(quick, tmp_path):
    (header := tmp_path / "zlib/include/zlib.h").parent.mkdir(parents=True)
    header.write_text("flawed")
    quick.package("base", 1, "zlib")
    quick.package("other")
    quick.site(
        "base", "other", provided={"zlib": {"version": "1.3", "prefix": str(tmp_path / "zlib")}}
    )
    quick.run("deploy")
    header.write_text("mended at last")
    quick.run("deploy")
    assert standing(quick).startswith("stale: the provided zlib in ")
    assert quick.field("reused", "deploy", "--rebuild") == {"base/1.0": False, "other/1.0": True}
    assert standing(quick, code=0) == "up-to-date: "
    shutil.rmtree(tmp_path / "zlib")
    assert quick.field("status", "deploy", code=1) == {"base/1.0": "failed", "other/1.0": "passed"}


def test_and_a_file_that_a_hook_imports(quick):
    hook = quick.project.write("hooks/main.py", "import os, first\n")
    quick.project.write("hooks/first.py", "from second.flags import FLAGS\n")
    flags = quick.project.write("hooks/second/flags.py", "import first; FLAGS = 1\n")
    quick.package("base")
    quick.site("base", deploy={"easybuild_options": [f"--hooks={hook}"]})
    quick.run("deploy")
    quick.project.write("hooks/unrelated.py", "")
    assert standing(quick, code=0) == "up-to-date: "
    flags.write_text("FLAGS = 2\n")
    assert standing(quick).startswith("stale: the hook's import ")


@pytest.mark.long
def test_run_tests_runs_the_suite_of_what_was_built_without_it(each_tool, cluster):
    cluster.program("base")
    cluster.edit("base", "  system: make", "  system: make\n  test_suite: exit 1")
    cluster.site("base")
    cluster.run("deploy")
    cluster.site("base", deploy={"run_tests": True})
    assert standing(cluster) == "changed: its test suite has not run"
    assert cluster.results("deploy", code=1) == {"base/1.0": "failed"}
    assert cluster.says("base") == ["base 1"]


def test_a_build_that_the_tool_skips_has_a_row(quick):
    quick.package("base")
    quick.package("other", easybuild={"skip": "It has no easyblock."})
    quick.site("base", "other")
    assert quick.field("status", "deploy", code=3) == {"base/1.0": "passed", "other/1.0": "skipped"}
    assert "It has no easyblock" in standing(quick, "other")
    quick.site("base", {"spec": "other", "easybuild": {"skip": "Spack makes it."}})
    assert quick.field("status", "deploy") == {"base/1.0": "passed"}
    quick.run("status", "--check")


@on_x86
def test_so_has_one_whose_partition_lacks_a_provided_library(quick):
    zlib = {"provided": {"zlib": {"version": "1.3", "prefix": "/usr"}}}
    partitions = PARTITIONS | {"cpu": PARTITIONS["cpu"] | zlib}
    quick.package("base", 1, "zlib")
    quick.site("base", partitions=partitions)
    rows = quick.rows("deploy", code=3)
    assert {row["partition"]: row["status"] for row in rows} == {
        "cpu": "passed",
        "login": "skipped",
    }
    quick.run("status", "--check", code=1)
    quick.site({"spec": "base", "partitions": ["cpu"]}, partitions=partitions)
    quick.run("deploy")
    quick.run("status", "--check")


def _add_a_program(prefix, tree):
    shutil.copy("/bin/ls", prefix / "bin")


def _close_a_folder(prefix, tree):
    (prefix / "bin").chmod(0)


def _lose_the_list_of_files(prefix, tree):
    (prefix.parent / "files.json").unlink()
    (prefix / "data").write_text("changed")


def _lose_a_login_script(prefix, tree):
    os.unlink(os.path.realpath(tree / "init.sh"))


@pytest.mark.parametrize(
    ("harm", "reason"),
    [
        (_add_a_program, "bin/ls"),
        (_close_a_folder, "bin"),
        (lambda prefix, tree: (prefix / "data").chmod(0o666), "data can be changed by everyone"),
        (_lose_the_list_of_files, "the record of its files is gone"),
        (_lose_a_login_script, "the login script init.sh is gone"),
    ],
)
def test_damage_that_keeps_every_listed_byte_is_damage_too(stack, harm, reason):
    harm(stack.prefix_of("other"), stack.prefix)
    state, _, why = standing(stack, "other", "--deep").partition(": ")
    assert (state, reason in why) == ("broken", True), why
    stack.run("deploy")
    stack.run("status", "--check", "--deep")
    assert stack.says("other") == "other 1"


def test_a_module_with_no_tests_is_not_called_passed(stack):
    assert set(stack.field("status", "test").values()) == {"not-tested"}
    assert "0 passed" in (text := stack.run("test").stdout)
    assert "3 not tested" in text


@on_x86
def test_without_a_target_the_build_machines_processor_is_an_input(quick, monkeypatch):
    quick.package("base", languages=["c"])
    quick.site("base")
    quick.run("deploy")
    assert quick.field("processor", "status") == {"base/1.0": settings.host_processor()}
    monkeypatch.setattr(settings, "host_processor", lambda: "x86_64")
    assert quick.field("state", "deploy", "--dry-run") == {"base/1.0": "changed"}


def test_a_message_that_is_not_utf8_is_refused(stack):
    assert "UTF-8" in stack.run("deploy", "-m", os.fsdecode(b"f\xfcr"), code=2).stderr


@pytest.mark.parametrize(
    ("path", "mode", "reason"),
    [
        *((each, 0o750, "is closed to its users") for each in ("store", "generations", "modules")),
        *(
            (each, 0o640, "is closed to its users")
            for each in ("init.sh", "modules/easybuild/top/1.0")
        ),
        ("modules/easybuild/top", 0o777, "can be changed by everyone"),
        ("logs", 0o755, "is open to more than the admins"),
    ],
)
def test_a_wrong_mode_on_the_way_to_the_modules_is_mended_with_no_rebuild(
    stack, path, mode, reason
):
    before = (stack.prefix / path).stat().st_mode
    (stack.prefix / path).chmod(mode)
    assert standing(stack, "top") == f"broken: {(stack.prefix / path).resolve()} {reason}"
    assert set(stack.field("reused", "deploy").values()) == {True}
    assert (stack.prefix / path).stat().st_mode == before
    stack.run("status", "--check")
