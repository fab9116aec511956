import gzip
import io
import random
import tarfile

import pytest

from stackgen.sources import ArchiveError, ArchiveLimits, content_digest, members, read_contents
from tests.helpers.archives import Executable, Symlink, make_archive, sha256

KINDS = ["tar", "tar.gz", "tar.bz2", "tar.xz", "zip"]
TREE = {"configure": Executable("#!/bin/sh\n"), "src/é.c": "int x;\n", "link": Symlink("src")}


@pytest.fixture
def saved(tmp_path):
    def saved(data):
        (tmp_path / "archive").write_bytes(data)
        return tmp_path / "archive"

    return saved


def header(name, kind=tarfile.REGTYPE, size=0, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.size, info.linkname = kind, size, target
    return info.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize("kind", KINDS)
def test_members_stream_from_every_kind(saved, kind):
    path = saved(make_archive(TREE, "./top", kind))
    assert [(m.path, m.kind, m.executable, m.target, m.read()) for m in members(path)] == [
        ("top/configure", "file", True, "", b"#!/bin/sh\n"),
        ("top/src/é.c", "file", False, "", b"int x;\n"),
        ("top/link", "symlink", False, "src", b""),
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_the_digest_is_the_documented_one_whatever_the_packing_and_order(saved, kind):
    script, code = sha256(b"#!/bin/sh\n"), sha256(b"int x;\n")
    lines = f"executable {script} configure\0symlink {sha256(b'src')} link\0file {code} src/é.c\0"
    expected = sha256(lines.encode())[:56] + sha256(b"top")[:8]
    assert (
        content_digest(saved(make_archive(dict(reversed(TREE.items())), "top", kind))) == expected
    )


@pytest.mark.parametrize(
    ("files", "root"),
    [(["a/x", "a/y"], "a"), (["a/x", "b/y"], ""), (["a"], ""), (["a/x", "ab"], "")],
)
def test_the_root_is_the_one_top_folder(saved, files, root):
    assert read_contents(saved(make_archive(dict.fromkeys(files, ""), ""))).root == root


def test_a_hard_link_counts_as_a_copy(saved):
    first = header("t/a", size=1) + b"x".ljust(512, b"\0")
    linked = content_digest(saved(first + header("t/b", tarfile.LNKTYPE, 0, "t/a") + bytes(1024)))
    assert linked == content_digest(saved(make_archive({"a": "x", "b": "x"}, "t")))


def test_names_that_are_not_utf8_are_told_apart(saved):
    assert len({content_digest(saved(make_archive({x: ""}))) for x in "\udce9\udce8"}) == 2


@pytest.mark.parametrize("kind", ["tar.gz", "zip"])
def test_reading_stops_at_the_limits(saved, kind):
    path = saved(make_archive({str(n): bytes(1 << 20) for n in range(3)}, kind=kind))
    with pytest.raises(ArchiveError, match="limit of 2 MiB"):
        read_contents(path, ArchiveLimits(unpacked_bytes=2 << 20))
    with pytest.raises(ArchiveError, match="limit of 2 members"):
        read_contents(path, ArchiveLimits(members=2))


def test_a_huge_member_is_refused_by_its_header(saved):
    with pytest.raises(ArchiveError, match="limit of 16,384 MiB"):
        read_contents(saved(gzip.compress(header("t/huge", size=1 << 40) + bytes(1 << 16))))


@pytest.mark.parametrize("kind", [tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_huge_header_is_not_read_into_memory(saved, kind):
    with pytest.raises(ArchiveError, match="a header in it is past the limit"):
        read_contents(saved(gzip.compress(header("h", kind, 1 << 32) + bytes(4 << 20))))


def test_a_bad_header_does_not_hide_the_files_after_it(saved):
    with pytest.raises(ArchiveError, match="damaged"):
        read_contents(saved(header("t/a") + b"?" * 512 + header("t/hidden") + bytes(1024)))


def test_junk_after_a_gzip_stream_is_allowed_as_tar_allows_it(saved):
    assert read_contents(saved(make_archive() + b"a signature")).root == "prims-1.0"


@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_only_an_archive_error(saved, kind):
    whole, chance, refused = make_archive(TREE, kind=kind), random.Random(kind), 0
    for _ in range(150):
        damaged = io.BytesIO(whole)
        damaged.seek(chance.randrange(min(len(whole), 3000)))
        damaged.write(chance.randbytes(3))
        try:
            read_contents(saved(damaged.getvalue()))
        except ArchiveError:
            refused += 1
    assert refused > 30
