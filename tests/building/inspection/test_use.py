"""Users can start the commands, link the libraries and import the modules."""

import tempfile

import pytest

from tests.building.inspection.test_metadata import DISTRIBUTION, PC, details
from tests.building.inspection.test_texts import places, writing

COMMANDS = rf"""{DISTRIBUTION}
S=$P/lib/python3/site-packages; dist small 1.0
echo '[console_scripts]' >$S/small-1.0.dist-info/entry_points.txt
entry() {{
    echo "$1 = $2:run $3" >>$S/small-1.0.dist-info/entry_points.txt
    printf '#!/usr/bin/python3\nfrom %s import run\n' $2 | script $P/bin/$1
}}
module() {{ printf '%s\n' "${{@:2}}" | put $S/$1; }}
"""


def test_a_soname_that_is_not_installed(made):
    libraries = """
        named() { library $P/$1 -Wl,-soname,$2; }
        named lib/libcopied.so libcopied.so.1; named lib64/libfull.so.1.2 libfull.so.1
        named lib/libsound.so.1.2 libsound.so.1; ln -s libsound.so.1.2 $P/lib/libsound.so.1
        named lib/plugins/libplug.so libplug.so.0; named lib/librenamed.so libjni.so
        named lib/libcuda.so libcuda.so.1
        named lib/libstub.so libstub.so.1; library $D/lib/libstub.so.1
        named lib/libopened.so libopened.so.0
        echo 'const char *name = "libopened.so";' | compile $P/lib/libhost.so -shared
    """
    assert not made.findings(libraries)
    found = made.findings("echo | put $P/include/small.h")
    assert places(found) == ["lib/libcopied.so", "lib64/libfull.so.1.2"]
    assert "its soname libcopied.so.1, which is not installed [missing-library]" in found[0]


def test_libraries_that_only_point_to_the_build(made):
    found = made.findings(f"""{PC}
        echo 'int f;' | compile f.o -c; cp f.o $P/lib/kept.o
        ar rcT $P/lib/libabsolute.a $W/f.o; ar rcT librelative.a f.o; cp librelative.a $P/lib
        echo "INPUT($W/libf.so.1)" >$P/lib/libscript.so
        pc target 'Libs: -lsmall -lThreads::Threads'; pc sound 'Libs: -l:libsmall.a -lgfortran'
        printf '/* Made in\n%s */ INPUT(libsmall.a)' $W >$P/lib/libsound.so
        cd $P/lib; ar rcT libwhole.a kept.o
    """)
    names = ["libabsolute.a", "librelative.a", "libscript.so:1", "pkgconfig/target.pc"]
    assert places(found) == [f"lib/{name}" for name in names]


def test_a_library_in_a_temporary_folder(made):
    other = "/dev/shm" if made.prefix.is_relative_to("/var/tmp") else "/var/tmp"
    with tempfile.TemporaryDirectory(dir=other) as stage:
        found = made.findings(f"""
            library {stage}/libstaged.so; mkdir $P/lib; ln -s {stage}/libstaged.so $P/lib/liblink.so
            program $P/bin/staged -L{stage} -lstaged -Wl,-rpath,{stage}
            ln -s {stage} $P/lib/scratch
        """)
    assert places(found) == ["lib/liblink.so", "bin/staged"]


@pytest.mark.parametrize("inner", ["usr/local", "usr", "$P"])
def test_a_prefix_that_was_taken_for_destdir(made, inner):
    [found] = made.findings(f"echo true | script $P/{inner}/bin/small; echo >$P/LICENSE")
    folder = inner.replace("$P", str(made.prefix)).lstrip("/")
    assert found.startswith(f"{folder}: ") and found.endswith("[layout]")
    made.module = f"prepend-path PATH {made.prefix}/{folder}/bin"
    assert not made.findings()


@pytest.mark.parametrize(
    "names", ["bin/small usr/bin/extra", "usr/include/a.h usr/lib/crt1.o", "usr/share/data"]
)
def test_sound_uses_of_usr(made, names):
    assert not made.findings(f"for name in {names}; do echo | put $P/$name; done")


def test_commands_that_fail_at_once(made):
    found = made.findings(r"""
        mkdir $P/bin; cd $P/bin
        printf '#!/bin/sh\necho hi\n' >plain; printf '#!/usr/bin/perl\n' >plain-perl
        printf '#!/bin/sh\nexport A=1\nexec true\n' >plain-wrapper
        printf '\xef\xbb\xbf#!/usr/bin/python3\n' | script bom
        printf '\n#!/usr/bin/env perl\n' | script blank
        printf '#!/usr/bin/python3\nprint "old"\n' | script old
        printf '#!/bin/sh\nexport A=1\nexec %s "$@"\n' $P/libexec/gone | script wrapper
        script empty </dev/null
    """)
    names = ["blank", "bom", "empty", "old:2", "plain", "plain-perl", "plain-wrapper", "wrapper"]
    assert places(found) == [f"bin/{name}" for name in names]


