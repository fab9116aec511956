"""What the history says of a deploy's project."""

from stackgen.deploy.manifest import Change
from stackgen.loading import Project
from stackgen.paths import shipped
from stackgen.support.processes import ask


def change_of(project: Project, message: str = "") -> Change:
    """A deploy by this user, with the project's git commit if it has one."""
    git = ("git", "--no-optional-locks", "-C", project.root)
    is_in_git, commit = ask(*git, "rev-parse", "--verify", "HEAD")
    if not is_in_git or project.root == shipped():
        return Change(message=message)
    read = [project.root / "recipes", *project.site_layers]
    paths = [
        path.resolve() for path in read if path.resolve().is_relative_to(project.root.resolve())
    ]
    _, changes = ask(*git, "status", "--porcelain", "--", *paths)
    return Change(message=message, commit=f"{commit}-dirty" if changes else commit)
