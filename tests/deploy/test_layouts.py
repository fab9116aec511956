"""Lua and Tcl; flat, a hierarchy and a site's own naming scheme. The real tools write and load."""

import json
import shutil

import pytest
import yaml

from tests.deploy.cluster import MODULE_TOOLS, module_init
from tests.deploy.test_easybuild_site import THEIRS, as_admin, configure
from tests.helpers.tools import provided_here

pytestmark = pytest.mark.long

RING = """\
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int one = 1, sum, rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#ifdef __clang__
    if (!rank) printf("%d by clang\\n", sum);
#else
    if (!rank) printf("%d by gcc\\n", sum);
#endif
    return MPI_Finalize();
}
"""
ODD = "a b $HOME [exit 1] {name} } \"é\" \\ 'q' ]===]"
LINES = "one 'x' ]===]\necho two"
SCHEME = """
from easybuild.tools.module_naming_scheme.mns import ModuleNamingScheme

class ByClass(ModuleNamingScheme):
    REQUIRED_KEYS = ["name", "version", "moduleclass"]

    def det_full_module_name(self, ec):
        return "%s-%s/v%s" % (ec["moduleclass"], ec["name"], ec["version"])

    def is_short_modname_for(self, short_modname, name):
        return "-%s/" % name in short_modname
"""


def as_user(cluster, script, tool="lmod"):
    """The lines that a user's script prints after login."""
    start = f". {module_init(tool)}; . {cluster.prefix}/init.sh; set -e"
    done = cluster.node.run("carol", "bash", "-c", f"{start}\n{script}", cwd=cluster.folder)
    return done.stdout.splitlines()


def centre(cluster, *builds, **sections):
    """Two toolchains, and the system's Open MPI."""
    provided = provided_here("clang", "mpirun")
    llvm, mpi = provided["clang"], provided["mpirun"] | {"provides": ["mpi"]}
    gcc = provided_here("gcc")["gcc"]
    toolchains = {"gnu": f"gcc@{gcc['version']}", "llvm": f"llvm@{llvm['version']}"}
    sections["toolchains"] = {name: {"compiler": each} for name, each in toolchains.items()}
    cluster.site(
        *builds, provided={"llvm": llvm | {"spack": "llvm+clang"}, "openmpi": mpi}, **sections
    )


def ring(cluster):
    makefile = "all:\n\tOMPI_CC=$(CC) mpicc ring.c -o ring\n"
    makefile += "install:\n\tinstall -D ring $(PREFIX)/bin/ring\n"
    checksum = cluster.source({"Makefile": makefile, "ring.c": RING}, "ring-1.0")
    recipe = {
        "versions": {"1.0": {"sha256": checksum}},
        "languages": ["c"],
        "build": {"system": "make"},
        "dependencies": ["mpi", {"spec": "base", "type": ["run"]}],
    }
    cluster.project.recipe("ring", yaml.safe_dump(recipe))


def check_hierarchy(cluster):
    cluster.program("base")
    ring(cluster)
    centre(cluster, "ring", modules={"syntax": "lua", "layout": "hierarchy"})
    cluster.run("deploy")
    cluster.node.run(
        "root", shutil.which("ip", path="/usr/sbin:/usr/bin"), "link", "set", "lo", "up"
    )
    script = """
        module load ring 2>/dev/null || echo closed
        module load gnu openmpi ring; mpirun --oversubscribe -n 2 ring; base
        module swap gnu llvm; ring; module save mine
        module purge; echo $MODULEPATH | grep -c "Compiler\\|MPI" || true
    """
    assert as_user(cluster, script) == ["closed", "2 by gcc", "base 1", "1 by clang", "0"]
    ways = [line.split() for line in as_user(cluster, "module spider ring/1.0 2>&1")]
    ways = {tuple(name.partition("/")[0] for name in way) for way in ways}
    assert {("gnu", "openmpi"), ("llvm", "openmpi")} <= ways


def test_a_hierarchy_with_open_mpi(cluster):
    check_hierarchy(cluster)
    modules = cluster.prefix / "modules/easybuild"
    prefixes = cluster.results("status", "--check", field="prefix")

    # `spider` answers from the cache, so it still knows a module whose file is away.
    [file] = modules.glob("MPI/gnu/*/openmpi/*/ring/1.0.lua")
    away = shutil.move(file, cluster.folder / "away")
    assert any("gnu/" in line for line in as_user(cluster, "module spider ring/1.0 2>&1"))
    shutil.move(away, file)

    cluster.program("tool")
    common = {"spec": "tool", "partitions": "common"}
    centre(cluster, "ring", common, modules={"syntax": "lua", "layout": "hierarchy"})
    cluster.run("deploy")
    script = (
        "module restore mine; ring; module load tool; tool; module -t spider 2>&1 | grep -c ^tool/1"
    )
    assert as_user(cluster, script) == ["1 by clang", "tool 1", "1"]
    for module, verdict in cluster.results("test").items():
        assert verdict == ("not-tested" if "ring" in module else "passed")

    centre(cluster, "ring", common)
    assert set(cluster.results("deploy", field="reused").values()) == {True}
    assert prefixes.items() <= cluster.results("status", "--check", field="prefix").items()
    for tool in MODULE_TOOLS:
        assert as_user(cluster, "module load ring/1.0-llvm; ring", tool) == ["1 by clang"]

    centre(cluster, "ring", common, modules={"layout": "hierarchy"})
    cluster.run("deploy")
    for tool in MODULE_TOOLS:
        assert as_user(cluster, "module load gnu openmpi ring; ring", tool) == ["1 by gcc"]


