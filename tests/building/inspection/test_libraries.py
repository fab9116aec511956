"""Programs and libraries find what they need, by the word of the real loader."""

import pytest

NOT_FOUND = "which is not found with only its module loaded [missing-library]"


def test_each_way_to_lose_a_library(made):
    found = made.findings("""
        library libunlisted.so -Wl,-soname,libunlisted.so
        program $P/bin/unlisted -L. -lunlisted
        program $P/bin/run-path -L. -lunlisted -Wl,-rpath,$W
        library $P/lib/libuser.so -L. -lunlisted
        library $P/lib/python3/site-packages/extension.so -L. -lunlisted
        library $P/lib/libnameless.so; cp $P/lib/libnameless.so .
        program $P/bin/absolute $W/libnameless.so
        program $P/bin/relative ./libnameless.so
        library $P/lib/private/libprivate.so
        program $P/bin/private -L$P/lib/private -lprivate
        program $P/libexec/helper -L$P/lib/private -lprivate
        library $P/lib/libpublic.so -L$P/lib/private -lprivate
        library $P/lib/private/binding.so -L$P/lib/private -lprivate
    """)
    assert found == [
        f"bin/absolute: it needs {made.work}/libnameless.so, which is deleted after the build "
        "[missing-library]",
        f"bin/private: it needs libprivate.so, {NOT_FOUND}",
        f"bin/relative: it needs ./libnameless.so, {NOT_FOUND}",
        f"bin/run-path: it needs libunlisted.so, {NOT_FOUND}",
        f"bin/unlisted: it needs libunlisted.so, {NOT_FOUND}",
        f"lib/libpublic.so: it needs libprivate.so, {NOT_FOUND}",
        f"lib/libuser.so: it needs libunlisted.so, {NOT_FOUND}",
        f"lib/private/binding.so: it needs libprivate.so, {NOT_FOUND}",
        f"lib/python3/site-packages/extension.so: it needs libunlisted.so, {NOT_FOUND}",
        f"libexec/helper: it needs libprivate.so, {NOT_FOUND}",
    ]


def test_the_library_that_is_found_is_not_the_one_that_was_linked(made):
    old, symbol, version = made.findings("""
        echo 'NEW { global: answer; };' >new; echo 'OLD { global: answer; };' >old
        library libversion.so -Wl,--version-script=new; program $P/bin/version -L. -lversion
        library $D/lib/libversion.so -Wl,--version-script=old
        library libsymbol.so; program $P/bin/symbol -L. -lsymbol
        library $D/lib/libsymbol.so -Danswer=other
        library libgarbled.so; program $P/bin/garbled -L. -lgarbled; echo >$D/lib/libgarbled.so
    """)
    assert old.startswith("bin/garbled: it cannot be loaded") and "file too short" in old
    assert symbol == "bin/symbol: no library that it loads defines answer [missing-library]"
    assert version.startswith("bin/version: ") and "version `NEW' not found" in version


def test_programs_that_cannot_start(made):
    found = made.findings("""
        library $P/lib/libsmall.so
        program $P/bin/foreign -L$P/lib -lsmall -Wl,--dynamic-linker=/nowhere/ld.so
        program $P/bin/plain -L$P/lib -lsmall; chmod -x $P/bin/plain
        head -c 100 $P/bin/plain | script $P/bin/cut
    """)
    assert [each.split(": ")[:2] for each in found] == [
        ["bin/cut", "it is damaged"],
        ["bin/foreign", "its dynamic loader /nowhere/ld.so does not exist [cannot-start]"],
        ["bin/plain", "it is not executable [cannot-start]"],
    ]


