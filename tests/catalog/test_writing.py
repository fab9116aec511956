import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml

from stackgen.records import ResultStore
from tests.catalog.sample import keep, write_sample
from tests.helpers.archives import files_of
from tests.helpers.projects import recipe_text, run

WORKFLOW = Path(__file__).parents[2] / "examples/catalog/github-pages.yml"


@pytest.mark.parametrize("site", ["default", "lumi", "nvidia", "cudpp"])
def test_every_link_of_the_shipped_sites_leads_somewhere(site, out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("catalog", "--site", site, "--out", out)
    assert result.stdout.splitlines()[0] == str(out / "index.html")
    pages = list(out.rglob("*.html"))
    assert len(pages) > 7
    for page in pages:
        text = page.read_text()
        for tag, address in re.findall(r'<(\w+)[^<>]* (?:href|src|action)="([^"]*)"', text):
            parts = urlsplit(address)
            if parts.scheme:
                assert (tag, parts.scheme) == ("a", "https")
            elif parts.path:
                assert (page.parent / unquote(parts.path)).is_file()
            else:
                assert f'id="{parts.fragment}"' in text


def test_the_downloads_are_what_render_writes_and_the_json_agrees(workspace, publish, out):
    workspace.recipe("Prims", "patches: [fix.patch]\nspack: {files: [page.html]}")
    workspace.write("recipes/prims/fix.patch", b"--- a\n+++ b\n\xff")
    workspace.write("recipes/prims/page.html", "<p>not for the web")
    workspace.site({"spec": "prims", "suffix": "-a#b"})
    workspace.run("render", "--out", out)
    entry = publish()["prims"]
    folder = out / "packages/prims"
    rendered = {
        "recipe.yaml": workspace.root / "recipes/prims/recipe.yaml",
        "easybuild/Prims-1.0-a#b.eb": out / "easybuild/p/Prims/Prims-1.0-a#b.eb",
        "spack/package.py": out / "spack/spack_repo/stackgen/packages/prims/package.py",
        "easybuild/fix.patch": out / "easybuild/p/Prims/fix.patch",
        "spack/fix.patch": workspace.root / "recipes/prims/fix.patch",
    }
    assert [file["path"] for file in entry["files"]] == list(rendered)
    assert all((folder / path).read_bytes() == file.read_bytes() for path, file in rendered.items())
    assert not list(folder.rglob("page.html"))
    assert 'href="easybuild/Prims-1.0-a%23b.eb"' in (folder / "index.html").read_text()
    assert json.loads((folder / "index.json").read_bytes()) == {"format": 1, **entry}
    assert workspace.run("render", "--check", "--out", out).exit_code == 0


def test_stale_pages_go_and_other_files_stay(workspace, publish, out):
    workspace.recipe("kept")
    gone = workspace.recipe("gone")
    publish()
    (out / "CNAME").write_text("docs.example.org")
    (out / "assets/logo.png").write_text("ours")
    assert "0 new, 0 changed, 0 removed" in workspace.run("catalog", "--out", out).stdout
    shutil.rmtree(gone.parent)
    assert list(publish()) == os.listdir(out / "packages") == ["kept"]
    assert (out / "CNAME").exists()
    assert (out / "assets/logo.png").exists()


def test_someone_elses_front_page_is_not_replaced(workspace, out):
    workspace.recipe()
    out.mkdir()
    (out / "index.html").write_text("ours")
    result = workspace.run("catalog", "--out", out)
    assert (result.exit_code, os.listdir(out)) == (2, ["index.html"])
    assert "did not write this file" in result.stderr


def test_a_bad_recipe_leaves_the_catalogue_as_it_was(workspace, publish, out):
    workspace.recipe()
    publish()
    before = files_of(out)
    workspace.recipe(text="licence: MIT")
    result = workspace.run("catalog", "--out", out)
    assert (result.exit_code, files_of(out)) == (2, before)
    assert "recipe.yaml:" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_from_windows_is_shown_cleanly(workspace, publish, out, encoding):
    text = recipe_text(text="summary: Café\n").replace("\n", "\r\n")
    workspace.write("recipes/prims/recipe.yaml", text.encode(encoding))
    publish()
    page = (out / "packages/prims/index.html").read_bytes().decode()
    assert '<code><span class="name">format</span>: 1\n' in page
    assert '<span class="name">summary</span>: Café\n' in page


def test_credentials_in_a_url_are_not_published(workspace, out):
    workspace.recipe(text="source: {url: 'https://me:hunter2@example.org/p.tar.gz?token=hunter3'}")
    result = workspace.run("catalog", "--out", out)
    assert "holds credentials" in result.stderr
    published = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert b"***@example.org" in published
    assert b"hunter" not in published


def test_a_very_large_file_is_only_a_download(workspace, publish, out):
    recipe = workspace.recipe(text="# filler\n" * 40_000)
    publish()
    page = (out / "packages/prims/index.html").read_text()
    assert "too large to show" in page
    assert "filler" not in page
    assert (out / "packages/prims/recipe.yaml").read_bytes() == recipe.read_bytes()


def test_an_empty_project_says_so(workspace, publish, out):
    workspace.site()
    assert publish() == {}
    assert "no packages yet" in (out / "index.html").read_text()


def test_the_spack_line_gives_a_shell_the_environments_spec(workspace, publish, out):
    write_sample(workspace)
    workspace.run("render", "--out", out)
    specs = yaml.safe_load((out / "spack/spack.yaml").read_text())["spack"]["specs"]
    lines = [b["commands"][-1]["line"] for entry in publish().values() for b in entry["builds"]]
    assert sorted(map(shlex.split, lines)) == sorted(["spack", "install", each] for each in specs)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_pages_workflow_passes_actionlint():
    assert subprocess.run(["actionlint", WORKFLOW]).returncode == 0


def test_the_pages_workflow_shows_the_records_of_another_job(workspace):
    write_sample(workspace)
    keep(workspace, "core", "easybuild")
    *_, download, write, upload, _ = yaml.safe_load(WORKFLOW.read_text())["jobs"]["publish"][
        "steps"
    ]
    shutil.move(ResultStore().folder, workspace.root / download["with"]["path"])
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path}
    subprocess.run(["sh", "-ec", write["run"]], cwd=workspace.root, env=env, check=True)
    entry = json.loads(
        Path(workspace.root, upload["with"]["path"], "packages/core/index.json").read_text()
    )
    assert entry["builds"][0]["tools"]["easybuild"]["status"] == "passed"


def test_a_recipe_without_a_summary_lends_its_first_sentence(workspace, publish):
    description = "Scans, i.e. prefix sums (fast). It also sorts."
    workspace.write("recipes/prims/recipe.yaml", recipe_text().replace("A library.", description))
    assert publish()["prims"]["summary"] == "Scans, i.e. prefix sums (fast)"
