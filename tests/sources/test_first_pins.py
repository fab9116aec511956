"""A source with no pin is held to what the mirror first got."""

import shutil

import pytest

from stackgen import load
from stackgen.tools.mirror.fetched import fetched_pins
from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository

FIRST, SWAPPED = make_archive({"a": "first"}), make_archive({"a": "swapped"})


class Upstream:
    """An archive with no checksum, or a tag with no commit, of the recipe `lib`."""

    def __init__(self, kind, project, folder):
        self.kind, self.project, self.folder, self.out = kind, project, folder, folder / "mirror"
        self.first = self.publish("one", FIRST)
        self.point_at("one")
        assert self.mirror() == (0, self.first)

    def publish(self, name, content):
        if self.kind == "tag":
            return Repository(self.folder / name).commit({"a": content}, tag="v1")
        (self.folder / name).mkdir(exist_ok=True)
        (self.folder / name / "lib.tar.gz").write_bytes(content)
        return sha256(content)

    def point_at(self, name, pin=None):
        url = (self.folder / name).as_uri()
        entry = {"git": url, "tag": "v1"} if self.kind == "tag" else {"url": f"{url}/lib.tar.gz"}
        entry |= {"commit" if self.kind == "tag" else "sha256": pin} if pin else {}
        self.project.recipe("lib", versions={"1.0": entry})

    def mirror(self):
        """The exit code of a run with no cache, and what the tools will find."""
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        self.done = self.project.run("mirror", "--out", self.out)
        [build] = load().resolve().builds
        return self.done.exit_code, "".join(fetched_pins(build, self.out).values())

    def forget(self):
        """Leave only the files under which the tools look, as a mirror with no records has."""
        shutil.rmtree(self.out / "_first-pins")
        shutil.rmtree(self.out / "_source-cache")
        for path in self.out.rglob("*.objects.tar"):
            path.unlink()


@pytest.fixture(params=["archive", "tag"])
def upstream(request, project, tmp_path):
    return Upstream(request.param, project, tmp_path)


def test_a_swap_changes_nothing_until_it_is_pinned(upstream, project):
    swapped = upstream.publish("one", SWAPPED)
    assert upstream.mirror() == (0, upstream.first)
    assert "`stackgen pin lib` takes what upstream has now" in upstream.done.stdout
    assert project.run("pin", "lib").exit_code == 0
    code, [row] = project.results("mirror", "--out", upstream.out)
    assert (code, row["status"], row["actual"]) == (0, "ok", swapped)


def test_first_bytes_that_are_lost_are_not_replaced_by_others(upstream, tmp_path):
    shutil.rmtree(tmp_path / "one")
    assert upstream.mirror() == (0, upstream.first)
    upstream.publish("one", SWAPPED)
    for name in ("_source-cache", "l", "lib"):
        shutil.rmtree(upstream.out / name)
    assert upstream.mirror() == (1, "")


def test_another_url_has_first_bytes_of_its_own(upstream):
    other = upstream.publish("two", SWAPPED)
    upstream.point_at("two")
    assert upstream.mirror() == (0, other)
    upstream.publish("one", SWAPPED)
    upstream.point_at("one")
    assert upstream.mirror() == (0, upstream.first)


def test_a_mirror_with_no_records_counts_too(upstream, tmp_path):
    upstream.forget()
    (tmp_path / "one").rename(tmp_path / "away")
    assert upstream.mirror() == (0, upstream.first)
    shutil.rmtree(upstream.out / "_first-pins", ignore_errors=True)
    upstream.publish("one", SWAPPED)
    assert upstream.mirror() == (1, upstream.first)
    assert f"this mirror got {upstream.first} for it before" in upstream.done.stdout


def test_a_damaged_record_is_not_an_absent_one(upstream):
    next(upstream.out.glob("_first-pins/*")).write_text("{")
    upstream.publish("one", SWAPPED)
    assert upstream.mirror() == (3, upstream.first)
