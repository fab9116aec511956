"""Real git repositories, made for a test and unaffected by the user's configuration."""

import os
import subprocess
from pathlib import Path

_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")},
}


class Repository:
    """A repository with a working tree, on the branch `main`."""

    def __init__(self, path: Path):
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.url = path.as_uri()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments) -> str:
        command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.path, env=_ENVIRONMENT, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files=(), tag="", message="change") -> str:
        """Write `files` (None removes one), commit everything, and return the commit."""
        for name, content in dict(files).items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        if tag:
            self.tag(tag)
        return self.git("rev-parse", "HEAD")

    def tag(self, name, annotated=True):
        """Make the tag at the current commit, or move it there."""
        self.git("tag", "--force", *(["--message", name] if annotated else []), name)

    def add_submodule(self, other: "Repository", path: str):
        self.git("submodule", "add", other.url, path)

    def drop_last_commit(self):
        """As after a forced push and a clean-up: the commit is gone for good."""
        self.git("reset", "--hard", "HEAD~")
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("gc", "--prune=now")