def test_texts_in_bin_that_are_sound(made):
    assert not made.findings(r'''
        mkdir $P/bin; cd $P/bin
        printf '#!/bin/bash\nexport A=1\n' >activate; printf '#!/bin/sh\nf() { :; }\n' >functions
        printf '#!/usr/bin/perl\n' | tee tool.orig module.pl >inner; echo 'Read me.' >README
        printf '#!/bin/sh\nperl "$(dirname "$0")/inner"\n' | script outer
        printf '\n#!/bin/bash\necho hi\n' | script late; script __init__.py </dev/null
        printf '\n#!/usr/bin/perl\neval "exec perl -S $0"\nif 0;\n' | script restarts
        printf '#!/usr/bin/python3\nHELP = """\nprint the help\n"""\n' | script new
        printf '#!/bin/sh\nif [ -x %s ]; then\nexec %s\nfi\n' $P/extra $P/extra | script optional
        printf '#!/bin/sh\nexec /opt/node/tool\n' | script of-the-node
    ''')


def test_comments_in_each_language(made):
    sound = {
        "etc/small.ini": "; made in $W",
        "bin/docstring": '#!/usr/bin/python3\n"""Made from\n$W/small.in"""',
        "bin/pod": "#!/usr/bin/perl\n\n=pod\n\n$W\n\n=cut\n__END__\n$W",
        "bin/trailing": "#!/bin/sh\necho hi # from $W",
    }
    assert not made.findings(writing(sound))
    used = {
        "bin/quoted": "#!/bin/sh\n\ncat 'a # b' $W/data",
        "bin/string": '#!/usr/bin/python3\nDATA = """\n$W/data\n"""',
    }
    assert places(made.findings(writing(used))) == ["bin/quoted:3", "bin/string:3"]


def test_a_package_file_that_includes_what_is_not_installed(made):
    found = made.findings(r"""
        config() { printf '%s\n' "${@:2}" | put $P/lib/cmake/$1/$1Config.cmake; }
        gone='include("${CMAKE_CURRENT_LIST_DIR}/Targets.cmake")'
        config A 'if(WIN32)' 'endif()' "$gone"; config B 'if(NOT TARGET B::b)' "$gone" 'endif()'
        config Whole "$gone"; touch $P/lib/cmake/Whole/Targets.cmake
        config Static 'if(STATIC)' 'message("endif()")' "$gone" 'endif()' "# $gone"
        config Optional "${gone%)} OPTIONAL)" 'macro(later)' "$gone" 'endmacro()'
        config Early 'if(NOT OLD)' 'return()' 'endif()' "$gone"
        config Else 'if(NOT TARGET a)' 'else()' "$gone" 'endif()'
    """)
    assert places(found) == ["lib/cmake/A/AConfig.cmake", "lib/cmake/B/BConfig.cmake"]


def test_python_commands_whose_modules_are_not_installed(made):
    found = made.findings(f"""{COMMANDS}
        module small/__init__.py; entry a small.cli.main; entry b forgotten
        module small/tool.py 'import os' 'from . import helper' ; entry c small.tool
        module small/helper.py 'from .core.io import read'
    """)
    assert details(found) == [
        f"it imports {name}, which is not installed"
        for name in ("small.cli", "forgotten", "small.core")
    ]


def test_python_commands_that_may_well_start(made):
    assert not made.findings(f"""{COMMANDS}
        module small/__init__.py 'VALUE = 1'; entry extra small.plots [plots]
        module small/plain.py 'from . import VALUE' 'def f(): import small.gone'
        entry plain small.plain
        module small/tries.py 'try: import small.gone' 'except ImportError: pass'
        entry tries small.tries
        module small/_core.abi3.so; module small/fast.py 'from . import _core' 'import small.made'
        entry compiled small._core; entry fast small.fast
        module moved/__init__.py 'import sys' 'sys.modules["moved.cli"] = sys'; entry old moved.cli
        module space/own.py; echo | put $D/lib/python3/site-packages/space/other.py
        entry own space.own; entry other space.other; entry standard json.tool
        entry removed small.gone; rm $P/bin/removed
    """)
    assert not made.findings(f"{COMMANDS} module hook.pth; entry hooked space.supplied")


@pytest.mark.parametrize(
    ("requires", "module", "is_sound"),
    [("", "", False), ("", "other.py,,", True), ("'Requires-Dist: argparse'", "", True)],
)
def test_a_distribution_with_nothing_but_metadata(made, requires, module, is_sound):
    made.recipe = "build: python"
    found = made.findings(f"""{DISTRIBUTION}
        dist small 1.0 {requires}; cd $P/lib/python3/site-packages
        printf '%s\\n' small-1.0.dist-info/METADATA,, {module} >small-1.0.dist-info/RECORD
    """)
    assert details(found) == ([] if is_sound else ["nothing but its metadata is installed"])
