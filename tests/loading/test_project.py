import json

import jsonschema
import pytest
import yaml

from stackgen import InputError, load, parse_recipe
from stackgen.paths import shipped
from tests.helpers.projects import recipe_text, run

SHA = "ab" * 32
TEXT = f"""
summary: Café
versions:
  1.10:
    sha256: {SHA}
    preferred: true
  4.0.00:
dependencies:
  - "cmake@3.16:"
build:
  system: cmake
  options: {{TESTS: OFF, LEVEL: 010}}
"""
CLEAN = recipe_text(text=TEXT)


def test_scalars_stay_as_typed():
    recipe = parse_recipe(CLEAN)
    assert list(map(str, recipe.versions)) == ["1.10", "4.0.00"]
    assert [case.value.plain for [case] in recipe.build.options.values()] == ["OFF", "010"]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"%YAML 1.1\n---\n{CLEAN}...\n",
        f"---\n{CLEAN}---\n",
        CLEAN.replace("\n", "  \n").rstrip(),
        CLEAN.replace(SHA, SHA.upper()),
        CLEAN.replace("true", "Yes"),
        CLEAN.replace('"cmake@3.16:"', "cmake@3.16:"),
        CLEAN.replace("preferred: true", "<<: {preferred: true}"),
    ],
    ids=range(10),
)
def test_a_file_as_people_save_it_gives_the_clean_result(saved):
    assert parse_recipe(saved) == parse_recipe(CLEAN)


def test_a_projects_recipe_shadows_the_shipped_one_and_others_are_only_named(workspace):
    workspace.recipe("Kokkos")
    workspace.site("kokkos", text="provided: {cmake: {version: 3.31, prefix: /usr}}")
    assert [build.module for build in workspace.resolve().builds] == ["Kokkos/1.0"]
    assert list(workspace.resolve().packages) == ["kokkos"]
    assert [build.module for build in workspace.resolve("CCCL").builds] == ["CCCL/2.5.0"]


def test_several_sites_need_a_choice(workspace):
    for name in ("a", "b"):
        workspace.write(f"site/{name}.yaml", f"format: 1\nbuilds: []\ndescription: {name}")
    with pytest.raises(InputError, match="--site: a, b"):
        workspace.resolve()
    assert load(workspace.root, "b").site.description == "b"


def test_a_recipe_in_the_wrong_place_is_not_passed_over(workspace):
    workspace.write("recipes/prims/recipe.yml", CLEAN)
    with pytest.raises(InputError, match="move or rename"):
        load(workspace.root)


def test_the_fingerprint_follows_meaning_not_layout(workspace):
    def fingerprint(text):
        workspace.recipe(text=text)
        return load(workspace.root)["prims"].fingerprint

    assert fingerprint(TEXT) == fingerprint(TEXT + "# a comment\n")
    assert fingerprint(TEXT) != fingerprint(TEXT.replace("OFF", "ON"))


@pytest.mark.parametrize(("kind", "files"), [("recipe", "recipes/*/*.yaml"), ("site", "site/*")])
def test_the_schema_accepts_the_shipped_files_and_no_unknown_key(kind, files):
    schema = json.loads(run("schema", kind).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for file in shipped().glob(files):
        # As an editor reads it: YAML 1.2 has no on and off, and JSON's keys are text.
        document = json.loads(json.dumps(yaml.safe_load(file.read_text())))
        validator.validate(document)
        assert not validator.is_valid(document | {"colour": "red"})
