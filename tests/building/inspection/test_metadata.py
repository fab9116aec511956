"""What pkg-config, CMake and Python say of an installation is true."""

import pytest

PC = r"""
mkdir -p $P/include $P/lib; touch $P/include/small.h $P/lib/libsmall.a
pc() {
    printf '%s\n' "Name: $1" 'Description: A library.' 'Version: 1' "${@:2}" |
        put ${TO:-$P}/lib/pkgconfig/$1.pc
}
"""
EXPORTS = """
touch small.h; echo 'int answer(void) { return 42; }' >small.c
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
set(CMAKE_C_COMPILER_WORKS ON)
project(small C)
add_library(small STATIC small.c)
target_include_directories(small INTERFACE $<INSTALL_INTERFACE:include>)
install(TARGETS small EXPORT Small DESTINATION lib)
install(FILES small.h DESTINATION include)
install(EXPORT Small FILE SmallConfig.cmake DESTINATION lib/cmake/Small)
END
cmake . -DCMAKE_INSTALL_PREFIX=$P >/dev/null; make install >/dev/null
"""
DISTRIBUTION = r"""
dist() {
    printf '%s\n' 'Metadata-Version: 2.1' "Name: $1" "Version: $2" "${@:3}" |
        put ${TO:-$P}/lib/python3/site-packages/$1-$2.dist-info/METADATA
}
"""


def details(findings):
    return [each.rpartition(" [")[0].partition(": ")[2] for each in findings]


def test_untrue_pkg_config_files(made):
    found = made.findings(f"""{PC}
        pc a prefix=/usr/local 'Cflags: -I${{prefix}}/include'
        pc b prefix= 'libdir=${{prefix}}/lib'
        pc c 'Libs: -L/usr/local/lib -lsmall'
        pc d prefix=$P 'Cflags: -I${{prefix}}/'$P/include
        pc e 'Cflags: -I@includedir@'
        pc f 'Requires.private: unlisted'
        TO=$D pc other; pc g 'Requires: other >= 2'
    """)
    assert details(found)[:5] == [
        "its prefix is /usr/local, which is outside the installation",
        "its libdir is /lib, which is outside the installation",
        "it looks for -lsmall in /usr/local/lib, which does not have it",
        f"its headers are not in {made.prefix}/{made.prefix}/include, which does not exist",
        "-I@includedir@ was never filled in",
    ]
    assert "unlisted" in found[5] and "other" in found[6] and len(found) == 7


def test_true_pkg_config_files(made):
    assert not made.findings(f"""{PC}
        pc a prefix=$P 'Cflags: -I${{prefix}}/include -I/usr/include' "Libs: -L $P/lib -lsmall -lm"
        pc b 'prefix=${{pcfiledir}}/../..' 'Libs: -L${{prefix}}/lib -lsmall' 'Requires: a'
        pc c "prefix=\\"$P\\"" 'includedir=${{prefix}}/include' 'Cflags: -I${{includedir}}'
        pc d "prefix=$P # not /usr/local" 'Libs: -L${{prefix}}/lib32'
        TO=$D pc other; pc e 'Requires: other >= 1'
    """)


def test_what_cmake_exports_is_there(made):
    assert not made.findings(EXPORTS)
    assert details(made.findings("rm -r $P/include $P/lib/libsmall.a")) == [
        f"it names {made.prefix}/{name}, which does not exist"
        for name in ("lib/libsmall.a", "include")
    ]


def test_cmake_files_that_were_made_for_another_prefix(made):
    found = made.findings("""
        mkdir $P/include; put $P/lib/cmake/small-config.cmake <<'END'
set(SMALL_INCLUDE_DIRS "/usr/local/include")
set(CUDA_ROOT_DIR "/usr/local")
set(SMALL_CUDA_DIR "/usr/local/cuda")
END
        put $P/lib/cmake/SmallTargets.cmake <<'END'
# Generated CMake target import file.
set(_IMPORT_PREFIX "/usr/local")
END
    """)
    assert details(found) == [
        "its prefix is /usr/local, outside the installation",
        "its SMALL_INCLUDE_DIRS is /usr/local/include, outside the installation",
    ]


def test_pythons_requirements(made):
    made.recipe = "build: python"
    found = made.findings(f"""{DISTRIBUTION}
        TO=$D dist Other_One 2.0rc1; dist part 3
        dist small 1.0 Requires-Dist:\\ {{omitted,'other.one>=3','other-one>=1',part}} \\
            'Requires-Dist: optional; extra == "plots"' 'Requires-Dist: old; python_version < "3"'
        egg=$P/lib/python3/site-packages/small_egg.egg-info
        printf 'Name: egg\\nVersion: 2\\n' | put $egg/PKG-INFO
        printf 'forgotten\\n[plots]\\noptional\\n' >$egg/requires.txt
        dist hidden 1 'Requires-Dist: anything'
        cd $P/lib/python3/site-packages; mkdir _vendor; mv hidden-* _vendor
    """)
    assert details(found) == [
        "it requires omitted, which is not found with only its module loaded",
        "it requires other.one>=3, not 2.0rc1",
        "it requires forgotten, which is not found with only its module loaded",
    ]


@pytest.mark.parametrize(
    ("system", "version", "name", "stated", "is_true"),
    [
        ("python", "1.2", "small", "0.0.0", False),
        ("python", "1.2", "UNKNOWN", "0.0.0", False),
        ("python", "1.2", "small", "0+unknown", False),
        ("python", "1.2", "small", "0.1.dev1+gabcdef0", False),
        ("python", "1.2", "small", "1.1", False),
        ("python", "20240131", "small", "0.0.0", False),
        ("cmake", "1.2", "small", "0.0.0", False),
        ("python", "1.2", "Small", "1.2.0", True),
        ("python", "1.2", "small", "1.2.post0+cuda", True),
        ("python", "20240131", "small", "3.1", True),
        ("python", "0.0.0", "small", "0.0.0", True),
        ("cmake", "21.12", "small", "4.21.12", True),
    ],
)
def test_pythons_version(made, system, version, name, stated, is_true):
    made.recipe = f"build: {system}\nversions: {{{version}: {{}}}}"
    found = made.findings(f"{DISTRIBUTION} dist {name} {stated}")
    fault = f"it says that {name} is {stated}, and the recipe has {version}"
    assert details(found) == ([] if is_true else [fault])


def test_each_component_has_its_own_version(made):
    part = "{version: 2.0, url: 'https://example.org/part.tar.gz', system: python}"
    made.recipe = f"build: python\ncomponents: {{right: {part}, wrong: {part}}}"
    found = made.findings(f"{DISTRIBUTION} dist small 1.0; dist right 2.0; dist wrong 0.0.0")
    assert details(found) == ["it says that wrong is 0.0.0, and the recipe has 2.0"]
