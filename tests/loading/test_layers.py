"""Sites that are made of several files."""

import pytest

from stackgen import InputError, load

COMMON = """\
compiler: gcc@14.3.0
slurm: {account: support, partition: small}
container: {base: vendor/image}
provided:
  cmake: {version: 3.25.1, prefix: /usr}
  gmake: {version: 4.3, prefix: /usr}
builds:
  - a
  - b
"""


@pytest.fixture(autouse=True)
def recipes(workspace):
    for name in "abc":
        workspace.recipe(name)
    workspace.write("common.yaml", COMMON)


def test_a_site_lies_over_the_one_that_it_extends(workspace):
    text = """
        extends: ../common.yaml
        slurm: {partition: big}
        container: {image: ready.sif}
        provided: {CMake: {version: 3.31.6, module: cmake/3.31.6}}
    """
    workspace.site("c", {"spec": "b", "hidden": True}, text=text)
    project = load(workspace.root)
    site = project.site
    assert [(str(b.spec), b.hidden) for b in site.builds] == [
        ("a", False),
        ("c", False),
        ("b", True),
    ]
    assert (site.slurm.account, site.slurm.partition) == ("support", "big")
    assert (site.container.base, site.container.image) == (None, "ready.sif")
    assert [site.provided[name][0].prefix for name in ("cmake", "gmake")] == [None, "/usr"]
    assert [file.name for file in project.site_layers] == ["common.yaml", "default.yaml"]


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [("  - b", "  - b@9", r"common.yaml:9: builds\[1\]"), ("account", "acount", "common.yaml:2: ")],
)
def test_a_problem_is_shown_in_the_file_that_has_it(workspace, old, new, place):
    workspace.write("common.yaml", COMMON.replace(old, new))
    workspace.site("c", text="extends: ../common.yaml\nslurm: {partition: big}")
    with pytest.raises(InputError, match=place):
        workspace.resolve()


def test_a_build_of_the_upper_file_keeps_its_own_index(workspace):
    workspace.site("c@9", text="extends: ../common.yaml")
    with pytest.raises(InputError, match=r"default.yaml:2: builds\[0\]"):
        workspace.resolve()


def test_a_file_that_is_extended_twice_counts_once(workspace):
    for name in ("left", "right"):
        workspace.write(f"{name}.yaml", "extends: common")
    workspace.site(text="extends: [../left.yaml, ../right.yaml]")
    assert [build.name for build in workspace.resolve().builds] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: site/default.yaml", "common.yaml:1: .*default.yaml -> common.yaml -> default"),
        ("extends: gone.yaml", "common.yaml:1: .*there is no file"),
        ("format: 2", "common.yaml:1: .*reads format 1"),
        ("- a", "expected keys with values"),
    ],
)
def test_bad_files_below(workspace, text, message):
    workspace.write("common.yaml", text)
    workspace.site("a", text="extends: ../common.yaml")
    with pytest.raises(InputError, match=message):
        workspace.resolve()


def test_included_files_add_builds_and_take_versions_from_pins(workspace):
    entry = "builds:\n- spec: b\n  toolchain: GCC/14.3.0\n  easybuild:\n    dependencies: [%s]"
    workspace.write("site/more/b.yaml", entry % "zlib, CUDA, xz/5.8")
    pins = "pins: {GCC/14.3.0: {zlib: 1.3.1, CUDA: {version: 12.8.0, toolchain: system}}}"
    workspace.site("b", text=f"include: more\n{pins}")
    _, included = load(workspace.root).site.builds
    assert [(pin.name, pin.version, pin.toolchain) for pin in included.easybuild.dependencies] == [
        ("zlib", "1.3.1", None),
        ("CUDA", "12.8.0", "system"),
        ("xz", "5.8", None),
    ]
    workspace.write("site/more/b.yaml", entry % "bzip2")
    with pytest.raises(InputError, match=r"more/b.yaml:5: .*none under pins for GCC/14.3.0"):
        workspace.resolve()
    workspace.write("site/more/b.yaml", "target: zen3")
    with pytest.raises(InputError, match=r"more/b.yaml:1: target: an included file holds only"):
        workspace.resolve()
