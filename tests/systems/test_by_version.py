"""One recipe for versions and variants that are built differently, and what dependents get."""

import ast
import json
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

from stackgen import InputError, parse_recipe
from stackgen.model.recipe import Recipe
from stackgen.model.schema import json_schema
from tests.helpers.archives import make_archive, sha256
from tests.helpers.projects import recipe_text
from tests.helpers.tools import provided_here
from tests.systems.test_language import rendered

NUM = """
languages: [c, {value: cxx, when: +wrapper}]
variants:
  wrapper: {default: [{value: true, when: "@2:"}, false]}
  api:
    values: [v1, {value: v2, when: "@2:"}]
    default: [{value: v2, when: "@2:"}, v1]
requires: {spec: [+wrapper, api=v1], when: "@2:"}
provides: [blas, lapack]
libraries: [{value: extra, provides: lapack}, num]
build:
  - {when: "@2:", system: cmake, jobs: 1, options: {API: "{variant.api}"}}
  - {system: make, options: {API: "{variant.api}"}}
sanity: {files: "share/{variant.api}"}
"""
NUM_FILES = {
    "num.c": "int num(void) { return 42; }\n",
    "extra.c": "int extra(void) { return 1; }\n",
    "Makefile": "all:\n\t$(CC) -shared -fPIC -o libnum.so num.c\n"
    "\t$(CC) -shared -fPIC -o libextra.so extra.c\n"
    "install:\n\tinstall -Dt $(PREFIX)/lib libnum.so libextra.so\n"
    "\tinstall -D Makefile $(PREFIX)/share/$(API)\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(num C)\n"
    "add_library(num SHARED num.c)\nadd_library(extra SHARED extra.c)\n"
    "install(TARGETS num extra)\ninstall(FILES CMakeLists.txt DESTINATION share RENAME ${API})\n",
}
APP = """
languages: c
variants: {solve: {default: true}}
dependencies: [{spec: [blas, lapack], when: +solve}]
build:
  system: make
  jobs: 1
  options:
    BLAS: {value: "{blas.libs}", when: +solve}
    LAPACK: {value: "{lapack.libs}", when: +solve}
"""
APP_FILES = {
    "app.c": "#include <stdio.h>\nint num(void), extra(void);\n"
    'int main(void) { printf("%d", num() + extra()); }\n',
    "Makefile": "all: first second\n\t$(CC) -o app app.c $(LAPACK)\n"
    "first:\n\tsleep 1; touch first\nsecond:\n\ttest -e first\n"
    "install:\n\tinstall -Dt $(PREFIX)/bin app\n\techo $(filter -l%,$(BLAS)) > $(PREFIX)/blas\n",
}
WAVE = """
languages: c
variants: {precision: {values: [float, double, long], multi: true, default: [float, double]}}
build:
  system: autotools
  options: {enable-shared: ON}
  passes:
    - {options: {enable-single: ON}, when: precision=float}
    - {when: precision=double}
    - {options: {enable-long: ON}, when: precision=long}
"""


@pytest.mark.parametrize(
    ("spec", "easyblock", "option", "languages"),
    [
        ("prims@1.0", "ConfigureMake", "API=v1", ("c",)),
        ("prims@2.0", "CMakeMake", "-DAPI=v2", ("c", "cxx")),
        ("prims@2.0 ~wrapper api=v1", "CMakeMake", "-DAPI=v1", ("c",)),
    ],
)
def test_a_build_takes_what_is_for_its_version(workspace, spec, easyblock, option, languages):
    parameters, package = rendered(workspace, "versions: {1.0: , 2.0: }" + NUM, spec)
    options = parameters.get("configopts") or parameters["buildopts"]
    assert (parameters["easyblock"], option in options.split()) == (easyblock, True)
    assert parameters.get("maxparallel") == (1 if easyblock == "CMakeMake" else None)
    assert ("versionsuffix" in parameters) == ("api" in spec)
    assert workspace.resolve().builds[0].recipe.compiled_languages == languages
    assert 'depends_on("cmake", type="build", when="@=2.0")' in package
    assert 'depends_on("cxx", type="build", when="+wrapper")' in package
    ast.parse(package, feature_version=(3, 6))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("prims@1.0 api=v2", 'in prims@1.0, "api" cannot be "v2"'),
        ("prims@2.0 ~wrapper", '"@2:" requires "+wrapper" or "api=v1"'),
    ],
)
def test_builds_that_are_refused(workspace, spec, message):
    workspace.recipe("prims", "versions: {1.0: , 2.0: }" + NUM)
    with pytest.raises(InputError) as refusal:
        workspace.build(spec)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("build:\n- {system: cmake, when: '@2:'}", "no case is for version 1.0"),
        ("build:\n- cmake\n- {system: make, when: +a}  # here", "may name only versions"),
        ("build:\n- cmake\n- {system: make, otions: {}}  # here", 'did you mean "options"'),
        ("build:\n- cmake\n- {system: make, env: {A: '{variant.b}'}}  # here", 'named "b"'),
        ("variants: {a: }\nbuild: {system: make, env: {A: '{variant.a}'}}", "is on or off"),
        ("variants: {a: {values: [x, {value: y, when: '@2:'}], default: y}}", "for version 1.0"),
        ("languages: [{value: pascal}]", "expected 'c', 'cxx' or 'fortran'"),
        ("dependencies:\n- {spec: [a, b, c]}\n- {spec: d, when: +e}  # here\n- f", 'named "e"'),
        ("libraries: {value: a, provides: blas}", 'does not provide "blas"'),
        ("libraries: -lm", "a library's name"),
        ("build: {system: make, jobs: 0}", "greater than or equal to 1"),
    ],
)
def test_recipes_that_are_refused(text, message):
    with pytest.raises(InputError) as refusal:
        parse_recipe(recipe_text(text=text), "recipe.yaml")
    assert message in str(refusal.value)
    assert ("# here" in text) == ("# here" in refusal.value.problems[0].excerpt)


