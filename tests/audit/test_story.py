"""From an advisory to mended modules and back, with real builds."""

import json
import shutil

import pytest

from stackgen.audit import affected_modules
from stackgen.deploy import Tree
from tests.audit.bills import valid_cyclonedx, valid_spdx
from tests.audit.records import by_tags, record, write_dump
from tests.helpers.git import Repository
from tests.helpers.tools import LMOD, run_offline

pytestmark = pytest.mark.long

LIBRARY = """\
libsay.a: say.o
\t$(AR) rcs $@ $^
install:
\tinstall -D libsay.a $(PREFIX)/lib/libsay.a
"""
PROGRAM = """\
app: app.c
\t$(CC) -o $@ $^ $(SAY)/lib/libsay.a
install:
\tinstall -D app $(PREFIX)/bin/app
"""
MAIN = "int puts(const char *); const char *say(void); int main(void) { puts(say()); }\n"


def release(repo, version, files):
    return {version: {"tag": f"v{version}", "commit": repo.commit(files, tag=f"v{version}")}}


def test_the_whole_story(project, real_easybuild, tmp_path):
    say, app = (Repository(tmp_path / f"{name}.git") for name in ("say", "app"))
    first, fixed, _ = (
        release(
            say,
            version,
            {"Makefile": LIBRARY, "say.c": f'const char *say(void) {{ return "{word}"; }}\n'},
        )
        for version, word in {"1.0": "flawed", "1.1": "mended", "2.0": "newest"}.items()
    )
    project.recipe("say", source={"git": say.url}, versions=first, languages=["c"], license="MIT")
    project.recipe(
        "app",
        source={"git": app.url},
        versions=release(app, "3.0", {"Makefile": PROGRAM, "app.c": MAIN}),
        languages=["c"],
        dependencies=[{"spec": "say", "type": "build"}],
        build={"system": "make", "options": {"SAY": "{say.prefix}"}},
    )
    project.site("app", provided={"gmake": {"version": "4.3", "prefix": "/usr"}})
    span = ["introduced 0", f"fixed {fixed['1.1']['commit']}"]
    flaw = record("T-1", by_tags("v1.0", repo=say.url, span=span))
    dump = write_dump(tmp_path / "all.zip", flaw, record("T-2", by_tags("v2.0", repo=app.url)))
    prefix = tmp_path / "tree"

    def run(*arguments):
        done = project.run(*arguments, "--prefix", prefix)
        assert done.exit_code == 0, done.output
        return done.stdout

    def audit(*options):
        code, rows = project.results("audit", "--advisories", dump, "--prefix", prefix, *options)
        return code, {row["module"]: (row["status"], *row["dependents"]) for row in rows}

    def users_see():
        script = f'eval "$({LMOD} bash load app)"; app'
        return run_offline(["bash", "-ec", script], {"MODULEPATH": f"{prefix}/modules/easybuild"})

    affected = (1, {"say/1.0": ("affected", "app/3.0"), "app/3.0": ("affected",)})
    clear = (0, {"say/1.1": ("clear", "app/3.0"), "app/3.0": ("clear",)})
    run("deploy", "--tool", "easybuild")
    assert (audit(), users_see()) == (affected, "flawed\n")
    assert audit("say") == (1, {"say/1.0": ("affected", "app/3.0")})
    assert [each.module for each in affected_modules(Tree.at(prefix), [dump])] == [
        "app/3.0",
        "say/1.0",
    ]

    *prepare, promote = json.loads(run("audit", "--advisories", dump, "--fix", "--format=json"))[
        "commands"
    ]
    assert audit() == affected
    for line in prepare:
        run(*line.split()[1:])
    assert (audit(), audit("--channel", "testing")) == (affected, clear)
    run(*promote.split()[1:])
    assert (audit("--strict"), users_see()) == (clear, "mended\n")

    run("rollback")
    assert (audit(), users_see()) == (affected, "flawed\n")

    for folder in ("recipes", "site"):
        shutil.rmtree(project.root / folder)
    assert audit() == affected
    parts = {each["name"]: each for each in valid_cyclonedx(run("sbom"))["components"]}
    assert parts["say"]["licenses"] == [{"expression": "MIT"}]
    edges = valid_spdx(run("sbom", "--format", "spdx"))["relationships"]
    assert "STATIC_LINK" in {each["relationshipType"] for each in edges}