def test_a_hierarchy_with_spack(cluster, real_spack):
    cluster.use_spack(real_spack)
    check_hierarchy(cluster)


def test_text_stays_text(each_tool, cluster):
    folder = "a b/$x/[y]/é"
    module = {"env": {"ODD": ODD.replace("{name}", "{{name}}"), "LINES_": LINES}}
    module["paths"] = {"ODD_PATH": [folder]}
    cluster.program("odd", more=yaml.safe_dump({"module": module}))
    install = "mkdir -p {prefix}/share/man/man1 && touch {prefix}/share/man/man1/odd.1"
    recipe = cluster.project.root / "recipes/odd/recipe.yaml"
    steps = f"  system: make\n  steps: {{after_install: {json.dumps(install)}}}\n"
    recipe.write_text(recipe.read_text().replace("  system: make\n", steps))
    script = """
        unset MANPATH; module load odd; printf '%s\\n' "$ODD" "$LINES_" "$ODD_PATH" "$MANPATH"
        module unload odd; echo "[$ODD$LINES_$ODD_PATH]"
    """
    for syntax, tools in (("tcl", MODULE_TOOLS), ("lua", ["lmod"])):
        cluster.site("odd", modules={"syntax": syntax})
        cluster.run("deploy")
        [prefix] = cluster.results("status", field="prefix").values()
        for tool in tools:
            for locale in ("C", "C.UTF-8"):
                *values, manuals, left = as_user(cluster, f"export LANG={locale}; {script}", tool)
                assert values == [ODD, *LINES.splitlines(), f"{prefix}/{folder}"], (syntax, tool)
                assert "" in manuals.split(":") and f"{prefix}/share/man" in manuals
                assert left == "[]"


def test_hidden_deprecated_and_footers(cluster):
    parameters = "easybuild: {parameters: {hidden: true, modtclfooter: setenv OWN footer}}"
    cluster.program("base", more=parameters)
    cluster.program("top", needs="base", versions=["1.0", "2.0"])
    builds = [
        {"spec": "top@1.0", "deprecated": "Use [2.0], $USER"},
        {"spec": "top@2.0", "hidden": True},
    ]
    cluster.site(*builds, modules={"footer": "setenv SITE footer"})
    cluster.run("deploy")
    for tool in MODULE_TOOLS:
        shown = as_user(cluster, "module -t avail 2>&1 | grep '^base/.\\|^top/.'", tool)
        assert shown == ["top/1.0"]
        script = (
            "module load top 2>&1; echo $OWN $SITE; module swap top top/2.0; echo $LOADEDMODULES"
        )
        lines = [line.strip() for line in as_user(cluster, script, tool)]
        assert "top/1.0 is deprecated: Use [2.0], $USER" in lines
        assert lines[-2:] == ["footer footer", "base/1.0:top/2.0"]

    cluster.site(*builds, modules={"syntax": "lua"})
    assert "modtclfooter has no effect" in cluster.run("deploy", code=2).stderr


def test_lua_is_refused_under_environment_modules(cluster):
    cluster.program("base")
    cluster.site("base", modules={"syntax": "lua"})
    script = f". {module_init('environment-modules')}; stackgen deploy --prefix {cluster.prefix}"
    done = cluster.node.run("alice", "bash", "-c", script, cwd=cluster.project.root, code=2)
    assert "ignores Lua files" in done.stderr


def test_a_sites_own_naming_scheme(cluster):
    scheme = cluster.project.write("site/by_class.py", SCHEME)
    files = configure(
        cluster,
        f"prefix = {cluster.prefix.parent}/old",
        f"robot-paths = {cluster.folder}/site-easybuild",
        f"include-module-naming-schemes = {shutil.copy(scheme, cluster.folder)}",
        "module-naming-scheme = ByClass",
    )
    as_admin(cluster, f"eb {files.write('theirs-2.0.eb', THEIRS)}")
    cluster.program("base")
    cluster.program("top", needs="base", more="module: {class: tools}")
    recipe = cluster.project.root / "recipes/top/recipe.yaml"
    recipe.write_text(recipe.read_text().replace("dependencies:\n", "dependencies:\n- theirs\n"))
    provided = {"theirs": {"version": "2.0", "easybuild": "theirs/2.0"}}
    cluster.site("top", provided=provided, modules={"layout": "site/by_class.py"})
    cluster.run("deploy")
    script = "module load tools-top; top; echo $LOADEDMODULES"
    assert as_user(cluster, script) == [
        "top 1 on base 1",
        "base-theirs/v2.0:lib-base/v1.0:tools-top/v1.0",
    ]

    cluster.program("base", more="module: {class: math}")
    assert set(cluster.results("deploy", field="reused").values()) == {True}
    assert as_user(cluster, script) == [
        "top 1 on base 1",
        "base-theirs/v2.0:math-base/v1.0:tools-top/v1.0",
    ]
    assert set(cluster.results("status", "--check", field="state").values()) == {"up-to-date"}
    assert not list(cluster.prefix.glob("store/*/software/theirs"))