@pytest.mark.parametrize("text", [NUM, APP])
def test_the_schema_accepts_them(text):
    jsonschema.validate(yaml.safe_load(recipe_text(text=text)), json_schema(Recipe))


def test_every_case_is_in_the_fingerprint(workspace):
    def fingerprint(text):
        workspace.recipe("prims", "versions: {1.0: , 2.0: }" + text)
        return workspace.build("prims").package.fingerprint

    edits = (
        NUM,
        NUM.replace("make, options: {API", "make, options: {ABI"),
        NUM.replace('@2:"}]', '@1:"}]'),
    )
    assert len(set(map(fingerprint, edits))) == len(edits)


def test_passes_that_differ_in_options_are_a_list_of_configopts(workspace):
    parameters, _ = rendered(workspace, WAVE)
    assert parameters["configopts"] == ["--enable-shared --enable-single", "--enable-shared"]
    assert "install_cmd" not in parameters
    parameters, _ = rendered(workspace, WAVE, "prims precision=long")
    assert parameters["configopts"] == "--enable-shared --enable-long"


def render_both(workspace, folder, version, site=""):
    for name, text, files in (("num", NUM, NUM_FILES), ("app", APP, APP_FILES)):
        archive = folder / f"{name}.tar.gz"
        archive.write_bytes(make_archive(files, name))
        pin = {"url": archive.as_uri(), "sha256": sha256(archive.read_bytes())}
        workspace.recipe(name, f"versions: {json.dumps({'1.0': pin, '2.0': pin})}{text}")
    provided = json.dumps(provided_here("gcc", "gmake", "cmake"))
    workspace.site(f"num@{version}", "app", text=f"{site}\nprovided: {provided}")
    assert workspace.run("render", "--out", folder / "out").exit_code == 0
    return folder / "out"


def check(num, app, version):
    made_by = {"1.0": ("v1", "Makefile"), "2.0": ("v2", "CMakeLists.txt")}[version]
    assert (num / "share" / made_by[0]).read_text() == NUM_FILES[made_by[1]]
    assert subprocess.check_output([app / "bin" / "app"], text=True) == "43"
    assert (app / "blas").read_text() == "-lnum\n"


@pytest.mark.long
def test_easybuild(workspace, tmp_path, real_easybuild):
    out = render_both(workspace, tmp_path, "2.0") / "easybuild"
    real_easybuild("--easystack", out / "easystack.yaml", "--robot", out, "--max-parallel=2")
    software = real_easybuild.prefix / "software"
    check(software / "num" / "2.0", software / "app" / "2.0", "2.0")


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_spack(workspace, tmp_path, real_spack, version):
    site = f"spack: {{version: '{real_spack.series}'}}"
    environment = ("-e", render_both(workspace, tmp_path, version, site) / "spack")
    real_spack(*environment, "install", "-j2")
    found = real_spack(*environment, "find", "--format", "{name}={prefix}")
    prefixes = dict(line.split("=", 1) for line in found.splitlines() if "=/" in line)
    check(Path(prefixes["num"]), Path(prefixes["app"]), version)
