import json
import subprocess

import pytest
from packageurl import PackageURL

from tests.audit.bills import valid_cyclonedx, valid_spdx
from tests.audit.records import REPO, by_range, by_tags, osv_scanner, record, write_dump
from tests.helpers.projects import run


def test_cyclonedx(stack, tmp_path):
    assert stack.run("sbom", "--out", tmp_path / "bill.json").exit_code == 0
    text = (tmp_path / "bill.json").read_text()
    bill = valid_cyclonedx(text)
    parts = {each["name"]: each for each in bill["components"]}
    hdf5 = parts["hdf5"]
    assert hdf5["licenses"] == [{"expression": "BSD-3-Clause"}]
    assert hdf5["cpe"] == "cpe:2.3:a:example:hdf5:1.14.3:*:*:*:*:*:*:*"
    assert hdf5["hashes"] == [{"alg": "SHA-256", "content": "1" * 64}]
    assert hdf5["purl"].endswith(
        "&vcs_url=git%2Bhttps:%2F%2Fgithub.com%2Fexample%2Fhdf5%40hdf5-1_14_3"
    )
    assert PackageURL.from_string(hdf5["purl"]).qualifiers["vcs_url"] == f"git+{REPO}@hdf5-1_14_3"
    assert hdf5["pedigree"]["patches"][0]["diff"]["url"].startswith("fix.patch#sha256=")
    assert {"name": "stackgen:toolchain", "value": "system"} in hdf5["properties"]
    assert parts["bundle"]["components"][0]["purl"] == "pkg:pypi/my-pkg@0.5"
    edges = {each["ref"]: set(each["dependsOn"]) for each in bill["dependencies"]}
    assert edges[parts["model"]["bom-ref"]] >= {parts[n]["bom-ref"] for n in ("netcdf", "zlib")}
    assert "hunter2" not in text


def test_spdx(stack):
    text = stack.run("sbom", "--format", "spdx").stdout
    bill = valid_spdx(text)
    names = {each["SPDXID"]: each["name"] for each in bill["packages"]}
    edges = {tuple(names.get(end, end) for end in each.values()) for each in bill["relationships"]}
    assert edges >= {
        ("netcdf", "DEPENDS_ON", "hdf5"),
        ("model", "DEPENDS_ON", "zlib"),
        ("bundle", "CONTAINS", "inner"),
        ("fix.patch", "PATCH_APPLIED", "hdf5"),
    }
    assert "hunter2" not in text


def test_awkward_addresses_keep_both_bills_valid(project):
    tagged = {"1.0": {"tag": "a/b+1", "commit": "b" * 40}}
    project.recipe("one", source={"git": "git@example.org:a/b.git"}, versions=tagged)
    project.recipe("c++", "file:///é/[1]/x.tgz?token=abc", homepage="ask the vendor")
    project.recipe("two", "http://localhost:80/x.tgz", homepage="https://example.software/ä b")
    valid_cyclonedx(project.run("sbom").stdout)
    valid_spdx(project.run("sbom", "--format", "spdx").stdout)


@pytest.mark.parametrize("kind", ["cyclonedx", "spdx"])
@pytest.mark.parametrize(
    "start",
    [
        "https://MARKER@example.org/a/b",
        "https://me:MARKER/MARKER@example.org/a/b",
        "https://example.org/a/b?t=MARKER&ref=v1&x=",
        "https://example.org/a/b?MARKER",
        "https://example.org/a/b#MARKER",
    ],
)
def test_a_bill_holds_no_credentials(project, kind, start):
    extra = {"file": {"url": f"{start}/x.tgz", "path": "x"}}
    keys = {"homepage": start, "extra_sources": extra}
    if "@" in start:
        extra["clone"] = {"git": start, "tag": "v1", "path": "y"}
        keys["identity"] = {"git": start}
    project.recipe("one", f"{start}/archive/refs/tags/v1.tgz", **keys)
    done = project.run("sbom", "--format", kind)
    assert done.exit_code == 0 and "example.org/a/b" in done.stdout
    assert "marker" not in done.output.lower()


@pytest.mark.parametrize("site", ["default", "lumi"])
def test_the_shipped_sites(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    valid_cyclonedx(run("sbom", "--site", site).stdout)
    valid_spdx(run("sbom", "--site", site, "--format", "spdx").stdout)


def test_audit_finds_all_that_osv_scanner_finds_in_our_bill(stack, tmp_path):
    ends = ("0.5", "0.5.1", "1.0rc1", "1.0", "1.0.0", "1.0.post1", "1!0.1")
    spans = [
        ["introduced " + start, *([f"{kind} {end}"] if end else [])]
        for start in ("0", "0.5", "1.0.dev0")
        for kind in ("fixed", "last_affected")
        for end in ("", *(ends if start != "1.0.dev0" else ends[2:]))
        if (start, kind, end) != ("0.5", "fixed", "0.5")
    ]
    fuzzed = {"package": {"ecosystem": "OSS-Fuzz", "name": "nameless"}, "versions": ["1.0"]}
    databases = {
        "PyPI": [record(f"P-{n}", by_range(*span)) for n, span in enumerate(spans)],
        "GIT": [record("G-1", by_tags("hdf5-1_14_3"))],
        "OSS-Fuzz": [record("F-1", fuzzed)],
    }
    for ecosystem, records in databases.items():
        write_dump(tmp_path / "db/osv-scanner" / ecosystem / "all.zip", *records)
    stack.run("sbom", "--out", tmp_path / "bill.cdx.json")
    command, environment = osv_scanner(tmp_path / "bill.cdx.json", tmp_path / "db")
    scanned = json.loads(subprocess.run(command, env=environment, capture_output=True).stdout)
    theirs = {
        (flaw["id"], each["package"]["version"])
        for each in scanned["results"][0]["packages"]
        for flaw in each["vulnerabilities"]
    }
    rows = stack.results("audit", "--advisories", tmp_path / "db")[1]
    ours = {
        (a["id"], a["version"])
        for row in rows
        for a in row["advisories"]
        if a["status"] == "affected"
    }
    assert len(theirs) > 20
    assert theirs <= ours
    assert ours - theirs == {("G-1", "1.14.3")}
