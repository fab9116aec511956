"""What checking or fetching a source can come to."""

from dataclasses import dataclass
from enum import StrEnum

from stackgen.errors import Exit, StackgenError
from stackgen.sources.refs import SourceRef
from stackgen.sources.urls import redact


class Status(StrEnum):
    """The verdict on one source."""

    OK = "ok"
    MISMATCH = "mismatch"
    MISSING = "missing"
    NOT_AN_ARCHIVE = "not-an-archive"
    REFUSED = "refused"
    UNREACHABLE = "unreachable"
    UNPINNED = "unpinned"

    def exit_code(self, strict: bool = False) -> Exit:
        """What the verdict means for a run. `strict` makes a missing pin a failure."""
        if self in (Status.REFUSED, Status.UNREACHABLE):
            return Exit.COULD_NOT_CHECK
        if self is Status.OK or (self is Status.UNPINNED and not strict):
            return Exit.OK
        return Exit.FAILED


class Cause(StrEnum):
    """How the bytes that are served differ from the pinned ones."""

    RECOMPRESSED = "recompressed"
    RENAMED_ROOT = "renamed-root"
    CONTENT_CHANGED = "content-changed"
    UNKNOWN = "unknown"


class FetchError(StackgenError):
    """One URL did not give what was asked of it. Holds no credentials."""

    def __init__(self, status: Status, url: str, detail: str) -> None:
        self.status = status
        self.url = redact(url)
        self.detail = redact(detail)
        self.exit_code = status.exit_code()
        super().__init__(f"{self.url}: {status}: {self.detail}")


@dataclass(frozen=True)
class Explanation:
    """Why a pin no longer holds. Paths are relative to the archive's top folder."""

    cause: Cause
    detail: str
    likely_reason: str = ""
    changed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Attempt:
    """What one URL answered."""

    url: str
    status: Status
    detail: str = ""

    @classmethod
    def of(cls, result: "Result") -> "Attempt":
        """The outline of the verdict on one URL."""
        return cls(result.url, result.status, result.detail)


@dataclass(frozen=True)
class Result:
    """The verdict on one source, with the evidence."""

    ref: SourceRef
    status: Status
    url: str
    """The URL that the verdict is about."""
    actual: str = ""
    """The checksum or commit that was found."""
    detail: str = ""
    final_url: str = ""
    """Where `url` redirected to, if it did."""
    explanation: Explanation | None = None
    attempts: tuple[Attempt, ...] = ()
    """Each URL that was asked, in order."""

    @classmethod
    def failed(cls, ref: SourceRef, error: FetchError) -> "Result":
        """The verdict where there was nothing to compare."""
        return cls(ref, error.status, error.url, detail=error.detail)

    @property
    def is_clean(self) -> bool:
        """Whether the first URL gave the pinned source."""
        return self.status is Status.OK and len(self.attempts) < 2

    @property
    def cause(self) -> Cause | None:
        """Set for a mismatch, and only then."""
        if self.status is not Status.MISMATCH:
            return None
        return self.explanation.cause if self.explanation else Cause.UNKNOWN

    def to_json(self) -> dict[str, object]:
        """The row that `--format json` prints."""
        why = self.explanation or Explanation(Cause.UNKNOWN, "")
        row: dict[str, object] = {
            "package": self.ref.package,
            "version": self.ref.version,
            "url": redact(self.url),
            "expected": self.ref.pin or None,
            "actual": self.actual or None,
            "status": self.status.value,
        }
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
