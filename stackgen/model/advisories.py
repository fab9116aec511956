"""What recipes and sites say about security advisories: a package's identity, and waivers."""

from datetime import date
from typing import Annotated

from pydantic import AfterValidator, model_validator

from stackgen.model.fields import GitUrl, Key, Line, Many, Model, Pattern, matching

UNKNOWN = "unknown"
"""In a waiver, stands for all that keeps a package from being identified."""

Cpe = Annotated[
    str,
    matching(
        r"cpe:2\.3:[aoh](:([a-z0-9_.-]|\\[!-~])+){2}",
        "a CPE up to its product, such as cpe:2.3:a:zlib:zlib",
    ),
]


def _given(reason: str) -> str:
    if not reason:
        raise ValueError("say why the advisory does not apply")
    return reason


class AdvisoryNames(Model):
    """The names under which advisories know a package, where its source does not show them."""

    git: Many[GitUrl] = ()
    """Its repository; a list where it has moved or has mirrors."""
    tag: Pattern | None = None
    """How that repository tags releases, as in `v{version}`."""
    pypi: Annotated[str, matching(r"[A-Za-z0-9][\w.-]*", "a project's name on PyPI")] | None = None
    """Its name on PyPI."""
    cpe: Cpe | None = None
    """Its CPE, without the version, for the scanners that read the bill of materials."""


class Waiver(Model):
    """An advisory that the site accepts, or has fixed itself."""

    advisory: Annotated[str, matching(r"[A-Za-z][\w.:-]*", "an advisory's id")]
    """Its id or an alias, such as a CVE; `unknown` accepts that `package` cannot be identified."""
    reason: Annotated[Line, AfterValidator(_given)]
    """Why it does not apply."""
    package: Key | None = None
    """The package that it is waived for; by default, every one."""
    patch: Line = ""
    """The patch that fixes it, by file name or sha256. Installations without it stay affected."""
    until: date | None = None
    """The last day on which the waiver holds."""

    @model_validator(mode="after")
    def _names_what_is_unknown(self) -> "Waiver":
        if self.advisory.lower() == UNKNOWN and not self.package:
            raise ValueError("a waiver for what is unknown needs a `package`")
        return self


class AuditSettings(Model):
    """A site's `audit:` section."""

    waivers: Many[Waiver] = ()
    """The advisories that do not fail `stackgen audit`."""
    public: Many[Key] = ()
    """Packages that OSV's public service may be told of, beside those known to be public."""
