"""What the inspection finds, what a recipe allows of it, and the error for the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from stackgen.building.diagnosis import BuildError
from stackgen.model.installed import Allowance, FindingKind

_SHOWN_OF_A_KIND = 6
_MAX_WIDTH = 400
_REMEDIES: dict[FindingKind, str] = {
    "missing-library": (
        "make the library's package a `link` dependency; a library of this package needs to be "
        "installed in lib under its soname, and to have a soname if it is linked by its path"
    ),
    "stub-library": "link the stubs with -L alone, and keep their folder out of the run-time path",
    "broken-link": "install what the link points to, or remove the link in a later step",
    "build-path": (
        "correct the path with a patch or in a step after the install; list a file that names "
        "a compiler's wrapper under the recipe's build.records_compiler"
    ),
    "cannot-start": (
        "make the interpreter a `run` dependency, or correct the file in a step after the install; "
        "for a line that is too long, use `#!/usr/bin/env NAME` or deploy under a shorter prefix"
    ),
    "layout": (
        "the install step takes the prefix for DESTDIR, so give it the prefix in the variable that "
        "it reads, or name the folders under the recipe's module.paths"
    ),
    "pkg-config": (
        "give the prefix to the step that writes the file, and make each package that it requires "
        "a `link` dependency"
    ),
    "cmake": "give the prefix when the project is configured, and install all that the file names",
    "python-requirement": "add the package to the recipe, as a `run` dependency or a component",
    "python-import": "patch the project's list of packages, so that all its modules are installed",
    "python-version": (
        "add the plug-in that sets the version, such as setuptools-scm, as a `build` dependency, "
        "and build from a release's archive"
    ),
    "instructions": (
        "switch off the project's own -march or -m flags, with one of its options or a patch"
    ),
}


@dataclass(frozen=True, order=True)
class InspectionFinding:
    """Something in one file that would fail for a user."""

    kind: FindingKind
    path: str
    """Relative to the installation."""
    detail: str
    line: int = 0

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        text = f"{place}: {self.detail}"
        shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
        return f"{shown[:_MAX_WIDTH]} [{self.kind}]"


def allowance_for(finding: InspectionFinding, allowances: Iterable[Allowance]) -> Allowance | None:
    """The first that is for this kind, and names the file or a folder above it."""
    names = finding.path.split("/")

    def covers(pattern: str) -> bool:
        parts = PurePosixPath(pattern).parts
        return len(parts) <= len(names) and all(map(fnmatchcase, names, parts))

    of_its_kind = (each for each in allowances if each.finding == finding.kind)
    return next((each for each in of_its_kind if any(map(covers, each.paths))), None)


def refusal(findings: Sequence[InspectionFinding], log: Path) -> BuildError:
    """An error that shows a few findings of each kind, and each kind's remedy."""
    lines: list[str] = []
    remedies = []
    for kind in dict.fromkeys(each.kind for each in findings):
        own = [each for each in findings if each.kind == kind]
        lines += map(str, own[:_SHOWN_OF_A_KIND])
        if len(own) > _SHOWN_OF_A_KIND:
            lines.append(f"and {len(own) - _SHOWN_OF_A_KIND} more in the log [{kind}]")
        remedies.append(f"{kind}: {_REMEDIES[kind]}")
    remedies.append("if a finding is harmless, list it under the recipe's sanity.allow")
    summary = "the installation would not work for its users"
    return BuildError(summary, "\n".join(lines), "\n      ".join(remedies), log)
