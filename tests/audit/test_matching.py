import pytest

from stackgen.audit.identity import identify
from stackgen.audit.matching import judge
from stackgen.audit.records import OsvRecord
from stackgen.model.ingredients import Ingredient
from stackgen.model.origin import Origin
from tests.audit.records import FIX, REPO, START, by_range, by_tags, events, record

OPEN, FROM_THE_START = [f"introduced {START}"], ["introduced 0", f"fixed {FIX}"]


def outcome(entry, version, origin=None, **keys):
    keys = keys or ({} if origin else {"repositories": (REPO,), "pypi": "My.Pkg"})
    subject = identify(Ingredient("hdf5", version, origin, **keys))
    verdict = judge(OsvRecord.model_validate(record("T-1", entry)), subject)
    return "unknown" if verdict and verdict.doubt else "affected" if verdict else "clear"


@pytest.mark.parametrize(
    ("version", "tag"),
    [
        *(("1.14.3", tag) for tag in ("hdf5-1_14_3", "hdf5_1.14.3", "v1.14.3", "rel/1-14-3")),
        *(("1.2", tag) for tag in ("v1.2.0", "1.02", "R_1_2-final", "libssh2-1.2", "v1.2+build.7")),
        ("1.1.1w", "OpenSSL_1_1_1w"),
        ("2.0rc1", "v2.0.0-RC1"),
        ("29Aug2024", "stable_29Aug2024"),
    ],
)
def test_a_tag_matches_however_it_is_spelled(version, tag):
    assert outcome(by_tags(tag), version) == "affected"


@pytest.mark.parametrize(
    ("entry", "version", "expected"),
    [
        (by_tags("v1.14.3-rc1", "v1.14.2"), "1.14.3", "clear"),
        (by_tags("v1.1.1"), "1.1.1w", "clear"),
        (by_tags("v1.1", "v1.2"), "1.0", "clear"),
        (by_tags("v1.2.4", "v1.3.0"), "1.2.5", "clear"),
        (by_tags("v1.0", repo="https://github.com/other/hdf5"), "1.0", "clear"),
        (by_tags("v1.1", "v1.3"), "1.2", "unknown"),
        (by_tags("v1.2.4", "v1.2.6"), "1.2.5", "unknown"),
        (by_tags("v1.1", span=FROM_THE_START), "1.0", "unknown"),
        (by_tags("v1.0", span=OPEN), "1.1", "unknown"),
        (by_tags("latest"), "1.0", "unknown"),
        (by_tags(), "1.0", "unknown"),
        (by_tags(span=["introduced 0"]), "1.0", "affected"),
        *(
            (by_tags(database_specific={"versions": events("introduced 0", "fixed 1.1")}), *case)
            for case in (("1.0", "affected"), ("1.1", "clear"))
        ),
    ],
)
def test_a_release_that_is_not_listed(entry, version, expected):
    assert outcome(entry, version) == expected


@pytest.mark.parametrize(
    "repo",
    [f"{REPO}.git", f"{REPO}/", "git://GitHub.com/Example/HDF5", "git@github.com:example/hdf5"],
)
def test_a_repository_matches_however_it_is_spelled(repo):
    assert outcome(by_tags("1.0", repo=repo), "1.0") == "affected"


@pytest.mark.parametrize(
    ("commit", "expected"), [(START, "affected"), (FIX, "clear"), ("b" * 40, "unknown")]
)
def test_a_commit_with_no_tag(commit, expected):
    archive = Origin(f"{REPO}/archive/{commit}.tar.gz")
    for origin in (Origin(git=REPO, commit=commit), archive):
        assert outcome(by_tags("v1.0"), "20240101", origin) == expected


@pytest.mark.parametrize(
    ("span", "affected", "clear"),
    [
        ("introduced 0,fixed 1.10", "0.1 1.9 1.10rc1 1.10.dev1", "1.10 1.10.0 1.10.post1 2"),
        ("introduced 1.0,last_affected 1.2", "1.0 1.2", "0.9 1.0a1 1.2.1"),
        ("fixed 2.1,introduced 2.0,fixed 1.1,introduced 1.0", "1.0 2.0.5", "0.9 1.5 2.1"),
        ("introduced 1.0,fixed 2.0,introduced 2.0", "1.5 2.0 9", "0.1"),
        ("introduced 1.0,last_affected 1.0", "1.0", "1.1"),
        ("introduced 0,limit 2", "1.9", "2 3"),
        ("introduced 1,limit *", "99", "0.5"),
    ],
)
@pytest.mark.parametrize("kind", ["ECOSYSTEM", "SEMVER"])
def test_ranges(span, affected, clear, kind):
    entry = by_range(*span.split(","), kind=kind)
    assert {outcome(entry, version) for version in affected.split()} == {"affected"}
    assert {outcome(entry, version) for version in clear.split()} == {"clear"}


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        (
            "introduced 0,last_affected 1.10.7,last_affected 1.12.0,last_affected 1.14.3",
            {"affected": "1.8 1.10.7 1.12.0 1.14.3", "unknown": "1.10.8 1.14.2", "clear": "1.14.4"},
        ),
        (
            "introduced 1.0,fixed 2.3,fixed 1.5",
            {"affected": "1.0 1.4", "unknown": "1.6 2.2", "clear": "0.9 1.5 2.3 3"},
        ),
        ("introduced 6.13,fixed 6.12.81,fixed 6.16.5", {"unknown": "6.1", "clear": "6.12.81"}),
        ("introduced 1,fixed 3,introduced 2,fixed 2.5", {"unknown": "2.7", "clear": "3"}),
    ],
)
@pytest.mark.parametrize("kept_as", ["versions", "extracted_events", "ECOSYSTEM", "SEMVER"])
def test_a_range_with_several_ends_stays_open_to_the_last(span, expected, kept_as):
    span = span.split(",")
    beside = by_tags("v0.1", database_specific={kept_as: events(*span)})
    entry = by_range(*span, kind=kept_as) if kept_as.isupper() else beside
    for status, versions in expected.items():
        assert {outcome(entry, version) for version in versions.split()} == {status}


