"""Releases that a recipe, a download's address and a record each spell in their own way."""

import pytest

from stackgen.audit.identity import identify
from stackgen.model.ingredients import Ingredient
from stackgen.model.origin import Origin
from tests.audit.records import REPO, by_range, by_tags
from tests.audit.test_matching import outcome

PYPI = "https://example.org/packages/source/m/my-pkg/"
BEFORE = by_range("introduced 0", "fixed 1.1")
LISTED = {"package": BEFORE["package"], "versions": ["1.1rc1"]}


@pytest.mark.parametrize(
    ("url", "entry", "expected"),
    [
        (PYPI + "my-pkg-1.1rc1.tar.gz", BEFORE, "unknown"),
        (PYPI + "my-pkg-1.1rc1.tar.gz", LISTED, "unknown"),
        (PYPI + "my_pkg-1.0-py3-none-any.whl", BEFORE, "unknown"),
        (PYPI + "my-pkg-1.1rc1.tar.gz", by_range("introduced 0", "fixed 2"), "affected"),
        (PYPI + "my_pkg_2-1.1.0.tar.gz", BEFORE, "clear"),
        ("https://example.org/my-pkg-1.1-rc1-src.tgz", BEFORE, "unknown"),
        ("https://example.org/my-pkg-1.1-linux-x86_64.tgz", BEFORE, "clear"),
        ("https://example.org/my-pkg-0.tgz", BEFORE, "clear"),
        (REPO + "/archive/v1.1rc1.tar.gz", LISTED, "affected"),
    ],
)
def test_the_release_that_is_downloaded_counts_too(url, entry, expected):
    assert outcome(entry, "1.1", Origin(url), pypi="my-pkg") == expected


@pytest.mark.parametrize(
    ("version", "tag", "expected"),
    [
        ("20210601", "2021-06-01", "affected"),
        ("2021.6.1", "v20210601", "affected"),
        ("20210701", "2021-06-01", "clear"),
        ("6.2.1", "v621", "unknown"),
        ("621", "v6.2.1", "unknown"),
        ("1.11", "v1.1.1", "clear"),
    ],
)
def test_numbers_without_their_dots(version, tag, expected):
    assert outcome(by_tags(tag), version) == expected


@pytest.mark.parametrize(
    ("bound", "version", "expected"),
    [
        ("<= 1.1", "0.9", "affected"),
        ("<= 1.1", "1.1", "unknown"),
        ("< 1.1", "1.1", "clear"),
        ("<= 1.1", "0.1", "clear"),
        ("some", "3", "unknown"),
    ],
)
def test_the_last_version_that_is_known_to_be_affected(bound, version, expected):
    specific = {"last_known_affected_version_range": bound}
    entry = by_range("introduced 0.5", "last_affected 0.9", database_specific=specific)
    assert outcome(entry, version) == expected


@pytest.mark.parametrize(
    ("url", "tag", "branch"),
    [
        ("https://codeload.github.com/example/hdf5/tar.gz/refs/tags/v1.0", "v1.0", ""),
        ("https://api.github.com/repos/example/hdf5/tarball/v1.0", "v1.0", ""),
        ("https://codeload.github.com/example/hdf5/zip/refs/heads/1.x", "", "1.x"),
        (REPO + "/archive/refs/heads/release/1.0.tar.gz", "", "release/1.0"),
    ],
)
def test_githubs_other_addresses(url, tag, branch):
    subject = identify(Ingredient("hdf5", "1.0", Origin(url)))
    assert (subject.repositories, subject.tag, subject.branch) == ((REPO,), tag, branch)
