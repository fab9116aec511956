"""Links lead somewhere, scripts start, and no text that is acted on names a folder that is gone."""

import sys

import pytest


def places(findings):
    return [each.partition(": ")[0] for each in findings]


def test_links(made):
    found = made.findings("""
        mkdir $P/bin $P/lib; cd $P/bin; touch $W/built $D/tool real
        ln -s ../build/tool outside; ln -s $W/built into-work; ln -s $W work; ln -s loop loop
        ln -s outside chained; ln -s $(realpath --relative-to=. $W/built) relative
        ln -s real own; ln -s $P/bin/real absolute; ln -s $D/tool other; ln -s /bin/sh system
        ln -s lib $P/lib64; ln -s /run/small/socket $P/lib/socket
        ln -s /usr/lib64/libcuda.so.1 $P/lib/libcuda.so
    """)
    names = ["chained", "into-work", "loop", "outside", "relative", "work"]
    assert places(found) == [f"bin/{name}" for name in names]
    assert "bin/outside: it points to ../build/tool, which does not exist [broken-link]" in found


def test_scripts_that_cannot_start(made):
    found = made.findings(rf"""
        echo '#!/nowhere/perl -w' | script $P/bin/absent
        echo '#!/usr/bin/env unheard-of' | script $P/bin/unlisted
        echo '#!/usr/bin/env -S A=1 unheard-of -u' | script $P/bin/split
        echo '#!/usr/bin/env sh -e' | script $P/bin/unsplit
        printf '#!/bin/sh\r\n' | script $P/bin/dos
        printf "#!/bin/sh\n'''exec' /nowhere/python\n" | script $P/bin/pip
        echo '#!/{"x" * 300}' | script $P/libexec/long
        echo '#!/nowhere/perl' | script $P/libexec/linked; ln -s ../libexec/linked $P/bin

        echo '#!/bin/sh' | script $D/bin/language
        echo '#!/usr/bin/env language' | script $P/bin/listed
        echo '#! /bin/sh -e' | script $P/bin/plain
        echo '#!/nowhere/csh' | script $P/bin/setup.csh
        echo '#!/usr/bin/python1' | script $P/lib/module.py
    """)
    assert places(found) == [
        *(f"bin/{name}" for name in ("absent", "dos", "pip", "split", "unlisted", "unsplit")),
        *("libexec/linked", "libexec/long"),
    ]
    assert r"its #! line names /bin/sh\r," in found[1]


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="stackgen has no environment of its own")
def test_stackgens_own_python_is_not_the_users(made):
    found = made.findings(f"""
        echo '#!{sys.prefix}/bin/python' | script $P/libexec/tool
        ln -s {sys.prefix}/bin/python $P/libexec/python
    """)
    assert [each.rpartition(", ")[2] for each in found] == [
        "which users will not have [broken-link]",
        "which users will not have [cannot-start]",
    ]


ACTED_ON = {
    "bin/smallcc": '#!/bin/sh\nexec cc -I$W/include "\\$@"',
    "bin/variable": '#!/bin/sh\nsrcdir=$W\nexec cc -I\\${srcdir}/include "\\$@"',
    "bin/exported": "#!/bin/sh\nexport SMALL_DATA=$W/data",
    "bin/for-a-command": "#!/bin/sh\nSMALL_DATA=$W/data small",
    "bin/small-config": "#!/bin/sh\necho -L$W/lib -lsmall",
    "bin/perl": "#!/bin/sh\nuse lib '$W/lib';",
    "etc/setup.sh": "\nSMALL_DATA=$W/data",
    "etc/small.conf": "\ndata = $W/data",
    "include/small.h": '\n#include "$W/private.h"',
    "lib/small.mk": "\nSMALL_CC = $W/tmp/rpath_wrappers/gcc",
    "lib/libsmall.la": "\ndependency_libs=' $W/libpart.la'",
    "lib/python3/site-packages/small.pth": "\n$W/src",
    "lib/python3/site-packages/small.py": "\nsys.path.insert(0, '$W')",
    "lib/cmake/SmallConfig.cmake": '\nset(Small_CXX_COMPILER "$W/tmp/g++")',
    "lib/cmake/OtherConfig.cmake": '\nset(Other_CXX_COMPILER "/tmp/eb-gone/g++")',
    "lib/pkgconfig/small.pc": "\nCflags: -I$P -I/var/tmp/gone/include",
    "share/openmpi/mpicc-wrapper-data.txt": "\npreprocessor_flags=-I$W/include",
}
RECORDS = {
    "bin/bug-report": "#!/bin/sh\n# Made in $W\nCFLAGS='-O2 -I$W'\nmktemp /tmp/report.XXXXXX",
    "bin/curl-config": "#!/bin/sh\necho \" '--prefix=$P' 'CC=$W/tmp/gcc'\"",
    "bin/how": "#!/bin/sh\necho $W/configure --with-x=$W\necho -ffile-prefix-map=$W=.",
    "bin/neighbour": "#!/bin/sh\ncat $W-data/file",
    "include/config.h": '#define SMALL_BUILD "$W"\n#line 3 "$W/parser.y"',
    "lib/tclConfig.sh": "TCL_SRC_DIR='$W'\nTCL_BUILD_LIB_SPEC='-L$W -ltcl'",
    "lib/libsmall.settings": "C compiler: $W/tmp/gcc",
    "lib/libsmall.la": "dependency_libs=' -L$W/lib /usr/lib/libm.la'",
    "lib/python3/_sysconfigdata.py": "build_time_vars = {'CPPFLAGS': '-I$W'}",
    "lib/cmake/SmallConfig.cmake": 'set(Small_SOURCE_DIR "$W")\n#[[\n$W\n]]',
    "lib/pkgconfig/krb5.pc": "defccname=FILE:/tmp/krb5cc_%{uid}",
    "share/doc/run.sh": "#!/bin/sh\ncd $W",
}


def writing(files):
    return "".join(
        f"{'script' if text.startswith('#!') else 'put'} $P/{name} <<END\n{text}\nEND\n"
        for name, text in files.items()
    )


def test_texts_that_are_acted_on(made):
    found = made.findings(writing(ACTED_ON))
    assert places(found) == [f"{name}:2" for name in sorted(ACTED_ON)]
    gone = f"{made.work}/include names a folder that is gone after the build"
    assert f"bin/smallcc:2: exec cc -I{gone} [build-path]" in found


def test_records_of_the_build(made):
    assert not made.findings(writing(RECORDS))


def test_a_module_that_names_the_builds_folder(made):
    made.module = f"setenv SMALL_DATA {made.work}/data"
    assert places(made.findings()) == ["module"]
