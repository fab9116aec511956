import pytest

from tests.audit.records import REPO, unrelated, write_dump
from tests.helpers.network import plain_network, server  # noqa: F401
from tests.sources.conftest import project  # noqa: F401

PYPI = "https://example.org/packages/source/M/My_Pkg/My_Pkg-{version}.tar.gz"


@pytest.fixture
def stack(project):  # noqa: F811
    """A library, two that need it, a Python package, a bundle, and one that nothing identifies."""
    pinned = {"1.14.3": {"sha256": "1" * 64}}
    project.write("recipes/hdf5/fix.patch", "--- a/x\n+++ b/x\n")
    project.recipe(
        "hdf5",
        REPO + "/archive/refs/tags/hdf5-{version.underscored}.tar.gz",
        versions=pinned,
        license="BSD-3-Clause",
        identity={"cpe": "cpe:2.3:a:example:hdf5"},
        patches=["fix.patch"],
        variants={"shared": {"default": True}},
    )
    app = "https://me:hunter2@github.com/example/{}/archive/v{{version}}.tar.gz"
    project.recipe("netcdf", app.format("netcdf"), dependencies=["hdf5"], license="ours alone")
    project.recipe("model", app.format("model"), dependencies=["netcdf", "zlib"])
    project.recipe("my-pkg", PYPI)
    inner = {"version": "0.5", "url": PYPI, "system": "copy", "sha256": "2" * 64}
    project.recipe("bundle", app.format("bundle"), components={"inner": inner})
    project.recipe("nameless")

    def site(*builds, **keys):
        provided = {"zlib": {"version": "1.2.13", "prefix": "/usr"}} | keys.pop("provided", {})
        builds = builds or ("model", "my-pkg", "bundle", "nameless")
        project.site(*builds, provided=provided, **keys)

    site()
    project.set_site = site
    return project


@pytest.fixture
def audit(project, tmp_path):  # noqa: F811
    """Audits against some records, among others unless `alone`: the exit code, and the rows."""

    def audit(*records, options=(), alone=False):
        dump = write_dump(tmp_path / "all.zip", *records, *(() if alone else unrelated()))
        code, rows = project.results("audit", "--advisories", dump, *options)
        return code, {row["package"]: row for row in rows}

    return audit
