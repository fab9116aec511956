"""A tree that a release deployed has a bill, and can be audited."""

import json

import pytest

from tests.audit.bills import valid_cyclonedx, valid_spdx
from tests.audit.records import REPO, by_tags, record, write_dump
from tests.compatibility.released import (  # noqa: F401
    deployed_once,
    released,
    released_cluster,
    released_tree,
)
from tests.helpers.projects import run

pytestmark = pytest.mark.long


def test_its_bill_and_its_audit(released_tree, tmp_path):  # noqa: F811
    tree = ["--prefix", released_tree.prefix]
    bill = valid_cyclonedx(run("sbom", *tree).stdout)
    valid_spdx(run("sbom", *tree, "--format=spdx").stdout)
    parts = {each["name"]: each for each in bill["components"]}
    edges = {each["ref"]: each["dependsOn"] for each in bill["dependencies"]}
    assert parts["base"]["bom-ref"] in edges[parts["top"]["bom-ref"]]
    assert parts["base"]["hashes"]

    dump = write_dump(tmp_path / "all.zip", record("T-1", by_tags(parts["base"]["version"])))

    def base(*options):
        done = run("audit", *tree, "--advisories", dump, "--format=json", *options)
        return next(row for row in json.loads(done.stdout)["results"] if row["package"] == "base")

    assert base()["status"] == "unknown"
    recipe = released_tree.project.root / "recipes/base/recipe.yaml"
    recipe.write_text(f"{recipe.read_text()}\nidentity: {{git: '{REPO}'}}\n")
    row = base("--project", released_tree.project.root)
    assert (row["status"], len(row["dependents"])) == ("affected", 1)
