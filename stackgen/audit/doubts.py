"""Why "no record applies" does not prove that something is clear."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from stackgen.audit.identity import BIOCONDUCTOR, CRAN, GIT, AuditSubject, identify
from stackgen.audit.inventory import InventoryItem
from stackgen.audit.records import OsvRecords
from stackgen.audit.releases import release_of
from stackgen.model.advisories import Waiver
from stackgen.model.ingredients import fetched_by

MOST_DAYS = 30
"""Past this age, a dump clears nothing."""

_SELDOM_CHANGED = (CRAN, BIOCONDUCTOR)
_KEPT_FILES = {"easybuild": "easybuild/*.eb", "spack": ".spack/repos/**/packages/{}/package.py"}
_HOW_TO_ASK = "give a dump with --advisories, or list it under `audit.public` in the site"


@dataclass(frozen=True)
class UnknownReason:
    """One reason why a row is `unknown`."""

    name: str
    """Of the package, or of the thing in it, that could not be looked up."""
    reason: str
    cause: Literal["identity", "privacy", "records"] = "identity"
    """It could not be identified, it was not asked about, or its records are missing or old."""
    waiver: Waiver | None = None

    def __str__(self) -> str:
        waived = f" (waived: {self.waiver.reason})" if self.waiver else ""
        return f"{self.name} {self.reason}{waived}"


def doubts_about(subject: AuditSubject, records: OsvRecords) -> Iterator[UnknownReason]:
    name = subject.name
    if not subject.names:
        yield UnknownReason(name, "has no known repository or PyPI name")
        return
    if subject.branch:
        yield UnknownReason(
            name, f"was built from the branch {subject.branch}, which is no release"
        )
    elif not (subject.commit or release_of(subject.version) or release_of(subject.tag)):
        yield UnknownReason(name, "has no version that a record could name")
    if subject in records.withheld:
        reason = "is licensed or not known to be public, so OSV's service was not asked"
        yield UnknownReason(name, f"{reason}: {_HOW_TO_ASK}", "privacy")
        return
    ecosystems = sorted({ecosystem for ecosystem, _ in subject.packages or subject.likely})
    if lacking := [d for each in ecosystems or [GIT] if (d := _lacking(subject, each, records))]:
        yield from lacking
    elif subject.likely:
        if not records.names_any(subject.likely):
            ecosystem, likely = subject.likely[0]
            yield UnknownReason(
                name, f'has no known name on {ecosystem}, and no record names "{likely}"'
            )
    elif not subject.packages and not records.names_any(subject.names, subject.commit):
        repositories = " or ".join(repository for _, repository in subject.names)
        yield UnknownReason(
            name, f"may be known by another name: no record names {repositories} at all"
        )


def _lacking(subject: AuditSubject, ecosystem: str, records: OsvRecords) -> UnknownReason | None:
    if records.is_live:
        return None
    name, coverage = subject.name, records.coverage.get(ecosystem)
    names = (*subject.names, *subject.likely)
    if not coverage or (records.has_no_dump and not records.names_any(names)):
        reason = f"needs records for {ecosystem}, and there is no dump of those"
        # OSV makes a dump only of an ecosystem that has records, which this one may not.
        return UnknownReason(name, reason, "identity" if ecosystem == BIOCONDUCTOR else "records")
    if ecosystem in _SELDOM_CHANGED:
        return None
    if (days := coverage.age_in_days) is not None and days <= MOST_DAYS:
        return None
    age = "of unknown age" if days is None else f"{days:,} days old, past the limit of {MOST_DAYS}"
    return UnknownReason(name, f"needs newer records: those for {ecosystem} are {age}", "records")


def doubts_inside(item: InventoryItem) -> Iterator[UnknownReason]:
    """About code in an installation that its ingredients do not list."""
    ingredients, name = item.ingredients, item.part.name
    unlisted = list(ingredients.unlisted)
    origins = (each.origin for each in (item.part, *ingredients.extra_sources))
    if any(each and each.submodules for each in origins):
        unlisted.append("git submodules")
    for code in unlisted:
        yield UnknownReason(name, f"has {code} in it, which its recipe does not list")
    if not item.distributions.is_whole:
        yield UnknownReason(
            name, "has folders that you cannot read, which may hold Python packages"
        )
    if not (item.is_provided or ingredients.is_complete or _holds_no_more(item)):
        yield UnknownReason(name, "may hold code that was not recorded when it was deployed")


def _holds_no_more(item: InventoryItem) -> bool:
    """Whether the file that the tool kept with an installation adds nothing to its record."""
    pattern = _KEPT_FILES.get(item.tool, "").format(item.part.name.replace("-", "[-_]"))
    if not (item.prefix and pattern):
        return False
    try:
        files = [ast.parse(file.read_bytes()) for file in item.prefix.glob(pattern)]
    except (OSError, SyntaxError, ValueError):
        return False
    nodes = [node for file in files for node in ast.walk(file)]
    values = {ast.unparse(e.targets[0]): e.value for e in nodes if isinstance(e, ast.Assign)}
    builders = [base for each in nodes if isinstance(each, ast.ClassDef) for base in each.bases]
    builder = " ".join(map(ast.unparse, filter(None, [values.get("easyblock"), *builders])))
    further = len(getattr(values.get("sources"), "elts", ())[1:])
    further += sum(isinstance(each, ast.Name) and each.id == "resource" for each in nodes)
    return bool(files) and not (
        "crates" in values
        or fetched_by(builder)
        or ("RPackage" in builder and not identify(item.part).packages)
        or further > len(item.ingredients.extra_sources) + len(item.ingredients.components)
    )
