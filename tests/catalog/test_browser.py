import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.catalog.sample import RECIPES

ALL = sorted(RECIPES)
SCAN = "packages/scan/index.html"
# "Copied" would go away before a busy machine had looked.
STOP_TIMERS = "() => { window.setTimeout = () => 0; }"


def listed(page):
    return page.locator("#matrix th.package a")


def test_search_narrows_as_one_types_and_puts_names_first(visit, sample):
    page = visit(sample / "index.html")
    expect(listed(page)).to_have_text(ALL)
    totals = ["Packages5", "Builds5", "Passed1", "Failed1", "Ran on GPU1", "Deployed1"]
    expect(page.locator(".totals div")).to_have_text(totals)
    search = page.get_by_role("searchbox")
    search.press_sequentially("sca")
    expect(listed(page)).to_have_text(["Scan", "Reduce"])
    search.press_sequentially("n AMD")
    expect(listed(page)).to_have_text(["Reduce"])
    expect(page.get_by_role("status")).to_have_text("1 of 5 packages")
    for words, name in [
        ("cafe", "Core"),
        ("CAFÉ", "Core"),
        ("scan/1.10", "Scan"),
        ("sm_90", "Scan"),
    ]:
        search.fill(words)
        expect(listed(page)).to_have_text([name])
    search.fill("c++ (.*")
    expect(page.get_by_text("No package matches")).to_be_visible()
    page.get_by_role("button", name="Clear").click()
    expect(listed(page)).to_have_text(ALL)


def test_the_filters_work_alone_and_together(visit, sample):
    page = visit(sample / "index.html")
    for vendor, tool, status, names in [
        ("NVIDIA", "Any", "Any", ["App", "Scan"]),
        ("AMD", "Any", "Any", ["App", "Reduce"]),
        ("No GPU", "EasyBuild", "Any", ["Core"]),
        ("No GPU", "Spack", "Any", ["Core", "Unbuilt"]),
        ("Any", "Any", "Failed", ["Reduce"]),
        ("Any", "EasyBuild", "Failed", []),
        ("Any", "Any", "Compiled only", ["Reduce", "Scan"]),
        ("Any", "Any", "Ran on GPU", ["Scan"]),
        ("Any", "Spack", "Ran on GPU", []),
        ("Any", "Any", "Deployed", ["Scan"]),
        ("Any", "Any", "Not checked", ["App", "Core", "Scan", "Unbuilt"]),
    ]:
        for label, choice in (("GPU vendor", vendor), ("Tool", tool), ("Status", status)):
            page.get_by_label(label, exact=True).select_option(label=choice)
        expect(listed(page)).to_have_text(names)


