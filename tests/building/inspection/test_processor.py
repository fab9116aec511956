"""Code for a newer processor than the target is refused, unless it is picked at run time."""

import platform

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="this is no x86_64 machine")

SOURCES = r"""
cat >kernel.c <<'END'
void NAME(float *restrict a, float *restrict b, int n) { while (n--) a[n] += a[n] * b[n]; }
END
cat >plain.c <<'END'
#include <stdio.h>
int main(int count, char **words) {
#ifdef ASKS
    if (__builtin_cpu_supports("avx2")) puts("a new processor");
#endif
    printf("%f %f\n", count * 1.5 + 2, count / 7.0);
}
END
cat >picks.c <<'END'
void fast(float *, float *, int), slow(float *, float *, int);
int main(int count, char **words) {
    float a[64] = {0}, b[64] = {0};
    (__builtin_cpu_supports("avx2") ? fast : slow)(a, b, count);
}
END
mkdir -p $P/bin $P/lib
kernel() { gcc -O3 -fPIC -DNAME=$1 kernel.c -o "${@:2}"; }
"""


@pytest.fixture
def refused(made):
    def run(script, target="x86_64_v2"):
        made.site = f"target: {target}" if target else ""
        found = made.findings(SOURCES + script)
        assert all(each.endswith(f"which {target} lacks [instructions]") for each in found)
        return [each.partition(":")[0] for each in found]

    return run


def test_each_kind_of_file_that_is_for_a_newer_processor(refused):
    assert refused("""
        gcc -O2 -march=haswell plain.c -o $P/bin/plain
        gcc -O2 -march=haswell plain.c -s -o $P/bin/stripped
        gcc -O2 -march=haswell plain.c -DASKS -o $P/bin/asks-in-vain
        echo 'double half(int n) { return n / 2.0; } void f(void) { half(1); }
            int main(void) { f(); return __builtin_cpu_supports("avx"); }' |
            compile $P/bin/calls -march=haswell
        (echo '__attribute__((target_clones("avx512f", "default")))'; cat kernel.c) |
            compile $P/lib/libclones.so -O3 -shared -fPIC -march=haswell
        gcc -O2 -march=haswell plain.c -static -o $P/bin/static
        kernel add $P/lib/libsmall.so -shared -march=haswell
        kernel add add.o -c -march=haswell; ar rc $P/lib/libsmall.a add.o
        echo 'long f(long a, long b) { return a << b; }' |
            compile $P/lib/libshifts.so -O2 -shared -mbmi2

        echo 'int asks(void) { return __builtin_cpu_supports("avx2"); }' >many.c
        for n in $(seq 30); do echo "double f$n(double x) { return x * $n.5; }"; done >>many.c
        gcc -O2 -march=haswell -shared -fPIC -s many.c -o $P/lib/libmany.so
    """) == [
        *("bin/asks-in-vain", "bin/calls", "bin/plain", "bin/static", "bin/stripped"),
        "lib/libclones.so",
        *("lib/libmany.so", "lib/libshifts.so", "lib/libsmall.a", "lib/libsmall.so"),
    ]


@pytest.mark.parametrize(
    ("target", "flags", "is_sound"),
    [
        ("x86_64_v3", "-march=haswell", True),
        ("zen2", "-march=znver2", True),
        ("x86_64_v3", "-march=skylake-avx512 -mprefer-vector-width=512", False),
        ("x86_64_v4", "-march=skylake-avx512 -mprefer-vector-width=512", True),
        ("haswell", "-march=bdver1", False),
        (None, "-march=skylake-avx512", True),
    ],
)
def test_the_target_decides(refused, target, flags, is_sound):
    assert is_sound != bool(refused(f"kernel add $P/lib/libsmall.so -shared {flags}", target))


