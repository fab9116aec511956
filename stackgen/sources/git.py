"""Asks git about remote repositories, and checks them out. git never prompts, and never hangs."""

import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from stackgen.sources.refs import GitRef
from stackgen.sources.results import FetchError, SourceStatus
from stackgen.sources.retry import TIMEOUT, RetryBudget, TransientError

_SETTINGS = (
    *("core.autocrlf=false", "core.hooksPath=/dev/null", "gc.auto=0"),
    # A checkout has the pointers of Git LFS, whether or not the user has set it up.
    *("filter.lfs.smudge=", "filter.lfs.clean=", "filter.lfs.process=", "filter.lfs.required=0"),
)
_REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    "GIT_OBJECT_DIRECTORY",
)
"""git sets these for its hooks. Left in place, they would turn us on the user's own repository."""
_LOCAL_SILENCE = 600.0
_REFUSED = re.compile(
    "authentication failed|could not read (username|password)|permission denied|error: 40[13]"
    "|transport '.*' not allowed|dubious ownership|host key verification",
    re.IGNORECASE,
)
_MISSING = re.compile(
    "not our ref|did not contain|unadvertised object|repository.* not found|error: 4(04|10)"
    "|does not exist|does not appear to be a git repo|not exported|no url found",
    re.IGNORECASE,
)
_GITLINK = "160000"


@dataclass(frozen=True)
class GitRefs:
    """The names that a repository has, each with its commit."""

    tags: Mapping[str, str]
    branches: Mapping[str, str]
    head: str = ""


