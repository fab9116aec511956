"""`release` of collection entries and imported easyconfigs."""

import json

from stackgen import load
from tests.deploy.own_files import easyconfig
from tests.helpers.projects import run


def release(workspace, name, *flags):
    done = workspace.run("release", name, "--from", "default", "--format=json", *flags)
    moves = [row for row in json.loads(done.stdout)["results"] if row["kind"] == "build"]
    return {row["old"]: (row["status"], row["new"]) for row in moves}, load(workspace.root, name)


def test_an_entry_takes_the_new_generations_file_and_keeps_its_comment(workspace):
    text = "format: 1\nbuilds:\n- {collection: HDF5-1.14.6-gompi-2025b.eb, hidden: true}  # Ours.\n"
    workspace.write("site/default.yaml", f"{text}- collection: zlib-1.3.1.eb\n")
    moves, new = release(workspace, "2026.1")
    status, file = moves["HDF5-1.14.6-gompi-2025b.eb"]
    assert (status, file.endswith("-gompi-2026.1.eb")) == ("moved", True)
    assert moves["zlib-1.3.1.eb"][0] == "kept"
    assert f"{file}, hidden: true}}  # Ours." in new.site_file.read_text()


def test_nothing_imported_stays_on_the_old_toolchain(workspace):
    stack = workspace.write("stack.yaml", "easyconfigs: [libpng-1.6.50-GCCcore-14.3.0.eb]")
    assert run("import", "--robot", "--easystack", stack, "--out", workspace.root).exit_code == 0
    moves, new = release(workspace, "2026.1")
    assert "stuck" not in {status for status, _ in moves.values()}
    assert {str(b.toolchain) for b in new.resolve().builds} == {"system", "GCCcore/15.2.0"}


def test_a_sites_own_toolchains_move_together_or_are_stuck(workspace):
    for version in ("24.03", "25.03"):
        for name in ("cpeGNU", "cpeCray"):
            text = f"name = '{name}'\nversion = '{version}'\ntoolchain = SYSTEM\n"
            workspace.write(f"own/{name}-{version}.eb", text)
    entries = []
    for name, toolchain in (("a", "cpeGNU"), ("a", "cpeCray"), ("gone", "cpeGNU")):
        for version in ("25.03", "24.03")[name == "gone" :]:
            file, text = easyconfig(name, toolchain=f"{toolchain}/{version}")
            workspace.write(f"own/{file}", text)
        entries.append({"collection": file})
    workspace.site(*entries, text="easybuild: {robot_paths: own}")

    assert {status for status, _ in release(workspace, "next")[0].values()} == {"stuck"}
    assert release(workspace, "25.03", "--toolchain", "cpeGNU/25.03")[0] == {
        "a-1.0-cpeGNU-24.03.eb": ("moved", "a-1.0-cpeGNU-25.03.eb"),
        "a-1.0-cpeCray-24.03.eb": ("moved", "a-1.0-cpeCray-25.03.eb"),
        "gone-1.0-cpeGNU-24.03.eb": ("stuck", None),
    }
