"""An installation's files are on record, and a damaged one gets a successor."""

import os

import pytest

from stackgen.install import run_stack
from stackgen.store.health import HealthChecker
from tests.helpers.scripted import Scripted
from tests.helpers.tools import LMOD

pytestmark = pytest.mark.skipif(not LMOD.exists(), reason="Lmod is not installed")

FILES = "mkdir lib; echo code > lib/libx.so.1; ln -s libx.so.1 lib/libx.so; chmod +x lib/libx.so.1"


@pytest.fixture
def install(lab, tmp_path):
    lab.library("base")
    lab.library("top", text="dependencies: [base]")
    lab.library("aside")
    lab.site("top", "aside")

    def install(scripts=None, **settings):
        installer = Scripted(
            lab.resolve(), tmp_path / "tree", scripts or {"base": FILES}, **settings
        )
        install.store = installer.store
        return {result.build.name: result for result in run_stack([installer])}

    return install


def overwrite_unseen(file):
    before = file.stat()
    file.write_text("evil\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_link(file):
    file.with_suffix("").unlink()
    file.with_suffix("").symlink_to("/usr/lib/libx.so")


@pytest.mark.parametrize(
    ("change", "quick", "deep"),
    [
        (lambda file: file.write_text(""), ["lib/libx.so.1 is empty"], None),
        (lambda file: file.write_text("evil\n"), ["lib/libx.so.1 was changed"], None),
        (lambda file: file.unlink(), ["lib/libx.so.1 is missing"], None),
        (lambda file: file.chmod(0o644), ["lib/libx.so.1 is no longer executable"], None),
        (replace_link, ["lib/libx.so was replaced"], None),
        (overwrite_unseen, [], ["lib/libx.so.1 was changed"]),
        (lambda file: os.utime(file, (0, 0)), [], None),
        (lambda file: file.chmod(0o700), [], None),
        (lambda file: file.with_name("ls").touch(), ["lib/ls was added"], None),
        (lambda file: file.with_name("__pycache__").mkdir(), [], None),
        (lambda file: file.chmod(0o100), ["lib/libx.so.1 is closed to its users"], None),
    ],
)
def test_each_change_is_named(install, change, quick, deep):
    base = install()["base"].installation
    change(base.prefix / "lib/libx.so.1")
    assert HealthChecker(install.store).health(base.key).reason == "; ".join(quick)
    assert HealthChecker(install.store, deep=True).health(base.key).reason == "; ".join(
        deep or quick
    )


def test_a_successor_is_built_beside_it_with_its_dependents(install):
    old = install()["base"].installation
    (old.prefix / "lib/libx.so.1").write_text("")
    mended = install()
    assert {name for name, result in mended.items() if not result.reused} == {"base", "top"}
    assert (mended["base"].installation.prefix / "lib/libx.so").read_text() == "code\n"
    assert (old.prefix / "installed").exists()

    # Neither restoring nor deleting the damaged one makes the keys change again.
    (install.store.folder(old.key) / "installation.json").unlink()
    again = install()
    assert all(result.reused for result in again.values())
    assert again["base"].installation.key == mended["base"].installation.key


def test_only_a_deep_check_mends_what_kept_its_size_and_time(install):
    overwrite_unseen(install()["base"].installation.prefix / "lib/libx.so.1")
    assert install()["base"].reused
    assert not install(deep=True)["base"].reused
    assert (install()["base"].installation.prefix / "lib/libx.so").read_text() == "code\n"


@pytest.mark.parametrize("record", ["files.json", "installation.json"])
@pytest.mark.parametrize("harm", [os.unlink, lambda file: file.write_text("{")])
def test_a_lost_record_gives_a_successor_and_leaves_the_files(install, record, harm):
    aside = install()["aside"].installation
    harm(install.store.folder(aside.key) / record)
    assert HealthChecker(install.store).health(aside.key).is_damaged
    successor = install()["aside"].installation
    assert (successor.key != aside.key, successor.identity) == (True, aside.identity)
    assert (aside.prefix / "installed").exists()


def test_a_repair_changes_no_identity(install):
    before = {name: result.installation for name, result in install().items()}
    (before["base"].prefix / "installed").unlink()
    for name, result in install().items():
        assert result.installation.identity == before[name].identity
        assert (result.installation.key == before[name].key) == (name == "aside")


def test_a_store_can_lie_on_another(install, lab, tmp_path):
    below = install()
    written = sorted(install.store.root.rglob("*"))
    lab.library("more", text="dependencies: [top]")
    lab.site("more")
    installer = Scripted(lab.resolve(), tmp_path / "upper", {"base": FILES}, lower=install.store)
    results = {result.build.name: result for result in run_stack([installer])}
    assert {name: each.reused for name, each in results.items()} == {
        **dict.fromkeys(["base", "top"], True),
        "more": False,
    }
    assert below["top"].installation.key in results["more"].installation.dependencies
    assert results["more"].installation.prefix.is_relative_to(tmp_path / "upper")
    assert sorted(install.store.root.rglob("*")) == written


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("rm installed; mkdir lib easybuild; ln -s lib lib64; touch easybuild/log", "has no files"),
        (f"echo '#!/{'x' * 300}/python' > run; chmod +x run", "run: its #! line has 310 bytes"),
        ('echo "#!$TMPDIR/python" > run; chmod +x run', "which users will not have"),
    ],
)
def test_what_users_could_not_use_fails(install, script, error):
    result = install({"aside": script})["aside"]
    assert (result.status, result.installation) == ("failed", None)
    assert error in result.error