@pytest.mark.parametrize("version", ["2.0.0-preview.1", "2.0.0-next.3", "2.0.0-0", "2.0.0-x.7.z"])
def test_a_pre_release_comes_before_its_release_in_semver(version):
    assert outcome(by_range("introduced 0", "fixed 2.0.0", kind="SEMVER"), version) == "affected"
    assert outcome(by_range("introduced 2.0.0", kind="SEMVER"), version) == "clear"


@pytest.mark.parametrize(
    ("version", "expected"),
    [("2.0-preview1", "affected"), ("2.0-m1", "unknown"), ("2.0p1", "clear"), ("2.0w", "clear")],
)
def test_a_word_of_unknown_meaning_in_a_version_decides_nothing(version, expected):
    entry = by_tags(database_specific={"versions": events("introduced 0", "fixed 2.0")})
    assert outcome(entry, version) == expected


def test_the_case_of_a_type_or_an_ecosystem_does_not_matter():
    assert outcome(by_tags("v1.0", type="git"), "1.0") == "affected"
    assert outcome(by_range("introduced 0", kind="semver", ecosystem="pypi"), "1.0") == "affected"


@pytest.mark.parametrize("purl", ["pkg:pypi/My_Pkg", "pkg:github/Example/HDF5"])
def test_a_package_url_names_a_package(purl):
    assert outcome({"package": {"purl": purl}, "versions": ["1.0"]}, "1.0") == "affected"


def test_a_commit_with_no_tag_is_outside_no_range_of_versions():
    entry = by_tags(database_specific={"versions": events("introduced 0", "fixed 1.1")})
    assert outcome(entry, "20240101", Origin(git=REPO, commit="b" * 40)) == "unknown"


def test_the_tag_counts_where_the_recipe_numbers_a_release_otherwise():
    entry = by_tags(database_specific={"versions": events("introduced 0", "fixed 1.1")})
    assert outcome(entry, "2024a", Origin(git=REPO, tag="hdf5-1_0_2")) == "unknown"


@pytest.mark.parametrize(("product", "expected"), [("example:hdf5", "unknown"), ("a:os", "clear")])
def test_versions_for_which_no_commit_was_found(product, expected):
    aside = {"vendor_product": product, "extracted_events": events("last_affected 1.5")}
    entry = by_tags("v1.0") | {"database_specific": {"unresolved_ranges": [aside]}}
    assert outcome(entry, "1.4") == expected


def test_a_listed_version_counts_outside_the_ranges():
    assert outcome(by_range("introduced 2", versions=["1.0.0"]), "1.0") == "affected"


@pytest.mark.parametrize(
    ("entry", "version"),
    [
        (by_range("introduced 0", "fixed 2"), "1.0-ours"),
        (by_range("introduced 0", "fixed soon"), "1.0"),
        (by_range("fixed 2"), "1.0"),
        (by_range("introduced 0", kind="LUNAR"), "1.0"),
        (by_range("introduced 0", kind="LUNAR", versions=["0.1"]), "1.0"),
        (by_range("introduced 0", "fixed 0.5", "reopened 0.7"), "1.0"),
        (by_tags(database_specific={"versions": events("introduced 0", "fixed 1.x")}), "1.5"),
        ({"package": {"ecosystem": "PyPI", "name": "my_pkg"}}, "1.0"),
    ],
)
def test_what_cannot_be_placed_is_not_clear(entry, version):
    assert outcome(entry, version) == "unknown"


def test_another_ecosystems_package_of_the_same_name_does_not_count():
    assert outcome(by_range("introduced 0", ecosystem="npm"), "1.0") == "clear"


@pytest.mark.parametrize(
    ("url", "names"),
    [
        (
            "https://gitlab.example.org/a/b/c/-/archive/v1/c-v1.zip",
            [("GIT", "gitlab.example.org/a/b/c")],
        ),
        ("https://zlib.net/fossils/zlib-1.2.13.tar.gz", [("GIT", "github.com/madler/zlib")]),
        (
            f"https://example.org/packages/ab/cd/{'e' * 60}/My_Pkg-1.0-py3-none-any.whl",
            [("PyPI", "my-pkg")],
        ),
        ("https://example.org/src/contrib/Archive/R.oo/R.oo_1.2.tar.gz", [("CRAN", "R.oo")]),
        (
            "https://example.org/packages/3.18/bioc/src/contrib/limma_3.5.tar.gz",
            [("Bioconductor", "limma")],
        ),
        ("https://example.org/zlib-1.2.13.tar.gz", []),
    ],
)
def test_what_a_url_shows(url, names):
    assert list(identify(Ingredient("x", "1", Origin(url))).names) == names
