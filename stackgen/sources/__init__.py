"""Downloads sources, verifies them against upstream, explains mismatches, and mirrors them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stackgen.sources.archive import LIMITS, ArchiveError, ArchiveLimits, ArchiveMember, members
    from stackgen.sources.cache import Cache
    from stackgen.sources.changes import changed_since
    from stackgen.sources.contents import (
        ArchiveContents,
        ArchiveFile,
        content_digest,
        read_contents,
    )
    from stackgen.sources.download import DownloadedFile, Downloader, WebPage
    from stackgen.sources.fetch import SourcesError, fetch_pinned, fetch_unpinned
    from stackgen.sources.git import GitRefs, ls_remote
    from stackgen.sources.mirror import write_mirror
    from stackgen.sources.parallel import by_host
    from stackgen.sources.pins import (
        branch_heads,
        stack_without_credentials,
        without_credentials,
    )
    from stackgen.sources.recipes import (
        ref_of,
        refs_of_build,
        refs_of_overrides,
        refs_of_package,
        with_line,
    )
    from stackgen.sources.refs import GitRef, SourceRef
    from stackgen.sources.report import describe, github_annotations, junit, printable, summary
    from stackgen.sources.results import (
        FetchError,
        MismatchCause,
        MismatchExplanation,
        SourceResult,
        SourceStatus,
        UrlAttempt,
    )
    from stackgen.sources.urls import archive_extension, redact
    from stackgen.sources.verification import verify

__all__ = [
    "LIMITS",
    "ArchiveContents",
    "ArchiveError",
    "ArchiveFile",
    "ArchiveLimits",
    "ArchiveMember",
    "Cache",
    "DownloadedFile",
    "Downloader",
    "FetchError",
    "GitRef",
    "GitRefs",
    "MismatchCause",
    "MismatchExplanation",
    "SourceRef",
    "SourceResult",
    "SourceStatus",
    "SourcesError",
    "UrlAttempt",
    "WebPage",
    "archive_extension",
    "branch_heads",
    "by_host",
    "changed_since",
    "content_digest",
    "describe",
    "fetch_pinned",
    "fetch_unpinned",
    "github_annotations",
    "junit",
    "ls_remote",
    "members",
    "printable",
    "read_contents",
    "redact",
    "ref_of",
    "refs_of_build",
    "refs_of_overrides",
    "refs_of_package",
    "stack_without_credentials",
    "summary",
    "verify",
    "with_line",
    "without_credentials",
    "write_mirror",
]

_MODULES = (
    *("urls", "refs", "results", "pins", "archive", "contents", "cache", "git", "parallel"),
    *("report", "recipes", "changes", "download", "fetch", "mirror", "verification"),
)
"""The lightest first: a command that downloads nothing should not load the HTTP client."""


def __getattr__(name: str) -> Any:
    for part in _MODULES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{part}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
