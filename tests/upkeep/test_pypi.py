import sys

import pytest

from stackgen.errors import InputError
from stackgen.upkeep.listings import places_of
from stackgen.upkeep.pypi import pypi_project


@pytest.fixture
def public(monkeypatch):
    """pip's own names for PyPI's hosts. After that, there is no pip, as in uv's environments."""
    found = pytest.importorskip("pip._internal.models.index").PyPI
    for name in [name for name in sys.modules if name.partition(".")[0] == "pip"]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    return found


def index_of(host):
    return pypi_project(f"https://{host}/packages/source/P/P.Q/P.Q-1.zip").index


def test_the_index_is_known_without_pip(public, monkeypatch):
    assert index_of(public.file_storage_domain) == f"{public.simple_url}/p-q/"
    monkeypatch.setenv("PIP_INDEX_URL", "https://example.org/ours/")
    assert index_of(public.file_storage_domain) == "https://example.org/ours/p-q/"


@pytest.mark.parametrize("host", ["files.example.org", "www.python.example.org"])
def test_another_server_has_its_own_index(host):
    assert index_of(host) == f"https://{host}/simple/p-q/"


def test_a_recipe_names_its_file_and_not_the_host(public, workspace, monkeypatch):
    workspace.recipe("py-prims", "source: {pypi: 'Prims/prims-{version}.tar.gz'}")
    build = workspace.build("py-prims")
    url = f"{public.url}packages/source/P/Prims/prims-1.0.tar.gz"
    assert build.steps.source.origin.url == url
    assert places_of(build.recipe)[0].url == f"{public.simple_url}/prims/"
    monkeypatch.setenv("PIP_INDEX_URL", "https://example.org/ours")
    assert places_of(build.recipe)[0].url == "https://example.org/ours/prims/"
    assert workspace.run("render", "--out", workspace.root / "out").exit_code == 0
    [package] = workspace.root.glob("out/spack/**/package.py")
    assert url in package.read_text()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{pypi: prims}", "pypi must be a project and a file"),
        ("{pypi: ../prims-1.0.tar.gz}", "pypi must be a project and a file"),
        ("{pypi: prims/prims-1.0.tar.gz, url: 'https://example.org/p.zip'}", "not both"),
    ],
)
def test_an_unclear_place_on_pypi_is_refused(workspace, source, message):
    workspace.recipe("py-prims", f"source: {source}")
    with pytest.raises(InputError, match=message):
        workspace.build("py-prims")
