"""Packages that both tools install without a word, and that are broken for their users."""

import platform
import re

import pytest
import yaml

from stackgen.model.machine import why_not_runnable
from tests.helpers.tools import provided_here

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="this is no x86_64 machine"),
]

SOURCES = {
    "Makefile": "all:\ninstall:\n\tP=$(PREFIX) CC='$(CC)' sh -e install.sh\n",
    "answer.c": "int answer(void) { return 42; }\n",
    "ask.c": '#include <stdio.h>\nint answer(void); int main(void) { printf("%d", answer()); }\n',
    "sum.c": """#include <stdio.h>
        #ifdef PICKS
        __attribute__((target_clones("avx2", "default")))
        #endif
        double half(int count) { return count / 2.0; }
        int main(int count, char **words) { printf("%.1f", half(count)); }
    """,
}
PC = r"prefix=/usr/local\nName: m\nVersion: 1\nDescription: m\nCflags: -I${prefix}/include\n"
WRAPPER = (
    """printf '#!/bin/sh\\nexec cc -I%s/include "$@"\\n' $PWD >mycc; install -Dt $P/bin mycc"""
)
INSTALL_STEPS = {
    "native": "$CC -O2 -march=native sum.c -o native; install -Dt $P/bin native",
    "picks": "$CC -O2 -DPICKS sum.c -o picks; install -Dt $P/bin picks",
    "answer": "$CC -shared -fPIC answer.c -o libanswer.so; install -Dt $P/lib libanswer.so",
    "nameless": "$CC -shared -fPIC answer.c -o libown.so; $CC ask.c $PWD/libown.so -o nameless\n"
    "install -Dt $P/bin nameless; install -Dt $P/lib libown.so",
    "misplaced": f"mkdir -p $P/lib/pkgconfig; printf '{PC}' >$P/lib/pkgconfig/m.pc",
    "wrapper": WRAPPER,
    "excused": WRAPPER,
    "linked": "mkdir bin; ln -s ../ask.c bin/linked; cp ask.c bin; mkdir -p $P; cp -a bin $P",
    "unlisted": "$CC ask.c -L$ANSWER/lib -lanswer -o unlisted; install -Dt $P/bin unlisted",
}
FINDINGS = {
    "native": r"bin/native: it uses avx.*, which x86_64_v2 lacks",
    "nameless": r"bin/nameless: it needs /\S+/libown.so, which is deleted after the build",
    "misplaced": r"lib/pkgconfig/m.pc: its prefix is /usr/local",
    "wrapper": r"bin/mycc:2: exec cc -I/\S+/include names a folder that is gone",
    "linked": r"bin/linked: it points to ../ask.c, which does not exist",
    "unlisted": r"bin/unlisted: it needs libanswer.so, which is not found",
    "needy": r"it requires left-out, which is not found",
    "unversioned": r"it says that unversioned is 0.0.0, and the recipe has 1.0",
}


def package(cluster, name, files, **recipe):
    versions = {"1.0": {"sha256": cluster.source(files, f"{name}-1.0")}}
    cluster.project.recipe(name, yaml.safe_dump({"versions": versions, **recipe}))


def write_packages(cluster):
    allow = {"finding": "build-path", "paths": "bin/mycc", "reason": "It needs no header."}
    more = {
        "excused": {"sanity": {"allow": [allow]}},
        "unlisted": {
            "dependencies": [{"spec": "answer", "type": "build"}],
            "build": {"system": "make", "env": {"ANSWER": "{answer.prefix}"}},
        },
    }
    for name, step in INSTALL_STEPS.items():
        recipe = {"build": "make", "languages": ["c"]} | more.get(name, {})
        package(cluster, name, SOURCES | {"install.sh": step}, **recipe)
    for name, arguments in {
        "needy": "version='1.0', install_requires=['left-out']",
        "unversioned": "use_scm_version=True",
    }.items():
        setup = f"import setuptools as s; s.setup(name='{name}', py_modules=['m'], {arguments})"
        package(cluster, name, {"setup.py": setup, "m.py": ""}, build="python")


@pytest.mark.skipif(bool(why_not_runnable("x86_64_v3")), reason="this processor has no AVX2")
def test_what_is_broken_is_refused_and_what_is_sound_is_published(each_tool, cluster):
    write_packages(cluster)
    here = provided_here("gcc", "clang", "python")
    provided = {"llvm": here["clang"] | {"spack": "llvm+clang"}, "python": here["python"]}
    toolchains = {
        "gnu": {"compiler": f"gcc@{here['gcc']['version']}"},
        "llvm": {"compiler": f"llvm@{here['clang']['version']}"},
    }
    builds = [
        {"spec": name, "toolchains": ["llvm" if name == "unlisted" else "gnu"]}
        for name in (*FINDINGS, "picks", "excused")
    ]
    cluster.site(*builds, provided=provided, toolchains=toolchains, target="x86_64_v2")
    rows = cluster.rows("deploy", code=1)
    errors = {name: row["error"] for name, row in rows.items()}
    assert not {n: errors[n] for n in FINDINGS if not re.search(FINDINGS[n], errors[n])}
    offered = {module.partition("/")[0]: module for module in cluster.offered()}
    assert offered.keys() == {"answer", "excused", "picks"}, errors
    assert cluster.says(offered["picks"]) == ["0.5"]