def test_what_is_sound(made):
    assert not made.findings(r"""
        library $P/lib/libsmall.so -g; cp $P/lib/libsmall.so .
        program $P/bin/stale-run-path -g -L. -lsmall -Wl,-rpath,$W
        library $D/lib/libother.so; program $P/bin/uses-other -L$D/lib -lother
        library $P/lib/own/libown.so
        program "$P/bin/a b:c" -L$P/lib/own -lown '-Wl,-rpath,$ORIGIN/../lib/own'
        echo 'int main(void) { return 0; }' | compile $P/bin/static -static
        mkdir $P/lib/debug; objcopy --only-keep-debug $P/bin/uses-other $P/lib/debug/x.debug

        # Plug-ins, whose host has the symbols and has loaded the libraries.
        echo 'int host(void); int f(void) { return host(); }' | compile $P/lib/libopen.so -shared
        library $P/lib/plugins/own.so -L$P/lib/own -lown
        library $D/lib/R/lib/libR.so; library $P/library/package.so -L$D/lib/R/lib -lR
        library $P/lib/server/libjvm.so; library $P/lib/libjava.so -L$P/lib/server -ljvm
        echo 'const char *path = "server/libjvm.so";' | compile $P/lib/libjli.so -shared

        program $P/bin/wrapped.bin -L$P/lib/own -lown
        printf '#!/bin/sh\nLD_LIBRARY_PATH=%s wrapped.bin\n' $P/lib/own | script $P/bin/wrapped

        library libcuda.so -Wl,-soname,libcuda.so.1; program $P/bin/gpu -L. -lcuda
        library libml.so -Wl,-soname,libnvidia-ml.so.1; library $P/lib/libwatch.so -L. -lml
        library libmusl.so -Wl,-soname,libc.musl-x86_64.so.1; library $P/node/musl.node -L. -lmusl
        library libgone.so; program $P/share/testdata/sample -L. -lgone

        # The two bytes at 18 name the machine: an AMD GPU, an NVIDIA GPU, and SPARC.
        for machine in '\xe0' '\xbe' '\x2b'; do
            program "$P/bin/$machine" -L. -lgone
            printf "$machine" | dd of="$P/bin/$machine" bs=1 seek=18 conv=notrunc status=none
        done
    """)


def test_nothing_of_the_installation_is_run(made, tmp_path):
    assert not made.findings(f"""
        echo '#include <stdio.h>
        __attribute__((constructor)) void f(void) {{ fopen("{tmp_path}/ran", "w"); }}
        int main(void) {{ }}' >ran.c
        compile $P/bin/program <ran.c; compile $P/lib/libran.so -shared -fPIC <ran.c
        cp $P/bin/program $D/ld-other.so; compile $P/bin/other -Wl,-I,$D/ld-other.so <ran.c
        for name in env sed find head; do cp $P/bin/program $P/bin/$name; done
    """)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
def test_a_run_time_path_into_cudas_stubs(made, tags):
    [found] = made.findings(f"""
        library $D/lib64/stubs/libcuda.so -Wl,-soname,libcuda.so.1
        program $P/bin/stubbed -L$D/lib64/stubs -lcuda -Wl,{tags},-rpath,$D/lib64/stubs/
        program $P/bin/sound -L$D/lib64/stubs -lcuda
        library $P/lib/stubs/libmpi.so
        program $P/bin/serial -L$P/lib/stubs -lmpi -Wl,-rpath,$P/lib/stubs
    """)
    assert found.startswith(f"bin/stubbed: its run-time path has {made.dependency}/lib64/stubs,")


def test_stubs_that_the_module_puts_on_the_path(made):
    made.module = f"prepend-path LD_LIBRARY_PATH {made.dependency}/stubs"
    [found] = made.findings("""
        library $D/stubs/libcuda.so -Wl,-soname,libcuda.so.1; ln -s libcuda.so $D/stubs/libcuda.so.1
        program $P/bin/stubbed -L$D/stubs -lcuda
    """)
    assert found.endswith("[stub-library]")


def test_the_admins_own_search_path_does_not_count(made, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(made.dependency))
    assert made.findings("library $D/libother.so; program $P/bin/user -L$D -lother")
