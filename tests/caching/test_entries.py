import pytest

from stackgen.caching.entries import MAX_ENTRIES, CacheSlot


@pytest.fixture
def entry(tmp_path, monkeypatch):
    monkeypatch.setenv("STACKGEN_CACHE", str(tmp_path))

    def write():
        CacheSlot("status").write({}, "result")
        assert CacheSlot("status").read().open() == "result"
        [file] = tmp_path.glob("*/*")
        return file

    return write


def test_any_damage_counts_as_no_entry(entry):
    file = entry()
    whole = file.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            assert CacheSlot("status").read() is None


def test_an_entry_that_others_could_have_written_is_not_read(entry):
    entry().chmod(0o660)
    assert CacheSlot("status").read() is None


def test_another_command_or_environment_has_no_entry(entry, monkeypatch):
    entry()
    assert CacheSlot("lint").read() is None
    monkeypatch.setenv("EASYBUILD_HOOKS", "hooks.py")
    assert CacheSlot("status").read() is None


def test_only_the_latest_entries_are_kept(entry):
    folder = entry().parent
    for number in range(MAX_ENTRIES + 3):
        CacheSlot(number).write({}, "")
    assert len(list(folder.iterdir())) == MAX_ENTRIES


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STACKGEN_CACHE", str(tmp_path / "file"))
    CacheSlot("status").write({}, "result")
    assert CacheSlot("status").read() is None
