"""The pages of a real tree with two partitions and two toolchains, on a desktop and on a phone.

EasyBuild deploys most of it. Where there is a Spack, that deploys two of them as well.
"""

import platform
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.audit.records import FIX, REPO, by_tags, events, record, write_dump
from tests.deploy.conftest import shared_cluster  # noqa: F401
from tests.deploy.node import APPS
from tests.deploy.own_files import OwnFiles
from tests.helpers.tools import Spack, provided_here, spack_roots

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the site is for x86-64"),
]

SPACK = next(iter(spack_roots()), None)
NOTICE = "https://example.org/notices/2"
MANY = [f"part{number:02}" for number in range(30)]
FILES = {"Makefile": "all:\ninstall:\n\tinstall -D Makefile $(PREFIX)/share/kernels\n"}
PATCH = b"--- /dev/null\r\n+++ b/notes\r\n"
DESCRIPTION = "Sparse kernels, incl. Krylov solvers for linear systems. They need OpenCL."
KERNELS = """
versions: {1.0: {}}
build: {system: make}
dependencies: [opencl]
smoke: {compiles: {cmake: smoke}}
"""
ZOPFLI_FILES = {
    "Makefile": "all:\ninstall:\n\tinstall -D run $(PREFIX)/bin/zopflipng\n"
    "\tinstall -D run $(PREFIX)/include/squeeze.h\n",
    "run": "#!/bin/sh\n",
}
ZOPFLI = "versions: {1.0.3: {sha256: %s}, 1.0.2: {}}\nbuild: {system: make}"
ZOPFLI_TEXT = (
    "Compression that any compiler can build, with reductions in size that come from an exhaustive "
    "search of relationships in the data."
)
FIXED = {"versions": events("introduced 0", "fixed 1.1")}
PRIMS = """
variants: {cuda: {description: For GPUs}}
gpus: {cuda: {when: +cuda}}
smoke: {version: {when: +cuda, run: "{cuda.prefix}/bin/nvcc --version"}}
"""


@pytest.fixture(scope="module")
def pages(shared_cluster):  # noqa: F811
    cluster, project = shared_cluster, shared_cluster.project
    old_tree = OwnFiles(cluster)
    old_tree.install_plainly(old_tree.package("answer"))
    if SPACK:
        cluster.use_spack(Spack(SPACK, cluster.folder))
    upstream = f"source: {{url: 'https://example.org/s.tar.gz', git: {REPO}, tag: 'v{{version}}'}}"
    cluster.program("scan", more=upstream)
    cluster.program("broken", build="false")
    cluster.program("secret")
    cluster.program("solver")
    cluster.program("gone")
    cluster.program("Packer")
    zopfli = project.recipe("zopfli", ZOPFLI % cluster.source(ZOPFLI_FILES, "zopfli-1.0.3"))
    zopfli.write_text(zopfli.read_text().replace("A library.", ZOPFLI_TEXT))
    project.recipe("prims", PRIMS)
    project.recipe("unbuilt")
    kernels = project.recipe("kernels", KERNELS)
    kernels.write_text(kernels.read_text().replace("A library.", DESCRIPTION))
    lists = "cmake_minimum_required(VERSION 3.16)\nproject(smoke NONE)\n"
    project.write("recipes/kernels/smoke/CMakeLists.txt", lists)
    project.recipe("wide", f"dependencies: [{', '.join(MANY)}]\npatches: [notes.patch]")
    project.write("recipes/wide/notes.patch", PATCH)
    project.recipe("imported", "versions: {1.0: {}, 2.0: {}}\ndependencies: ['zlib@{version}']")
    own = {"url": "https://example.org/ours.tar.gz", "sha256": cluster.source(FILES, "kernels")}
    once = {"partitions": "common"}
    pins = {
        "1.0": ["Zlib/1.2.13", {"module": "rocm/6.0.3"}],
        "2.0": ["Zlib/1.3.1", "Zlib/1.3.1"],
    }
    gcc = provided_here("gcc")["gcc"]["version"]
    site = partial(
        cluster.site,
        "scan",
        *({"spec": name, **once} for name in ("gone", "packer")),
        {"spec": "zopfli@1.0.3", **once},
        *({"spec": f"prims {each}", "toolchains": ["gnu"]} for each in ("~cuda", "+cuda")),
        {"spec": "kernels", "source": own, "deprecated": "Use scan", **once},
        {"spec": "solver", "group": str(APPS), "partitions": ["big"], "toolchains": ["gnu"]},
        {"spec": "secret", "hidden": True, **once},
        *({"spec": name, **once} for name in ("broken", "wide")),
        *({"spec": f"imported@{v}", "easybuild": {"dependencies": pins[v]}, **once} for v in pins),
        provided={name: {"version": "1.0", "prefix": "/usr"} for name in ("opencl", "zlib", *MANY)}
        | {"cuda": {"version": "12.9.1", "prefix": "/opt/cuda"}},
        partitions={
            "login": {"target": "x86_64", "gpus": ["sm_80"]},
            "big": {"target": "x86_64_v2", "gpus": ["sm_90"]},
        },
        toolchains={name: {"compiler": f"gcc@{gcc}"} for name in ("gnu", "other")},
        modules={"syntax": "lua", "layout": "hierarchy"},
    )
    site()
    of_both = ("packer", "zopfli")
    if SPACK:
        cluster.run("deploy", *of_both)
    cluster.tool = "easybuild"
    cluster.run("deploy", "scan", "kernels", "solver", "secret", "broken", "gone", *of_both, code=1)
    site({"spec": "zopfli@1.0.2", **once, "toolchain": "GCCcore/14.3.0"})
    cluster.node.run("root", "chown", "-R", "alice:", project.root)
    cluster.run("adopt", old_tree.old, "--partition=login")
    cluster.run("remove", "gone")
    dump = write_dump(
        cluster.folder / "osv.zip",
        record("TEST-2024-1", by_tags("v1.0", database_specific=FIXED), summary="A heap overflow"),
        record("TEST-2024-2", by_tags("v1.0"), references=[{"type": "ADVISORY", "url": NOTICE}]),
        record("TEST-2024-3", by_tags("v1.0", span=["introduced 0"])),
    )
    out = cluster.node.home("alice") / "pages"
    cluster.run("catalog", "--out", out, "--advisories", dump)
    return out