class GitRemote:
    """One repository that is somewhere else. Every failure is a `FetchError`."""

    def __init__(self, url: str, timeout: float = TIMEOUT) -> None:
        self.url = url
        self.timeout = timeout
        self._patience = RetryBudget()
        self._local = url.startswith("file:") or not re.match("[^/]+:", url)
        self._address = os.path.abspath(url) if self._local and ":" not in url else url

    def refs(self, *, branches: bool = True, head: bool = False) -> GitRefs:
        """The repository's tags and branches.

        git can name the `head` only by listing everything, a forge's pull requests included.
        """
        kinds = () if head else ("--tags", "--heads") if branches else ("--tags",)
        listing = self._ask(None, "ls-remote", *kinds, "--", self._address)
        commits = {name: commit for commit, name in map(_columns, listing.splitlines())}

        def under(prefix: str) -> dict[str, str]:
            return {
                name.removeprefix(prefix): commits.get(name + "^{}", commit)
                for name, commit in commits.items()
                if name.startswith(prefix) and not name.endswith("^{}")
            }

        return GitRefs(under("refs/tags/"), under("refs/heads/"), commits.get("HEAD", ""))

    def dates(self, tags: Collection[str], scratch: Path) -> dict[str, int]:
        """When the commit of each tag was made, in seconds since 1970."""
        self.run(scratch, "init", "--bare", "--quiet")
        self.run(scratch, "remote", "add", "--", "origin", self._address)
        wanted = (f"refs/tags/{tag}:refs/tags/{tag}" for tag in tags)
        options = ("--progress", "--no-tags", "--depth=1", "--filter=tree:0")
        self.run(scratch, "fetch", *options, "origin", *wanted, silence=4 * self.timeout)
        fields = "--format=%(refname:strip=2)%09%(committerdate:unix)%(*committerdate:unix)"
        rows = map(_columns, self.run(scratch, "for-each-ref", fields).splitlines())
        return {tag: int(date) for tag, date in rows if date}

    def find(self, commit: str, refs: GitRefs, scratch: Path) -> str:
        """The full name of a commit that a clone would have. Both tools start from a clone."""
        known = [*refs.tags.values(), *refs.branches.values()]
        if not any(each.startswith(commit) for each in known):
            history = self._clone(scratch / "history", "--bare", "--filter=tree:0")
            known = self.run(history, "rev-list", "--all").split()
        for each in known:
            if each.startswith(commit):
                return each
        raise FetchError(SourceStatus.MISSING, self.url, f"no branch or tag holds commit {commit}")

    def changes(self, old: str, new: str, scratch: Path) -> dict[str, str]:
        """The paths that differ between two commits, each with git's letter for how."""
        trees = self._clone(scratch / "trees", "--bare", "--filter=blob:none")
        if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", old):
            self._ask(trees, "fetch", "--progress", "origin", old)
        listing = self.run(trees, "diff-tree", "-r", "-z", "--name-status", old, new).split("\0")
        return dict(zip(listing[1::2], listing[::2], strict=False))

    def checkout(self, ref: GitRef, commit: str, folder: Path) -> dict[Path, str]:
        """Make `folder` a working tree of `commit`, with its submodules if `ref` has them.

        Gives each working tree with its commit.
        """
        self._clone(folder, "--no-checkout", "--filter=blob:none")
        self._ask(folder, "checkout", "--progress", "--detach", commit, silence=_LOCAL_SILENCE)
        return {
            folder: commit,
            **dict(self._add_submodules(folder, folder) if ref.submodules else ()),
        }

    def submodules(self, folder: Path) -> dict[str, str]:
        """The path and the commit of each submodule of a working tree."""
        lines = filter(None, self.run(folder, "ls-files", "--stage", "-z").split("\0"))
        entries = {path: entry.split() for entry, path in map(_columns, lines)}
        return {path: commit for path, (mode, commit, _) in entries.items() if mode == _GITLINK}

    def _add_submodules(self, top: Path, folder: Path) -> Iterator[tuple[Path, str]]:
        # One by one, so that a failure has a name. Only a local repository may name local ones.
        allow = ("-c", "protocol.file.allow=always") if self._local else ()
        for path, commit in self.submodules(folder).items():
            update = ("submodule", "update", "--init", "--checkout", "--progress", "--", path)
            try:
                self._ask(folder, *allow, *update, silence=4 * self.timeout)
            except FetchError as error:
                name = (folder / path).relative_to(top)
                detail = f"submodule {name} at commit {commit}: {error.detail}"
                raise FetchError(error.status, self.url, detail) from None
            yield folder / path, commit
            yield from self._add_submodules(top, folder / path)

    def _clone(self, folder: Path, *options: str) -> Path:
        def attempt() -> str:
            shutil.rmtree(folder, ignore_errors=True)
            command = ("clone", "--progress", "--origin=origin", *options, "--", self._address)
            # A server may count its objects for a while before it says anything.
            return self.run(None, *command, str(folder), silence=4 * self.timeout)

        self._patience.retry(attempt)
        return folder

    def _ask(self, folder: Path | None, *arguments: str, silence: float = 0) -> str:
        limit = silence or self.timeout
        return self._patience.retry(lambda: self.run(folder, *arguments, silence=limit))

    def run(
        self, folder: Path | None, *arguments: str, silence: float = _LOCAL_SILENCE, stdin: str = ""
    ) -> str:
        """What git prints. It is stopped once it has reported no progress for `silence` seconds."""
        if not shutil.which("git"):
            raise FetchError(SourceStatus.UNREACHABLE, self.url, "git is not installed")
        environment = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        environment |= {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        with (
            tempfile.TemporaryFile() as output,
            _holding(stdin) as given,
            subprocess.Popen(
                ["git", *settings, *arguments],
                cwd=folder,
                env=environment,
                stdin=given,
                stdout=output,
                stderr=subprocess.PIPE,
                start_new_session=True,  # With no terminal, ssh cannot prompt either.
            ) as process,
        ):
            messages = _listen(process, silence)
            if messages is None:
                raise TransientError(self.url, f"no answer for {silence:g} s", stalled=silence)
            if process.wait():
                raise self._failure(messages)
            output.seek(0)
            return output.read().decode(errors="surrogateescape")

    def _failure(self, messages: str) -> FetchError:
        lines = [line.strip() for line in messages.splitlines()]
        for pattern, status in ((_REFUSED, SourceStatus.REFUSED), (_MISSING, SourceStatus.MISSING)):
            for line in filter(pattern.search, lines):
                return FetchError(status, self.url, line.removeprefix("fatal: "))
        fatal = (line for line in lines if line.startswith(("fatal: ", "error: ", "ssh: ")))
        return TransientError(self.url, next(fatal, "git failed").removeprefix("fatal: "))


def ls_remote(url: str, timeout: float = TIMEOUT) -> GitRefs:
    """The tags and branches of the repository at `url`. Raises `FetchError`."""
    return GitRemote(url, timeout).refs(head=True)


@contextmanager
def _holding(text: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        yield file


def _columns(line: str) -> tuple[str, str]:
    first, _, second = line.partition("\t")
    return first, second


def _listen(process: subprocess.Popen[bytes], silence: float) -> str | None:
    """The end of what the process writes to standard error; None if it fell silent."""
    assert process.stderr
    poller = select.poll()
    poller.register(process.stderr)
    messages = b""
    try:
        while poller.poll(silence * 1000):
            if not (chunk := os.read(process.stderr.fileno(), 1 << 16)):
                process.wait()
                return messages.decode(errors="replace")
            messages = (messages + chunk)[-(1 << 16) :]
            if process.poll() is not None and not poller.poll(0):
                break  # A helper that outlives git, such as ssh's master, holds the pipe.
        return None if process.poll() is None else messages.decode(errors="replace")
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