@pytest.fixture(params=["folder", "server"])
def front_page(request, sample):
    """The sample's front page, as a file and in a folder of a plain web server."""
    handler = partial(SimpleHTTPRequestHandler, directory=sample.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        Thread(target=http.serve_forever, args=[0.05], daemon=True).start()
        served = f"http://127.0.0.1:{http.server_port}/{quote(sample.name)}/"
        yield served if request.param == "server" else sample / "index.html"
        http.shutdown()


def test_one_can_go_from_a_search_along_the_graph_and_back(front_page, visit):
    page = visit(front_page)
    page.get_by_role("searchbox").fill("sums")
    page.get_by_label("GPU vendor").select_option("nvidia")
    listed(page).click()
    expect(page.locator("h1")).to_have_text("Scan")
    page.go_back()
    expect(listed(page)).to_have_text(["Scan"])
    expect(page.get_by_role("searchbox")).to_have_value("sums")
    expect(page.get_by_label("GPU vendor")).to_have_value("nvidia")
    listed(page).click()
    page.locator("svg a", has_text="Core").click()
    expect(page.locator("h1")).to_have_text("Core")
    expect(page.locator(".dependents a")).to_have_text(["App", "Reduce", "Scan"])
    page.locator(".dependents a").first.click()
    expect(page.locator("h1")).to_have_text("App")
    page.get_by_role("searchbox").fill("pools")
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(["Core"])


def test_a_link_carries_the_search_and_an_unknown_filter_is_ignored(visit, sample):
    page = visit(sample / "index.html", "?q=gpus&tool=spack&status=failed&gpu=%3Cnone%3E")
    expect(listed(page)).to_have_text(["Reduce"])


def test_the_keyboard_alone_finds_a_package_and_copies_its_line(visit, sample):
    page = visit(sample / "index.html", permissions=["clipboard-read", "clipboard-write"])
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the content")).to_be_focused()
    page.keyboard.type("/scan")
    for key, name in [("ArrowDown", "Scan"), ("ArrowDown", "Reduce"), ("ArrowUp", "Scan")]:
        page.keyboard.press(key)
        expect(page.locator(":focus")).to_have_text(name)
    page.keyboard.press("ArrowUp")
    with page.expect_navigation(url=re.compile(SCAN)):
        page.keyboard.press("Enter")
    page.evaluate(STOP_TIMERS)
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.ariaLabel || ''").startswith("Copy: module load"):
            break
    page.keyboard.press("Enter")
    expect(page.locator(":focus")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "module load Scan/2.0-CUDA-12.9.1"


def test_copying_works_without_the_clipboard_object_as_over_plain_http(visit, sample):
    page = visit(sample / SCAN, permissions=["clipboard-read"])
    page.evaluate("""window.real = navigator.clipboard;
                     Object.defineProperty(navigator, "clipboard", {value: undefined}); null""")
    page.evaluate(STOP_TIMERS)
    page.get_by_role("button", name="Copy: module use").click()
    expect(page.locator("#copied")).to_have_text("Copied")
    assert page.evaluate("real.readText()") == "module use '/apps/our stack/modules/easybuild'"


def test_a_download_is_the_file_that_is_shown(visit, sample):
    page = visit(sample / SCAN)
    files = page.locator(".file").all()
    assert len(files) == 4
    for file in files:
        saved = sample / "packages/scan" / file.get_by_text("Download").last.get_attribute("href")
        assert file.locator("pre").text_content() == saved.read_text()
        assert file.locator("pre span").count() > 5


def test_compiled_shares_neither_words_nor_looks_with_ran_on_gpu(visit, sample):
    looks = """badge => {
        const box = getComputedStyle(badge), icon = getComputedStyle(badge, "::before");
        return [badge.textContent, box.color, box.backgroundColor, box.borderStyle, icon.maskImage];
    }"""
    for scheme in ("light", "dark"):
        page = visit(sample / SCAN, color_scheme=scheme)
        ran, compiled = page.locator("#build-1 tr", has_text="scan 1000").locator(".badge").all()
        assert (ran.inner_text(), compiled.inner_text()) == ("ran on GPU", "compiled only")
        assert not set(ran.evaluate(looks)) & set(compiled.evaluate(looks))


def test_the_colours_follow_the_system_until_the_reader_chooses(visit, sample):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    page = visit(sample / "index.html", color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Dark colours").click()
    assert not is_dark()
    page.reload()
    assert not is_dark()


def test_all_can_be_read_without_scripts(visit, sample):
    page = visit(sample / "index.html", java_script_enabled=False)
    expect(listed(page)).to_have_text(ALL)
    expect(page.locator("button:visible, input:visible, select:visible")).to_have_count(0)
    listed(page).get_by_text("Scan").click()
    expect(page.get_by_text("module load Scan/2.0-CUDA-12.9.1")).to_be_visible()
    expect(page.locator("button:visible, input:visible")).to_have_count(0)
    expect(page.locator(".drawing svg")).to_be_visible()
    page.locator("summary", has_text="package.py").click()
    expect(page.locator("pre", has_text="class Scan(")).to_be_visible()


def test_a_long_list_comes_in_parts_and_is_searched_whole(visit, workspace, publish, out):
    for number in range(40):
        workspace.recipe(f"lib{number:02}")
    publish()
    page = visit(out / "index.html")
    expect(listed(page)).to_have_count(30)
    page.get_by_role("button", name="Show more (10 left)").click()
    expect(page.locator(":focus")).to_have_text("lib30")
    expect(listed(page)).to_have_count(40)
    page.get_by_role("searchbox").fill("lib39")
    expect(listed(page)).to_have_text(["lib39"])
    page = visit(out / "index.html")
    listed(page).nth(29).press("ArrowDown")
    expect(page.locator(":focus")).to_have_text("lib30")
    expect(listed(visit(out / "index.html", java_script_enabled=False)).last).to_be_visible()


@pytest.mark.parametrize("path", ["index.html", SCAN])
def test_nothing_is_cut_off_at_any_width(visit, sample, path):
    page = visit(sample / path)
    overflowing = """[document.documentElement, ...document.querySelectorAll(".card")]
        .filter(each => each.scrollWidth > each.clientWidth).map(each => each.className)"""
    spilling = """[...document.querySelectorAll("#matrix td .badge")].filter(each =>
        each.getBoundingClientRect().right > each.closest("td").getBoundingClientRect().right + 1
    ).map(each => each.textContent)"""
    for width in (320, 360, 390, 740, 1000, 1040, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(overflowing) == page.evaluate(spilling) == [], width


def test_recipe_text_stays_text_and_only_web_links_become_links(visit, workspace, publish, out):
    odd = """<script>alert(1)</script> <img src=x onerror=alert(2)> "'&amp; {{ 7*7 }} </pre>"""
    workspace.write(
        "recipes/odd/recipe.yaml",
        f"""\
# {odd}
format: 1
name: odd
summary: >-
  {odd}
description: |
  {odd}

  See https://example.org/a?b=1&c=2, (http://example.org/b) and javascript:alert(3).
homepage: javascript:alert(4)
docs: [file:///docs/odd.html, 'https://example.org/"onclick="alert(5)']
license: >-
  {odd}
source: {{url: "ftp://example.org/odd.tar.gz"}}
versions: {{1.0: {{}}}}
variants:
  fast:
    description: >-
      {odd}
build: {{system: cmake}}
""",
    )
    publish("--title", odd)
    page = visit(out / "index.html")
    expect(page.locator("th.package p")).to_have_text(odd)
    listed(page).click()
    expect(page).to_have_title(f"odd · {odd}")
    for place in (".brand", ".lead", ".prose p", ".links dd", ".variants td"):
        expect(page.locator(place).first).to_have_text(odd)
    expect(page.locator("main").locator("script, img")).to_have_count(0)
    addresses = page.locator("a").evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert [each for each in addresses if ":" in each] == [
        "https://example.org/a?b=1&c=2",
        "http://example.org/b",
    ]