@pytest.fixture(params=[1280, 390], ids=["desktop", "phone"])
def open_page(request, visit, pages):
    def open_page(package="", query=""):
        file = pages / (f"packages/{package}/index.html" if package else "index.html")
        page = visit(file, query, viewport={"width": request.param, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= request.param
        return page

    return open_page


def listed(page):
    return page.locator("#matrix th.package a")


def lines(page):
    return page.locator("#use .build .command code:visible")


def pasted(cluster, page, line, command):
    """What `command` prints after the page's lines, on the partition that the page shows."""
    partition = page.get_by_label("Partition").input_value()
    start = page.locator("#use .command code", has_text="source").inner_text()
    steps = ("module purge", f"STACKGEN_PARTITION={partition}", start, line.inner_text(), command)
    return cluster.shell("; ".join(steps))


def test_a_vendor_has_every_package_that_runs_on_its_gpus(open_page):
    page = open_page()
    for vendor, names in (("NVIDIA", ["kernels", "prims"]), ("AMD", ["imported", "kernels"])):
        page.get_by_label("GPU vendor").select_option(label=vendor)
        expect(listed(page)).to_have_text(names)


def test_tests_that_only_compiled_are_never_called_passed(open_page):
    page = open_page("kernels")
    expect(page.locator("#use .state").first).to_contain_text("compiled only")
    expect(page.locator(".badge.passed:visible")).to_have_count(0)
    passed = ["answer", "Packer", "scan", "solver", "zopfli"]
    expect(listed(open_page(query="?status=passed"))).to_have_text(passed)


def test_search_matches_every_word_in_every_field(open_page):
    page = open_page()
    for words, names in [
        ("rocm", ["imported", "kernels"]),
        ("gnu", ["prims", "scan", "solver"]),
        ("other x86_64_v2", ["scan"]),
        ('"linear systems", sparse', ["kernels"]),
        ("secret", []),
    ]:
        page.get_by_role("searchbox").fill(words)
        expect(listed(page)).to_have_text(names)


def test_the_list_follows_the_address(open_page):
    page = open_page()
    page.get_by_label("GPU vendor").select_option("amd")
    page.get_by_label("Status").select_option("deprecated")
    expect(listed(page)).to_have_text(["kernels"])
    page.go_back()
    expect(listed(page)).to_have_text(["imported", "kernels"])
    expect(page.get_by_label("Status")).to_have_value("")
    listed(page).first.click()
    page.get_by_role("link", name="All packages").click()
    expect(listed(page)).to_have_text(["imported", "kernels"])
    assert page.url.endswith("?gpu=amd")


def test_each_imported_build_has_its_own_dependencies(open_page):
    page = open_page("imported")
    newer, older = page.locator("table.used").all()
    expect(newer.locator("tbody tr")).to_contain_text(["1.3.1"])
    expect(newer.locator("tbody th")).to_have_text(["zlib"])
    expect(older.locator("tbody tr")).to_contain_text(["rocm/6.0.3", "1.2.13"])
    text = page.locator("#dependencies").inner_text()
    assert "not used" not in text and "{version}" not in text


def test_the_sites_own_source_is_explained(open_page):
    row = open_page("kernels").locator(".versions tbody tr").first
    expect(row).to_contain_text("ours.tar.gz")
    expect(row).to_contain_text("The site builds kernels/1.0 from this source")


def test_the_graph_has_every_direct_dependency(open_page):
    expect(open_page("wide").locator("svg .outside", has_text="part")).to_have_count(len(MANY))


def test_a_failed_deploy_offers_no_load_line(open_page):
    page = open_page("broken")
    expect(page.locator("#use .state:visible")).to_contain_text("failed")
    expect(lines(page)).to_have_count(0)


def test_a_summary_is_whole_and_files_download_from_disk(open_page, pages):
    summary = "Sparse kernels, incl. Krylov solvers for linear systems"
    expect(open_page("kernels").locator(".lead")).to_have_text(summary)
    page = open_page("wide")
    for path in ("recipe.yaml", "spack/notes.patch"):
        with page.expect_download() as download:
            page.locator(f"a[href='{path}']").click()
        assert download.value.path().read_bytes() == (pages / "packages/wide" / path).read_bytes()


def test_the_grid_has_a_verdict_for_each_partition_and_toolchain(open_page):
    cells = open_page("scan").locator(".grid td")
    expect(cells.locator(".badge")).to_have_text(["deployed"] * 4)
    rows = open_page("solver").locator(".grid tbody tr")
    expect(rows.filter(has_text="big")).to_contain_text("deployed")
    expect(rows.filter(has_text="login")).to_contain_text("not offered")


def test_the_lines_of_the_chosen_partition_load_it(open_page, shared_cluster):  # noqa: F811
    page = open_page("solver")
    page.get_by_label("Partition").select_option("login")
    expect(lines(page)).to_have_count(0)
    expect(page.get_by_text("It is not offered on login")).to_be_visible()
    page.get_by_label("Partition").select_option("big")
    expect(page.locator("#use .warning:visible")).to_contain_text("Only members of the group")

    page = open_page("scan")
    page.get_by_label("Partition").select_option("big")
    expect(lines(page)).to_have_count(2)
    for line in lines(page).all():
        assert len(line.inner_text().split()) == 4
        assert pasted(shared_cluster, page, line, "scan").endswith("scan 1")


def test_warnings_and_recent_changes_are_shown_and_hidden_modules_are_not(open_page, pages):
    expect(open_page("scan").locator("#use .warning:visible").first).to_contain_text("TEST-2024-1")
    expect(open_page("kernels").locator("#use .warning:visible")).to_contain_text("Use scan")
    changes = open_page().locator(".changes li")
    expect(changes.filter(has_text="solver")).to_contain_text("on big")
    assert not [file for file in pages.rglob("*.*ml") if "secret" in file.read_text()]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("compressor", ["zopfli"]),
        ("reduce", ["zopfli"]),
        ("zopfli@1.0.3", ["zopfli"]),
        ("zopfli@1.0:%gcc", ["zopfli"]),
        ("zopfli@1.0.30", []),
        ("prims+cuda", ["prims"]),
        ("#include <squeeze.h>", ["zopfli"]),
        ("module load zopfli/1.0.3", ["zopfli"]),
        ("module load zopfli/1.0.3 kernels/1.0", ["kernels", "zopfli"]),
        ("zopfli 2025b", ["zopfli"]),
        ("TEST-2024-1", ["scan"]),
        ("mpi", []),
        ("hip", ["imported", "kernels"]),
    ],
)
def test_search_takes_what_users_type(open_page, words, names):
    page = open_page()
    page.get_by_role("searchbox").fill(words)
    expect(listed(page)).to_have_text(names)


