"""Laying out a generation. The modules are small ones that no build tool wrote."""

import subprocess
from types import SimpleNamespace

import pytest

from stackgen.building.builder import BuildOutcome
from stackgen.deploy.consistency import held_back_for_layout
from stackgen.deploy.modulefiles import offer
from stackgen.generations.folders import module_root
from stackgen.generations.index import index_files
from stackgen.generations.records import ModulePlacement
from stackgen.support.files import write_tree
from stackgen.tools.module_text import set_variable, with_encoding
from tests.deploy.cluster import MODULE_TOOLS, module_init
from tests.helpers.scripted import Scripted, ScriptedBuilder


class BuilderWithLoads(ScriptedBuilder):
    def adopt(self, job):
        raise AssertionError("only the real tools adopt")

    def write_module(self, job, prefix):
        lines = ["#%Module", *(f"depends-on {each.module}" for each in job.build.dependencies)]
        lines.append(f"setenv {job.build.name.upper()} {job.build.module}")
        write_tree(job.modules, {job.build.module: "\n".join(lines).encode()})
        return BuildOutcome(prefix, job.modules, "1")


class WithLoads(Scripted):
    builder_kind = BuilderWithLoads


def entry(module, file=None, needs=(), **placement):
    load = placement.pop("load", (module,))
    placed = ModulePlacement(file=file or module, load=load, **placement)
    needs = dict.fromkeys(needs, "key")
    return SimpleNamespace(
        module=module, placement=placed, needs=needs, site_modules=(), reuse=None
    )


def by_module(*entries):
    return {each.module: each for each in entries}


@pytest.fixture
def hierarchy(workspace, tmp_path):
    """The modules of two toolchains, each with its own build of an MPI."""
    versions = "versions:\n" + "".join(f"  {each}.0: {{sha256: {'a' * 64}}}\n" for each in (1, 2))
    workspace.recipe("ourmpi", f"{versions}provides: [mpi]\n")
    workspace.recipe("fft", f"{versions}dependencies: [mpi]\n")
    workspace.recipe("solver", f"{versions}dependencies: [fft@1.0]\n")
    site = """
        format: 1
        modules: {layout: hierarchy}
        toolchains: {gnu: {compiler: gcc@14.3.0}, llvm: {compiler: llvm@20.1.8}}
        provided: {cmake: {version: 3.31.6, prefix: /usr}}
        builds: [ourmpi@1.0, fft@1.0, fft@2.0, solver@1.0]
    """
    workspace.write("site/default.yaml", site.replace("\n        ", "\n"))
    installer, modules, entries = WithLoads(workspace.resolve(), tmp_path), tmp_path / "m", []
    for build in installer.builds:
        offered = offer(installer.finder, build, installer.install(build), ())
        write_tree(modules, offered.files)
        entries.append(entry(build.module, **dict(offered.placement)))
    published = SimpleNamespace(entries=by_module(*entries), defaults={"fft": "fft/1.0-gnu"})
    write_tree(modules, index_files(published))
    return modules, by_module(*entries)


def run(modules, script, tool):
    start = f". {module_init(tool)}; module use {module_root(modules)}; set -e"
    env = {"PATH": "/usr/bin:/bin", "HOME": str(modules.parent)}
    done = subprocess.run(
        ["bash", "-c", f"{start}; {script}"], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_what_needs_mpi_only_through_a_library_is_on_its_level(hierarchy):
    placement = hierarchy[1]["solver/1.0-llvm"].placement
    assert placement.file == "MPI/llvm/20.1.8/ourmpi/1.0/solver/1.0"
    assert placement.load == ("llvm/20.1.8", "ourmpi/1.0", "solver/1.0")


@pytest.mark.parametrize("tool", MODULE_TOOLS)
def test_a_built_mpi_opens_its_level_and_a_default_holds_on_each(hierarchy, tool):
    script = "module load llvm; module load ourmpi; module load fft; echo $OURMPI $FFT"
    assert run(hierarchy[0], script, tool) == ["ourmpi/1.0-llvm", "fft/1.0-llvm"]


def test_swapping_compilers_swaps_the_built_mpi_and_all_above_it(hierarchy):
    script = "module load gnu ourmpi solver; module swap gnu llvm; echo $OURMPI $FFT $SOLVER"
    assert run(hierarchy[0], script, "lmod") == [
        f"{n}/1.0-llvm" for n in ("ourmpi", "fft", "solver")
    ]


def test_a_new_layout_waits_for_every_module():
    flat = by_module(entry("a/1"), entry("b/1"))
    moved = by_module(*(entry(name, f"Core/{name}", root="Core") for name in flat))
    assert held_back_for_layout(flat, moved) == {}
    del moved["b/1"]
    assert "b/1 has another layout" in held_back_for_layout(flat, moved)["a/1"]


def test_a_module_keeps_its_name_while_another_loads_it_by_that():
    published = by_module(entry("a/1"), entry("b/1", needs=["a/1"]))
    renamed = by_module(entry("a/1", "lib-a/1", load=("lib-a/1",)))
    assert "b/1 loads a/1" in held_back_for_layout(published, renamed)["a/1"]
    renamed |= by_module(entry("b/1", needs=["a/1"], names={"a/1": "lib-a/1"}))
    assert held_back_for_layout(published, renamed) == {}


def test_two_modules_never_share_a_file():
    published = by_module(entry("a/1-old", "a/1"))
    held = held_back_for_layout(published, by_module(entry("a/1-new", "a/1.lua"), entry("b/1")))
    assert list(held) == ["a/1-new"]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize(
    ("syntax", "tool"), [("lua", "lmod"), *(("tcl", each) for each in MODULE_TOOLS)]
)
def test_a_value_reaches_the_shell_as_it_was_typed(tmp_path, syntax, tool, locale):
    value = "é $HOME [exit 1] } \"q\" \\ 'x' ]===]\necho two"
    header = "#%Module" if syntax == "tcl" else ""
    module = f"{header}\n{set_variable('ODD', [value]).in_syntax(syntax)}\n"
    name = "odd/1.lua" if syntax == "lua" else "odd/1"
    write_tree(tmp_path / "m", {name: with_encoding(module.encode())})
    script = f'export LANG={locale}; module load odd; printf %s "$ODD" > {tmp_path}/seen'
    left = run(
        tmp_path / "m", f'{script}; echo $LOADEDMODULES; module unload odd; echo "[$ODD]"', tool
    )
    assert ((tmp_path / "seen").read_text(), left) == (value, ["odd/1", "[]"])
