"""What checking or fetching a source can come to."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath

from stackgen.errors import Exit, Problem, StackgenError
from stackgen.sources.refs import SourceRef
from stackgen.sources.urls import redact


class SourceStatus(StrEnum):
    """The verdict on one source."""

    OK = "ok"
    MISMATCH = "mismatch"
    MISSING = "missing"
    NOT_AN_ARCHIVE = "not-an-archive"
    REFUSED = "refused"
    UNREACHABLE = "unreachable"
    UNPINNED = "unpinned"
    UNCHECKED = "unchecked"
    REPLACED = "replaced"
    RETIRED = "retired"

    def exit_code(self, strict: bool = False) -> Exit:
        """What the verdict means for a run. `strict` makes a missing pin a failure."""
        if self in (SourceStatus.REFUSED, SourceStatus.UNREACHABLE, SourceStatus.UNCHECKED):
            return Exit.COULD_NOT_CHECK
        if self in (SourceStatus.OK, SourceStatus.RETIRED) or (
            self is SourceStatus.UNPINNED and not strict
        ):
            return Exit.OK
        return Exit.FAILED


class MismatchCause(StrEnum):
    """How the bytes that are served differ from the pinned ones."""

    RECOMPRESSED = "recompressed"
    RENAMED_ROOT = "renamed-root"
    CONTENT_CHANGED = "content-changed"
    UNKNOWN = "unknown"


class FetchError(StackgenError):
    """One URL did not give what was asked of it. Holds no credentials."""

    def __init__(self, status: SourceStatus, url: str, detail: str) -> None:
        self.status = status
        self.url = redact(url)
        self.detail = redact(detail)
        self.exit_code = status.exit_code()
        super().__init__(f"{self.url}: {status}: {self.detail}")


@dataclass(frozen=True)
class MismatchExplanation:
    """Why a pin no longer holds. Paths are relative to the archive's top folder."""

    cause: MismatchCause
    detail: str
    likely_reason: str = ""
    changed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


@dataclass(frozen=True)
class UrlAttempt:
    """What one URL answered."""

    url: str
    status: SourceStatus
    detail: str = ""

    @classmethod
    def of(cls, result: "SourceResult") -> "UrlAttempt":
        """The outline of the verdict on one URL."""
        return cls(result.url, result.status, result.detail)


@dataclass(frozen=True)
class SourceResult:
    """The verdict on one source, with the evidence."""

    ref: SourceRef
    status: SourceStatus
    url: str
    """The URL that the verdict is about."""
    actual: str = ""
    """The checksum or commit that was found."""
    detail: str = ""
    final_url: str = ""
    """Where `url` redirected to, if it did."""
    explanation: MismatchExplanation | None = None
    attempts: tuple[UrlAttempt, ...] = ()
    """Each URL that was asked, in order."""
    replaced: str = ""
    """The checksum or commit that the source had before the change that is being checked."""

    def exit_code(self, strict: bool = False) -> Exit:
        """That of its status, except that a new pin for the same files passes unless `strict`."""
        has_same_files = self.cause in (MismatchCause.RECOMPRESSED, MismatchCause.RENAMED_ROOT)
        if self.status is SourceStatus.REPLACED and has_same_files and not strict:
            return Exit.OK
        return self.status.exit_code(strict)

    @classmethod
    def failed(cls, ref: SourceRef, error: FetchError) -> "SourceResult":
        """The verdict where there was nothing to compare."""
        return cls(ref, error.status, error.url, detail=error.detail)

    @classmethod
    def unchecked(cls, problem: Problem) -> "SourceResult":
        """The verdict on a place in a file whose downloads are not known."""
        path = PurePath(problem.file)
        name = path.parent.name if path.name in ("recipe.yaml", "package.py") else path.stem
        ref = SourceRef(name, "", ("",), file=problem.file, line=problem.line)
        return cls(ref, SourceStatus.UNCHECKED, "", detail=redact(problem.message))

    @property
    def is_clean(self) -> bool:
        """Whether the first URL gave the pinned source."""
        return self.status is SourceStatus.OK and len(self.attempts) < 2

    @property
    def cause(self) -> MismatchCause | None:
        """Set for a mismatch or a replaced pin, and only then."""
        if self.status not in (SourceStatus.MISMATCH, SourceStatus.REPLACED):
            return None
        return self.explanation.cause if self.explanation else MismatchCause.UNKNOWN

    def to_json(self) -> dict[str, object]:
        """The row that `--format json` prints."""
        why = self.explanation or MismatchExplanation(MismatchCause.UNKNOWN, "")
        row: dict[str, object] = {
            "package": self.ref.package,
            "version": self.ref.version,
            "url": redact(self.url),
            "expected": self.ref.pin or None,
            "actual": self.actual or None,
            "status": self.status.value,
        }
        if self.replaced:
            row["replaced"] = self.replaced
        if self.cause:
            row["cause"] = self.cause.value
            row["likely_reason"] = why.likely_reason or None
            row["files"] = {"changed": why.changed, "added": why.added, "removed": why.removed}
        return row | {
            "role": self.ref.role,
            "detail": self.detail or why.detail or None,
            "final_url": redact(self.final_url) or None,
            "attempts": [
                {"url": redact(each.url), "status": each.status.value, "detail": each.detail}
                for each in self.attempts
            ],
            "file": self.ref.file or None,
            "line": self.ref.line or None,
        }
