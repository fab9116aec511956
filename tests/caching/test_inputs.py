import os
import subprocess
import threading
from contextlib import suppress

import pytest

from stackgen.caching.inputs import changes, housekeeping, recording, unrecorded


@pytest.fixture
def file(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/file").write_text("one")
    (tmp_path / "link").symlink_to("folder/file")
    return tmp_path / "folder/file"


def rewrite(file):
    before = file.stat()
    file.write_text("two")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def in_a_thread(file):
    thread = threading.Thread(target=file.read_text)
    thread.start()
    thread.join()


@pytest.mark.parametrize(
    ("ask", "change"),
    [
        (lambda f: f.read_text(), rewrite),
        (in_a_thread, rewrite),
        (lambda f: (f.parent.parent / "link").read_text(), rewrite),
        (lambda f: f.with_name("new").exists(), lambda f: f.with_name("new").touch()),
        (lambda f: os.listdir(f.parent), lambda f: f.with_name("new").touch()),
        (lambda f: [x.stat() for x in os.scandir(f.parent)], lambda f: f.chmod(0o600)),
        (lambda f: f.parent.stat(), lambda f: f.parent.chmod(0o700)),
        (lambda f: os.access(f, os.X_OK), lambda f: f.chmod(0o755)),
        (lambda f: (f.parent.parent / "link").exists(), lambda f: f.unlink()),
    ],
)
def test_a_change_of_anything_that_was_asked_is_seen(file, ask, change):
    with recording() as inputs:
        ask(file)
    assert inputs.is_complete and not any(changes(inputs.answers))
    change(file)
    assert any(changes(inputs.answers))


def test_what_was_not_asked_does_not_count(file):
    with recording() as inputs:
        file.parent.is_dir()
        with unrecorded():
            file.read_text()
    rewrite(file)
    file.with_name("new").touch()
    assert not any(changes(inputs.answers))


def test_the_loaded_code_is_an_input():
    with recording() as inputs:
        pass
    assert ("status", pytest.__file__) in inputs.answers


@pytest.mark.parametrize(
    "work",
    [lambda f: subprocess.run(["true"]), lambda f: f.write_text(""), lambda f: f.chmod(0o600)],
)
def test_work_with_an_effect_is_never_reused(file, work):
    with recording() as inputs:
        work(file)
    assert not inputs.is_complete


def test_housekeeping_may_write_but_not_change_what_was_read(file):
    with recording() as inputs, housekeeping():
        file.read_text()
        file.with_name("lock").touch()
        assert inputs.is_complete
        rewrite(file)
        file.read_text()
    assert not inputs.is_complete


def test_a_pipe_keeps_its_content():
    reading, writing = os.pipe()
    os.write(writing, b"format: 1")
    os.close(writing)
    with recording() as inputs, open(f"/dev/fd/{reading}") as pipe:
        assert pipe.read() == "format: 1"
    os.close(reading)
    assert not inputs.is_complete


def test_the_wrapped_functions_are_put_back():
    before = os.stat
    with suppress(KeyError), recording():
        raise KeyError
    assert os.stat is before
