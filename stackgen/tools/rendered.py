"""What rendering gives: files by their path, and what a tool could not express."""

from dataclasses import dataclass, field

from stackgen.errors import InputError, Problem


@dataclass
class RenderedFiles:
    """Files that have not been written yet."""

    files: dict[str, bytes] = field(default_factory=dict)
    """Each file's content, by its path below the output folder."""
    notices: list[str] = field(default_factory=list)
    """What was left out, and why."""
    refusals: list[Problem] = field(default_factory=list)
    """What the site asks that `deploy` can do and files cannot say. `render` then writes none."""
    owners: dict[str, str] = field(default_factory=dict)
    """The package that each file belongs to, by its path. A list of builds has none."""

    def add(self, path: str, content: bytes) -> None:
        if self.files.setdefault(path, content) != content:
            raise InputError(f"two different files would be written to {path}; rename one of them")

    def update(self, other: "RenderedFiles", folder: str = "", owner: str = "") -> None:
        for path, content in other.files.items():
            whole, name = folder + path, owner or other.owners.get(path)
            rival = self.owners.setdefault(whole, name) if name else None
            if rival != name and self.files[whole] != content:
                message = f"the recipes {rival} and {name} would both be written to {whole}"
                remedy = "give one of them another `name` in its section for that tool"
                raise InputError(Problem(message, remedy=remedy))
            self.add(whole, content)
        self.notices += other.notices
        self.refusals += other.refusals
