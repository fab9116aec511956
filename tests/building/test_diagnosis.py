from pathlib import Path

from stackgen.building.diagnosis import BuildError


def diagnose(*lines):
    return BuildError.from_output("failed", "\n".join(lines), Path("log"))


def test_the_compilers_error_wins_over_summaries_and_optional_packages():
    error = diagnose(
        "-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)",
        "a.c:3:1: error: unknown type name 'nit'",
        "    3 | nit a;",
        "make[2]: *** [a.o] Error 1",
        "==> Error: ProcessError: Command exited with status 2",
    )
    assert error.excerpt == "a.c:3:1: error: unknown type name 'nit'\n    3 | nit a;"
    assert error.hint == ""


def test_a_required_package_gets_a_hint():
    error = diagnose(
        "CMake Error at a:1 (message):", "  Could NOT find ZLIB (missing: ZLIB_LIBRARY)"
    )
    assert error.hint.startswith("CMake lacks a package")


def test_the_error_at_the_end_of_a_long_trial_is_shown():
    cause = "    cmath:47:15: fatal error: 'math.h' file not found"
    error = diagnose("CMake Error at a:1 (message):", *["    In file included"] * 30, cause, "--")
    assert error.excerpt.endswith(f"\n...\n{cause}")


def test_with_no_known_error_the_end_is_shown():
    assert diagnose(*map(str, range(1000))).excerpt.splitlines() == list(map(str, range(986, 1000)))


def test_the_last_line_of_pips_traceback_is_shown():
    frames = ['  File "pip/a.py", line 1, in main', "    run()"] * 20
    cause = "pip._vendor.hooks.BackendUnavailable: Cannot import 'flit_core.buildapi'"
    error = diagnose("ERROR: Exception:", "Traceback (most recent call last):", *frames, cause, "x")
    assert error.excerpt.endswith(cause)