def test_search_finds_installed_files_and_loads_them_only_then(open_page):
    page = open_page()
    assert page.evaluate("window.searchIndex") is None
    for name in ("zopflipng", "squeeze.h"):
        page.get_by_role("searchbox").fill(name)
        expect(page.locator(".found")).to_have_text(f"{name} is in zopfli/1.0.3")
    expect(open_page("zopfli").locator(".programs code")).to_have_text(["zopflipng"])
    expect(open_page("solver").locator(".programs")).to_have_count(0)


def test_a_page_shows_the_chosen_partitions_build(open_page):
    page = open_page("prims")
    page.get_by_label("Partition").select_option("big")
    expect(page.locator(".chip.on:visible")).to_have_text(["sm_90", "sm_90"])
    expect(page.locator("#tests th:visible", has_text="+cuda")).to_contain_text(
        "on big: prims@1.0 +cuda cuda_arch=90", use_inner_text=True
    )
    easyconfig = page.locator(".file:visible", has_text="CUDA-12.9.1.eb")
    expect(easyconfig.locator("summary")).to_contain_text("for big")
    expect(easyconfig.locator("pre")).to_contain_text("'9.0'")
    page.reload()
    expect(page.get_by_label("Partition")).to_have_value("big")


def test_a_cleared_filter_leaves_no_partition_chosen(open_page):
    page = open_page(query="?partition=login")
    assert listed(page).first.get_attribute("href").endswith("?partition=login")
    page.get_by_role("button", name="Clear").click()
    listed(page).filter(has_text="solver").click()
    expect(page.get_by_label("Partition")).to_have_value("big")
    expect(lines(page)).to_have_count(1)
    page.get_by_label("Partition").select_option("login")
    expect(page.locator("#use .warning:visible")).to_contain_text("only on big")
    expect(page.locator("#use .badge:visible")).to_have_count(0)


