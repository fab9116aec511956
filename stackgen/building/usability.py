"""Installations that the tool accepts, and that users could not use."""

import time
from pathlib import Path

from stackgen.building.diagnosis import BuildError
from stackgen.building.inspection.cmake import check_cmake
from stackgen.building.inspection.commands import check_commands
from stackgen.building.inspection.findings import InspectionFinding, allowance_for, refusal
from stackgen.building.inspection.layout import check_layout
from stackgen.building.inspection.libraries import check_libraries
from stackgen.building.inspection.linking import check_linking
from stackgen.building.inspection.links import check_links
from stackgen.building.inspection.pkgconfig import check_pkg_config
from stackgen.building.inspection.processor import check_processor
from stackgen.building.inspection.python import check_python
from stackgen.building.inspection.scripts import check_scripts
from stackgen.building.inspection.session import InspectionSession, emptied
from stackgen.building.inspection.subject import InspectionSubject
from stackgen.building.inspection.texts import check_texts
from stackgen.model.build import Build
from stackgen.model.site import Site
from stackgen.runtimes import Runtime
from stackgen.store import Installation, Store
from stackgen.store.inventory import has_files

_CHECKS = (
    check_layout,
    check_libraries,
    check_linking,
    check_links,
    check_scripts,
    check_commands,
    check_texts,
    check_pkg_config,
    check_cmake,
    check_python,
    check_processor,
)


def check_installed(
    build: Build,
    installation: Installation,
    site: Site,
    runtime: Runtime,
    store: Store,
    work: Path,
    log: Path,
    needs_files: bool,
) -> None:
    """Raise `BuildError` for what is wrong in an installation that was built in `work`."""
    started = time.monotonic()
    try:
        if needs_files and not has_files(store.outside(installation.prefix)):
            hint = "check that its install step honours the prefix"
            raise BuildError("the installation has no files", hint=hint)
        findings = inspect(build, installation, site, runtime, store, work)
    except BuildError as error:
        raise BuildError(error.summary, error.excerpt, error.hint, log) from None
    except OSError as error:
        hint = "make the file readable in a step after the install"
        raise BuildError("the installation cannot be inspected", str(error), hint, log) from None
    refused = []
    allowed = (*build.recipe.sanity.allow, *(build.request.allow if build.request else ()))
    with log.open("a", encoding="utf-8") as file:
        for finding in findings:
            if allowance := allowance_for(finding, allowed):
                print(f"inspection: {finding} is allowed: {allowance.reason}", file=file)
            else:
                print(f"inspection: {finding}", file=file)
                refused.append(finding)
        print(f"inspection: done in {time.monotonic() - started:.2f} s", file=file)
    if refused:
        raise refusal(refused, log)


def inspect(
    build: Build, installation: Installation, site: Site, runtime: Runtime, store: Store, work: Path
) -> list[InspectionFinding]:
    """All the findings in an installation, with those that its recipe allows."""
    prefix = installation.prefix
    # What a collection entry only needs is judged through that entry.
    checks = (check_processor,) if build.collected and not build.request else _CHECKS
    with emptied(work) as scratch:
        session = InspectionSession(installation, runtime, store, scratch, site.pass_env)
        subject = InspectionSubject(
            build, store.outside(prefix), prefix, store.inside(work), session
        )
        return sorted({finding for check in checks for finding in check(subject)})
