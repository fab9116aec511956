"""The default site's image, which takes minutes to make and so is shared by all tests.

It is kept in the cache that `STACKGEN_TEST_CACHE` names, or else in one under /var/tmp.
"""

import os
from pathlib import Path

import pytest

from stackgen import load
from stackgen.install import open_runtime
from stackgen.paths import shipped
from stackgen.runtimes import SANDBOXES
from stackgen.runtimes.images import ImageKind, image_kind, images_folder

TESTED_RUNTIMES = ("bubblewrap", "podman", "apptainer")
_SHARED = Path(os.environ.get("STACKGEN_TEST_CACHE") or f"/var/tmp/stackgen-tests-{os.getuid()}")


def share_images(cache):
    """Make a test's own cache use the shared images, and return it."""
    name = images_folder().name
    for folder in (cache, _SHARED / name):
        folder.mkdir(parents=True, exist_ok=True)
    if not (cache / name).exists():
        (cache / name).symlink_to(_SHARED / name)
    return cache


def default_container():
    return load(shipped(), "default").site.container


def need_runtime(name):
    """Skip the test unless this runtime can be used with the default site's image."""
    if fault := next(each for each in SANDBOXES if each.name == name).fault():
        pytest.skip(f"{name}: {fault}")
    if image_kind(default_container()) is not ImageKind.FOLDER:
        pytest.skip("mmdebstrap is not installed")


def default_runtime(name="bubblewrap"):
    need_runtime(name)
    return open_runtime(name, default_container())
