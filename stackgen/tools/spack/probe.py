"""Has the user's Spack audit and solve a rendered environment."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from stackgen.errors import StackgenError
from stackgen.model import Site, Stack
from stackgen.runtimes.findings import ToolAvailability
from stackgen.support.files import write_tree
from stackgen.tools.interface import ProbedBuild, ProbePaths, ProbeReport
from stackgen.tools.probing import ToolError, run_script, run_tool
from stackgen.tools.spack.absent_variants import REMEDY, explanation, with_absent_variants
from stackgen.tools.spack.host import find_spack
from stackgen.tools.spack.render.compilers import installed_first
from stackgen.tools.spack.render.environment import spack_spec
from stackgen.tools.spack.render.files import render_spack


def examine(site: Site) -> ToolAvailability:
    try:
        spack = find_spack()
    except StackgenError as error:
        remedy = "clone https://github.com/spack/spack, and set SPACK_ROOT to the clone"
        return ToolAvailability("spack", "missing", str(error), remedy)
    detail = f"{spack.version} at {spack.root}"
    if spack.is_legacy != site.spack.is_legacy:
        remedy = f"the site is for Spack {site.spack.version}: change spack.version, or SPACK_ROOT"
        return ToolAvailability("spack", "broken", detail, remedy)
    return ToolAvailability("spack", "ok", detail)


def probe(stack: Stack, scratch: Path) -> ProbeReport:
    found, recipes = ProbeReport(), [package.recipe for package in stack.packages.values()]
    if not (names := [each.name_in("spack") for each in recipes if "spack" not in each.skipped]):
        return found
    spack, site = find_spack(), stack.site
    if spack.is_legacy != site.spack.is_legacy:
        message = f"the site is for Spack {site.spack.version}, but {spack.version} checked it"
        found.warnings.append(message)
        settings = site.spack.model_copy(update={"version": spack.version})
        stack = replace(stack, site=site.model_copy(update={"spack": settings}))
    below = installed_first(stack.for_tool("spack"))
    below = {build: own for build, own in below.items() if not build.collected}
    specs = {build: spack_spec(build, stack) for build, own in below.items() if not own}
    if len(specs) < len(below):
        found.warnings.append(
            f"Spack has not solved {len(below) - len(specs)} builds, "
            "since it can do that only once what they stand on is installed"
        )
        stack = replace(stack, builds=tuple(specs))
    files = render_spack(stack).files
    write_tree(scratch, files)
    # Spack makes its install tree to solve, and the user may not be allowed to write its own.
    tree = f"config:install_tree:root:{scratch}/store"
    command: list[str | Path] = [spack.program, "-c", tree, "-e", scratch]
    try:
        run_tool([*command, "audit", "packages", *names])
    except ToolError as error:
        found.faults.append((None, f"spack audit:\n    {error}"))
    if spack.is_legacy and (absent := _absent_compilers(stack)):
        found.faults += [(None, f"Spack 0.23 runs a compiler to solve, and {a}") for a in absent]
        return found
    if not specs:
        return found
    script = [*command, "python", Path(__file__).with_name("probe_script.py")]
    request: dict[str, object] = {
        "specs": list(specs.values()),
        "lock": str(scratch / "spack.lock"),
    }
    try:
        run_tool([*command, "concretize"])
        replies = run_script(script, request)
    except ToolError as error:
        with suppress(ToolError):
            write_tree(scratch, with_absent_variants(files, stack))
            run_tool([*command, "concretize"])
            replies = run_script(script, request | {"absent_variants": True})
            for build, spec in specs.items():
                if asked := replies[spec]:
                    found.faults.append((build, f"{explanation(asked)}; {REMEDY}"))
        if not any(build for build, _ in found.faults):
            found.faults.append((None, f"spack concretize:\n    {error}"))
        return found
    for build, spec in specs.items():
        # Spack passes over a repository that it cannot read, and takes its own package.
        if (namespace := replies[spec]["namespace"]) != site.spack.namespace:
            found.faults.append((build, f"Spack takes this package from {namespace}"))
        found.answers[build] = _answer(replies[spec])
    return found


def _absent_compilers(stack: Stack) -> list[str]:
    compiled = (build for build in stack.for_tool("spack") if build.recipe.compiled_languages)
    paths = {stack.site.compiler_programs(build.compiler).get("c", "") for build in compiled}
    absent = (path for path in paths if path.startswith("/") and not Path(path).exists())
    return [f"{path} is not on this machine" for path in sorted(absent)]


def _answer(reply: dict[str, Any]) -> ProbedBuild:
    own = ProbePaths(reply["prefix"], reply["source"], reply["prefixes"])

    def options(places: ProbePaths) -> list[str]:
        moved = (word.replace(own.prefix, places.prefix) for word in reply["options"])
        return [word.replace(own.source, places.source) for word in moved]

    return ProbedBuild(str(reply["url"]), reply["sha256"], own, options)