def test_kernels_that_are_picked_at_run_time(refused):
    assert not refused(r"""
        kernel fast fast.o -c -march=haswell; kernel slow slow.o -c
        gcc -O2 picks.c fast.o slow.o -o $P/bin/picks
        gcc -O2 picks.c fast.o slow.o -s -o $P/bin/stripped
        gcc -O2 -c picks.c; ar rc $P/lib/libpicks.a fast.o slow.o picks.o
        (echo '__attribute__((target_clones("avx2", "default")))'; cat kernel.c) |
            compile $P/lib/libclones.so -O3 -shared -fPIC -s
        echo 'int main(void) { if (__builtin_cpu_supports("avx")) __asm__("vzeroupper"); }' |
            compile $P/bin/guarded -O2

        # The caller chooses by a name.
        kernel add_avx2 $P/lib/libnamed.so -shared -march=haswell
        mkdir -p $P/lib/glibc-hwcaps/x86-64-v3
        kernel add $P/lib/glibc-hwcaps/x86-64-v3/libsmall.so -shared -march=haswell
        gcc -O2 -march=haswell plain.c -o $P/bin/align.avx2

        # Another file chooses.
        kernel add $P/lib/quick.so -shared -march=haswell
        echo 'char *pick(void) { return __builtin_cpu_supports("avx2") ? "quick.so" : 0; }' |
            compile $P/lib/libchooser.so -shared -fPIC
        gcc -O2 -march=haswell plain.c -o $P/bin/quicker
        printf '#!/bin/sh\ngrep -q avx2 /proc/cpuinfo && %s\n' $P/bin/quicker | script $P/bin/run
        echo 'int av_get_cpu_flags(void); int f(void) { return av_get_cpu_flags(); }' |
            compile $P/lib/libcodec.so -shared -fPIC fast.o
    """)


def test_a_name_with_sse_does_not_cover_avx(refused):
    script = """
        gcc -O2 -march=haswell plain.c -o $P/bin/align.sse2
        echo 'int f(long x) { return __builtin_popcountl(x); }' |
            compile $P/lib/libalign_sse42.so -O2 -shared -march=nehalem
    """
    assert refused(script, "x86_64") == ["bin/align.sse2"]


def test_a_command_in_a_folder_of_tests(refused):
    assert refused("""
        mkdir $P/test; gcc -O2 -march=haswell plain.c -o $P/test/real; cp $P/test/{real,sample}
        ln -s ../test/real $P/bin
    """) == ["test/real"]


def test_a_large_library_that_asks_the_processor(refused):
    assert refused(r"""
        large() {
            printf '.text\ncpuid\n.rept 40000\n%s\n.nops 12\nret\n.endr\n' "${@:2}" |
                gcc -shared -nostdlib -Wl,-z,noexecstack -xassembler - -o $P/lib/$1
        }
        large liball.so 'vaddps %ymm0, %ymm1, %ymm2'
        large libboth.so 'vaddps %ymm0, %ymm1, %ymm2' 'addps %xmm0, %xmm1'
    """) == ["lib/liball.so"]


def test_what_only_looks_like_newer_code(refused):
    assert not refused(
        r"""
        echo 'int f(long x) { return __builtin_ctzl(x); }' | compile $P/lib/libctz.so -O2 -shared
        { echo .text; seq 900 | while read n; do echo ".long $((n * 2654435761 % 2**32))"; done
          echo '.byte 0xc5, 0xf8, 0x77, 0x06'; } | gcc -shared -nostdlib -xassembler - \
            -Wl,-z,noexecstack -o $P/lib/libtable.so
        gcc -O2 plain.c -static -o $P/bin/static
        """,
        "x86_64",
    )


def test_garbled_sections_do_not_stop_a_program_or_hide_its_code(refused, made):
    from elftools.elf.elffile import ELFFile

    made.run(SOURCES + "gcc plain.c -o $P/bin/old; gcc -march=haswell plain.c -o $P/bin/new")
    for program in (made.prefix / "bin").iterdir():
        with program.open("r+b") as file:
            elf = ELFFile(file)
            file.seek(elf["e_shoff"] + elf["e_shentsize"] * elf.get_section_index(".dynstr"))
            file.write(b"\x7f" * 8)
    assert refused("") == ["bin/new"]
