"""`verify` passes over nothing that its arguments stand for."""

import pytest

from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository

ARCHIVE = make_archive()
WRONG = sha256(b"other bytes")


@pytest.fixture
def url(tmp_path):
    (tmp_path / "lib-1.0.tar.gz").write_bytes(ARCHIVE)
    return (tmp_path / "lib-1.0.tar.gz").as_uri()


def checked(project, *arguments):
    return {row["package"]: row["status"] for row in project.results("verify", *arguments)[1]}


@pytest.mark.parametrize("linked", ["recipes/lib", "recipes/lib/recipe.yaml"])
@pytest.mark.parametrize("change", ["target", "link"])
def test_a_change_through_a_symbolic_link_is_seen(project, url, linked, change):
    project.recipe("lib", url, ARCHIVE)
    project.recipe("other", url, ARCHIVE)
    link = project.root / linked
    good = (link if link.is_file() else link / "recipe.yaml").read_text()
    bad = good.replace(sha256(ARCHIVE), WRONG)
    (project.root / "recipes/lib/recipe.yaml").unlink()
    if link.is_dir():
        link.rmdir()
    project.write("good/lib/recipe.yaml", good)
    project.write("bad/lib/recipe.yaml", bad)
    link.symlink_to(project.root / linked.replace("recipes", "good"))
    Repository(project.root).commit()
    assert checked(project, "--changed-since", "HEAD") == {}
    if change == "target":
        project.write("good/lib/recipe.yaml", bad)
    else:
        link.unlink()
        link.symlink_to(project.root / linked.replace("recipes", "bad"))
    assert checked(project, "--changed-since", "HEAD") == {"lib": "mismatch"}


def test_a_change_through_a_submodule_is_seen(project, url, tmp_path):
    project.recipe("lib", url, ARCHIVE)
    (project.root / "recipes").rename(tmp_path / "shared")
    shared, repo = Repository(tmp_path / "shared"), Repository(project.root)
    shared.commit()
    repo.add_submodule(shared, "recipes")
    repo.commit()
    assert checked(project, "--changed-since", "HEAD") == {}
    text = (shared.path / "lib/recipe.yaml").read_text()
    shared.commit({"lib/recipe.yaml": text.replace(sha256(ARCHIVE), WRONG)})
    repo.git("submodule", "update", "--remote")
    assert checked(project, "--changed-since", "HEAD") == {"lib": "mismatch"}
    repo.commit()
    assert checked(project, "--changed-since", "HEAD~") == {"lib": "mismatch"}


@pytest.mark.parametrize("arguments", [(), (".",)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_sites_own_source_is_checked(project, url, arguments, encoding):
    project.recipe("lib", url, ARCHIVE)
    project.site({"spec": "lib", "source": {"url": url, "sha256": WRONG}})
    site = project.root / "site/default.yaml"
    site.write_text(site.read_text(), encoding)
    code, rows = project.results("verify", *arguments)
    assert (code, [row["status"] for row in rows]) == (1, ["ok", "mismatch"])


def test_easyconfigs_beside_the_recipes_are_checked(project, url):
    project.recipe("lib", url, ARCHIVE)
    project.write(
        "easyconfigs/Old-1.0.eb",
        f"name = 'Old'\nversion = '1.0'\ntoolchain = SYSTEM\nsources = ['lib-1.0.tar.gz']\n"
        f"source_urls = ['{url.rpartition('/')[0]}']\nchecksums = ['{WRONG}']\n",
    )
    assert checked(project, ".") == {"lib": "ok", "old": "mismatch"}


def test_components_are_pinned_verified_and_mirrored(project, url, tmp_path):
    components = {"one": {"version": "1.0", "url": url, "system": "copy"}}
    project.recipe("bundle", source=None, components=components, build={"system": "copy"})
    recipe = project.root / "recipes/bundle/recipe.yaml"
    recipe.write_text(recipe.read_text().replace("source: null\n", ""))
    assert checked(project) == {"bundle": "unpinned"}
    assert project.results("pin", "bundle")[1][0]["fields"] == {"sha256": sha256(ARCHIVE)}
    assert project.results("pin", "bundle")[1][0]["status"] == "complete"
    assert checked(project) == {"bundle": "ok"}
    assert project.run("mirror", "--out", tmp_path / "mirror").exit_code == 0
    assert ARCHIVE in [file.read_bytes() for file in tmp_path.glob("mirror/b/bundle/*")]
