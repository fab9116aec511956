"""Easystacks and `spack.yaml` files."""

from textwrap import dedent

import pytest

from stackgen import load
from tests.deploy.own_files import easyconfig
from tests.helpers.projects import run

ENVIRONMENT = """
    spack:
      definitions:
      - compilers: [gcc@14.3.0, clang@20]
      - mpis: [openmpi, mpich@4.2]
      - libraries: [hdf5 +mpi ^zlib-ng, fftw]
      specs:
      - cmake@3.27:
      - matrix:
        - [$libraries]
        - [$^mpis]
        - [$%compilers]
        - [+shared]
        exclude: [fftw %clang, ^mpich]
      view: true
      concretizer: {unify: when_possible}
      packages:
        all: {require: [target=zen3]}
        slurm:
          externals: [{spec: slurm@23.02.7 +pmix, prefix: /usr}]
          buildable: false
    """


def imported(workspace, text, *more, code=0):
    done = run("import", workspace.write("list.yaml", dedent(text)), *more, "--out", workspace.root)
    assert done.exit_code == code, done.output
    return done.output if code else load(workspace.root).site


def test_an_environment_is_written_out(workspace):
    workspace.site(text="# Ours.\nspack: {version: 1}")
    site = imported(workspace, ENVIRONMENT)
    assert [each.collection for each in site.builds] == [
        "cmake@3.27:",
        "hdf5 +mpi +shared %gcc@14.3.0 ^zlib-ng ^openmpi",
        "hdf5 +mpi +shared %clang@20 ^zlib-ng ^openmpi",
        "fftw +shared %gcc@14.3.0 ^openmpi",
    ]
    assert (site.spack.unify, site.spack.packages["all"]) == (
        "when_possible",
        {"require": ["target=zen3"]},
    )
    assert (site.provided["slurm"][0].prefix, site.spack.packages["slurm"]["buildable"]) == (
        "/usr",
        False,
    )
    text = (workspace.root / "site/default.yaml").read_text()
    assert "# Ours." in text
    imported(workspace, ENVIRONMENT)
    assert (workspace.root / "site/default.yaml").read_text() == text


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("spack:\n  specs: [zlib]\n  develop: {zlib: {spec: zlib}}", "list.yaml:3: spack.develop"),
        ("spack:\n  definitions:\n  - {a: [zlib], when: arch.satisfies('x')}", "`when` is Python"),
        ("spack:\n  specs: [$absent]", 'no definition named "absent"'),
        ("spack:\n  specs: [zlib]\n  concretizer: {splice: {automatic: true}}", "splice"),
        ("spack:\n  packages: {vasp: {permissions: {group: vasp}}}", "permissions"),
        (
            "spack:\n  specs:\n  - matrix: [" + ", ".join(["[a, b, c, d]"] * 20) + "]",
            "limit of 10000",
        ),
        ("easyconfigs:\n- zlib-1.3.1.eb:\n    options: {from-pr: 1}", "list.yaml:3"),
        ("easyconfigs:\n- zlib-1.3.1.eb:\n    options: {try-amend: a=b}", "try-amend"),
        ("easyconfigs: [[zlib]]", "expected a file's name"),
        ("software: {}", "neither tool's list"),
    ],
)
def test_what_cannot_be_honoured_is_named_and_nothing_is_written(workspace, text, named):
    assert named in imported(workspace, text, code=2)
    assert not (workspace.root / "site").exists()


def test_an_easystack_may_name_the_sites_own_easyconfigs(workspace):
    file, text = easyconfig("answer")
    folder = workspace.write(f"own/a/answer/{file}", text).parents[2]
    stack = "easyconfigs:\n- answer-1.0:\n    options: {hidden: True, debug: True}\n- zlib-1.3.1.eb"
    assert imported(workspace, stack, folder).easybuild.robot_paths == ("own",)
    builds = workspace.resolve().builds
    assert [(b.module, b.is_hidden) for b in builds] == [
        ("answer/1.0", True),
        ("zlib/1.3.1", False),
    ]