def test_an_advisory_has_its_summary_its_link_and_what_is_known_of_a_fix(open_page):
    warnings = open_page("scan").locator("#use .build").first.locator(".warning:visible")
    expect(warnings).to_contain_text(
        [
            "A heap overflow. It is fixed in scan 1.1.",
            f"It is fixed by the commit {FIX[:12]} of scan.",
            "No fixed version of scan is known.",
        ]
    )
    assert warnings.first.locator("a").get_attribute("href").endswith("/TEST-2024-1")
    assert warnings.nth(1).locator("a").get_attribute("href") == NOTICE


def test_the_lines_are_in_the_order_in_which_they_run(open_page):
    first, second, *_ = open_page("scan").locator("#use .command code:visible").all_inner_texts()
    assert first.startswith("source ") and second.startswith("module load ")


def test_each_card_names_its_module(open_page):
    plain, with_cuda = open_page("prims").locator("#use .build h3").all_inner_texts()
    assert "CUDA" in with_cuda and plain.startswith("prims/") and "CUDA" not in plain


def test_changes_are_newest_first_and_the_grid_is_legible(open_page):
    first = open_page().locator(".changes li").first
    assert first.inner_text().split()[1:4] == ["removed", "gone/1.0", "on"]
    cell = open_page("scan").locator(".grid td").first
    assert cell.evaluate("cell => getComputedStyle(cell, '::before').position") == "static"


def test_a_status_is_the_chosen_tools(open_page):
    deployed = listed(open_page(query="?tool=spack&status=deployed"))
    expect(deployed).to_have_text(["Packer", "zopfli"] if SPACK else [])
    for status in ("affected", "failed"):
        expect(listed(open_page(query=f"?tool=spack&status={status}"))).to_have_count(0)
    expect(listed(open_page(query="?tool=easybuild&status=affected"))).to_have_text(["scan"])


@pytest.mark.skipif(not SPACK, reason="no Spack on PATH or at SPACK_ROOT")
def test_each_tools_line_loads_its_own_build(open_page, shared_cluster):  # noqa: F811
    expect(lines(open_page("zopfli"))).to_have_text(["module load zopfli/1.0.3"])
    page = open_page("packer")
    expect(page.locator("#use .where:visible")).to_contain_text(["EasyBuild's", "Spack's"])
    expect(lines(page)).to_have_text(["module load Packer/1.0", "module load packer/1.0"])
    places = {pasted(shared_cluster, page, x, "command -v Packer") for x in lines(page).all()}
    assert len({said.splitlines()[-1] for said in places}) == 2


def test_an_adopted_module_is_found_and_its_lines_load_it(open_page, shared_cluster):  # noqa: F811
    page = open_page()
    page.get_by_role("searchbox").fill("answer")
    expect(listed(page)).to_have_text(["answer"])
    listed(page).click()
    expect(page.get_by_label("Partition")).to_have_value("login")
    expect(page.locator("#tests .outcome")).to_contain_text("adopt on login")
    expect(page.locator("#files")).to_contain_text("no recipe")
    expect(open_page("solver").locator("#files")).to_contain_text("restricted to a group")
    said = pasted(shared_cluster, page, lines(page), "echo $EBROOTANSWER")
    assert said.endswith("/old/software/answer/1.0")


def test_what_is_not_built_is_not_said_to_be(open_page):
    row = open_page().locator("tbody", has_text="unbuilt")
    expect(row.locator("td.status")).to_have_text(["not built here"] * 2)
    page = open_page("zopfli")
    expect(page.locator(".lead")).to_have_text(ZOPFLI_TEXT.rstrip("."))
    expect(page.locator(".versions th .tag")).to_have_text(
        ["deployed here", "listed, not deployed"]
    )
    tests = open_page("prims").locator("#tests")
    expect(tests).to_contain_text("/opt/cuda/bin/nvcc --version")
