"""Exported modules run where the tree that they came from is out of sight."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.deploy.cluster import by_module, open_cluster
from tests.helpers.tools import LMOD, OFFLINE, SPACKS

pytestmark = pytest.mark.long

PROGRAMS = "bash sh env cat dirname basename readlink sed awk grep id uname expr tr tclsh lua"
SMOKE = ["bash", "-lc", "module load top && top && base"]
SAID = "top 1 on base 1\nbase 1\n"


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def run(*argv):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=[pytest.param(None, id="easybuild"), *SPACKS])
def stack(request):
    with open_cluster(request.param) as cluster:
        deploy_programs(cluster)
        yield cluster


def deploy_programs(cluster):
    cluster.program("base")
    cluster.program("helper")
    cluster.program("aside")
    cluster.program("secret")
    cluster.program("addon", needs="secret")
    # It has no module of `helper` loaded, and only its text leads there.
    cluster.program("top", needs="base", build='echo "# $(command -v helper)" > note; ' + NOTE)
    recipe = cluster.project.root / "recipes/top/recipe.yaml"
    helper = "dependencies:\n- {spec: helper, type: build}\n"
    recipe.write_text(recipe.read_text().replace("dependencies:\n", helper))
    cluster.site("top", "aside", "addon", {"spec": "secret", "group": "apps"})
    cluster.run("deploy")


NOTE = "trap 'cat note >> program' EXIT"


def export(stack, kind, name, *arguments, code=0):
    """As root, whose container storage is set up."""
    out = stack.folder / name
    argv = [sys.executable, "-m", "stackgen", "export", "--prefix", stack.prefix, "--as", kind]
    argv += ["--out", out, "--format=json", *arguments]
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return out, done


@pytest.fixture(scope="module")
def small_system(tmp_path_factory):
    """This machine's shell and Lmod, in a root folder of a few megabytes."""
    root = tmp_path_factory.mktemp("system")
    lua = Path(LMOD.read_text().splitlines()[0].removeprefix("#!").split()[-1]).name
    found = (shutil.which(each, path="/usr/bin") for each in (*PROGRAMS.split(), lua))
    data = ("share/lmod", "share/lua", "share/tcltk", "lib/*/lua", "lib/*/lmod")
    files = [*filter(None, found), *(each for name in data for each in Path("/usr").glob(name))]
    loaded = [*filter(None, (each for each in files if Path(each).is_file()))]
    loaded += [each for folder in files for each in Path(folder).rglob("*.so")]
    listing = subprocess.run(["ldd", *loaded], capture_output=True, text=True).stdout
    for name in ("bin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for source in map(Path, {*files, *re.findall(r"(/\S+) \(0x", listing)}):
        target = root / source.relative_to("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        # Debian's Lmod has links that lead nowhere.
        subprocess.run(["cp", "-RLT", source, target], capture_output=True)
    (root / "etc/profile.d").mkdir(parents=True)
    init = LMOD.parent.parent / "init/bash"
    (root / "etc/profile").write_text(f'. {init}\nfor f in /etc/profile.d/*; do . "$f"; done\n')
    return root


def test_licensed_software_is_left_out_unless_it_is_named(stack):
    out, done = export(stack, "tar", "all.tar", "--dry-run")
    left_out = {name for name, status in by_module(done).items() if status == "left-out"}
    assert (left_out, out.exists()) == ({"secret/1.0", "addon/1.0"}, False)
    assert json.loads(done.stdout)["needs"]["system"]
    with tarfile.open(export(stack, "tar", "all.tar")[0]) as archive:
        assert not [name for name in archive.getnames() if "secret" in name]
    assert "name secret/1.0 too" in export(stack, "tar", "a.tar", "addon", code=2)[1].stderr

    out, _ = export(stack, "tar", "a.tar", "addon", "secret")
    with tarfile.open(out) as archive:
        (program,) = (each for each in archive if each.name.endswith("bin/secret"))
    assert (program.mode, out.stat().st_mode & 0o777) == (0o750, 0o600)
    assert program.gid != 0


def test_an_unpacked_tar_is_a_tree_that_can_be_tested(stack):
    out, _ = export(stack, "tar", "top.tar", "top")
    script = f"""
        mount -t tmpfs none {stack.prefix.parent} && tar -C / -xf {out} && cd / &&
        find {stack.prefix}/store >&2 &&
        stackgen test --prefix {stack.prefix} --format=json"""
    done = stack.node.run("root", "unshare", "--mount", "sh", "-c", script)
    assert by_module(done) == {"base/1.0": "passed", "top/1.0": "passed"}
    assert "bin/helper" in done.stderr
    assert "aside" not in done.stderr


def test_the_same_tree_gives_the_same_squashfs(stack):
    need("mksquashfs")
    first, _ = export(stack, "squashfs", "one.sqfs")
    stack.run("test", "base")
    second, _ = export(stack, "squashfs", "two.sqfs")
    assert (
        hashlib.sha256(first.read_bytes()).digest() == hashlib.sha256(second.read_bytes()).digest()
    )
    assert f"squashfs-root/modules/{stack.tool}" in run("unsquashfs", "-l", first)


def test_under_apptainer(stack, small_system):
    need("apptainer")
    out, _ = export(stack, "sif", "top.sif", "top", "--base", small_system)
    flags = ["--userns", "--unsquash", "--cleanenv", "--no-mount=tmp,home,cwd", "--pwd=/"]
    script = f"{SMOKE[-1]} && ! test -e {stack.prefix}/sources"
    assert run(*OFFLINE, "apptainer", "exec", *flags, out, *SMOKE[:-1], script) == SAID


def test_under_podman(stack, small_system):
    need("podman")
    out, _ = export(stack, "oci", "top.oci", "top", "--base", small_system)
    image = run("podman", "load", "--quiet", "--input", out).split()[-1]
    flags = ["--rm", "--network=none", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]
    try:
        assert run("podman", "run", *flags, image, *SMOKE) == SAID
    finally:
        run("podman", "rmi", image)
