"""Plans the addition of one version to one or more recipes."""

from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from stackgen.editing import FileEdit, start_edit
from stackgen.errors import Exit, InputError, StackgenError, worst
from stackgen.loading import Project
from stackgen.model.package import Package
from stackgen.model.versions import Version
from stackgen.sources import Cache, Downloader, FetchError, SourcesError, by_host, redact
from stackgen.upkeep import review, site_pins
from stackgen.upkeep.edits import edited_recipe, with_version
from stackgen.upkeep.groups import editable
from stackgen.upkeep.listings import Lister
from stackgen.upkeep.outdated import standing_of
from stackgen.upkeep.patches import PatchCheck, check_patches
from stackgen.upkeep.proposals import nearest, propose


@dataclass(frozen=True)
class RecipeBump:
    """What becomes of one recipe."""

    package: str
    version: Version | None
    """Nothing where the newest release could not be found."""
    status: Literal["added", "present", "failed", "held-back"]
    """`held-back` could have been added, had another recipe of the group not failed."""
    fields: dict[str, str] = field(default_factory=dict)
    """The new version's keys."""
    patches: tuple[PatchCheck, ...] = ()
    notes: tuple[str, ...] = ()
    detail: str = ""
    """Why it failed."""
    exit_code: Exit = Exit.OK

    def to_json(self) -> dict[str, object]:
        """The row that `--format json` prints."""
        return {
            "package": self.package,
            "version": self.version and str(self.version),
            "status": self.status,
            "fields": {key: redact(value) for key, value in self.fields.items()},
            "patches": list(map(asdict, self.patches)),
            "notes": list(self.notes),
            "detail": self.detail or None,
        }


@dataclass(frozen=True)
class BumpPlan:
    """The outcome for each recipe, and the edits to write: none, if any recipe failed."""

    additions: tuple[RecipeBump, ...]
    edits: tuple[FileEdit, ...] = ()


def plan_bump(
    project: Project,
    names: Sequence[str],
    net: Downloader,
    cache: Cache,
    *,
    version: str | None = None,
    url: str | None = None,
    prereleases: bool = False,
    move_pins: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> BumpPlan:
    """Give the recipes `names` one version: `version`, or else the newest release of the first.

    `url` is the archive of the first, where its pattern does not hold. Raises `InputError`.
    """
    if not names:
        raise InputError("name a recipe to bump")
    packages, lister = editable(project, names), Lister(net)
    first = packages[0]
    if version:
        target = _parsed(version, first)
    elif url:
        raise InputError("--url needs the VERSION that it is the archive of")
    else:
        standing = standing_of(first, lister, prereleases)
        if standing.status not in ("outdated", "up-to-date") or not standing.current:
            detail = f"{standing.detail}\nname the VERSION to add, if you know it"
            code = Exit.COULD_NOT_CHECK
            return BumpPlan(
                (RecipeBump(first.name, None, "failed", detail=detail, exit_code=code),)
            )
        target = next(iter(standing.newer), standing.current)

    def add(package: Package) -> tuple[RecipeBump, FileEdit | None]:
        if target in package.recipe.versions:
            return RecipeBump(package.name, target, "present"), None
        if not package.recipe.updates.allows(target):
            detail = f"the recipe's `updates` rules out {target}; change that first"
            return RecipeBump(
                package.name, target, "failed", detail=detail, exit_code=Exit.FAILED
            ), None
        try:
            return _add(package, target, url if package is first else None, lister, cache)
        except (SourcesError, FetchError) as error:
            return _failed(package, target, error), None

    done: dict[Package, tuple[RecipeBump, FileEdit | None]] = {}
    for package, outcome in by_host(packages, lambda package: "", add, net.connections):
        done[package] = outcome
        on_progress(len(done), len(packages))
    bump = _together(project, {package: done[package] for package in packages}, target)
    return _with_sites(project, bump, move_pins)


def _with_sites(project: Project, bump: BumpPlan, move_pins: bool) -> BumpPlan:
    """Say where a site names an older version, or move the newest that it names."""
    additions, edits = list(bump.additions), list(bump.edits)
    if any(each.status == "failed" for each in additions):
        return bump
    for file in site_pins.site_files(project):
        moves: dict[str, tuple[Version, Version]] = {}
        for index, each in enumerate(additions):
            if each.version and (
                older := site_pins.pinned_versions(file, each.package, each.version)
            ):
                held = _held_back_by(project, each.package, each.version) if move_pins else ""
                moves |= {} if held else {each.package: (older[0], each.version)}
                note = f"{file} names {each.package}@{older[0]}; --move-pins changes that"
                if held:
                    note = f"{file}: {each.package}@{older[0]} stays, since {held}"
                elif move_pins:
                    note = f"{file}: {each.package}@{older[0]} becomes @{each.version}"
                additions[index] = replace(each, notes=(*each.notes, note))
        edits += [site_pins.moved(file, moves)] if moves and move_pins else []
    return BumpPlan(tuple(additions), tuple(edits))


def _held_back_by(project: Project, name: str, version: Version) -> str:
    """A recipe of the project that cannot take this version of a package in any build."""
    for other in project.own:
        with suppress(InputError):
            for each in project[other].recipe.dependencies:
                if each.name == name and not (each.when or each.spec.placeholders):
                    allowed = each.at(version).versions
                    if allowed and version not in allowed:
                        return f"{other} needs {each.spec.plain}"
    return ""


def _parsed(text: str, package: Package) -> Version:
    try:
        version = Version.parse(text)
    except ValueError as error:
        raise InputError(str(error)) from None
    if version.is_branch:
        raise InputError(f'"{text}" is a branch, which has no checksum; write `branch: {text}`')
    usual = any(str(each)[0] == text[0] for each in package.recipe.versions)
    if text[0] in "vV" and text[1:2].isdigit() and not usual:
        raise InputError(f'"{text}" looks like a tag; give the version, {text[1:]}')
    return version


def _failed(package: Package, version: Version, error: StackgenError) -> RecipeBump:
    return RecipeBump(package.name, version, "failed", detail=str(error), exit_code=error.exit_code)


def _add(
    package: Package, version: Version, url: str | None, lister: Lister, cache: Cache
) -> tuple[RecipeBump, FileEdit]:
    proposal, before = propose(package, version, url, lister, cache), nearest(package, version)
    edit = with_version(start_edit(package.file), version, proposal.fields)
    recipe = edited_recipe(edit)
    patches = tuple(check_patches(replace(package, recipe=recipe), version, lister.net, cache))
    notes = list(review.remarks(recipe, version, before, proposal.fingerprint))
    for key, tolerated in recipe.tolerate:
        if before in tolerated and version not in tolerated:
            notes.append(
                f"tolerate.{key} names {before}, but {version} is checked when it is built"
            )
    code = worst(patch.exit_code for patch in patches)
    if code is Exit.FAILED:
        notes.append(f'{version} will not build yet: mend the patch, or give it when: "@:{before}"')
    fields = proposal.fields
    return RecipeBump(package.name, version, "added", fields, patches, tuple(notes), "", code), edit


def _together(
    project: Project, done: dict[Package, tuple[RecipeBump, FileEdit | None]], version: Version
) -> BumpPlan:
    additions = [addition for addition, _ in done.values()]
    if any(each.status == "failed" for each in additions):
        held = (
            RecipeBump(each.package, version, "held-back") if each.status == "added" else each
            for each in additions
        )
        return BumpPlan(tuple(held))
    edits = {package: edit for package, (_, edit) in done.items() if edit}
    moved = {each.name: replace(each, recipe=edited_recipe(edit)) for each, edit in edits.items()}
    after = ChainMap(moved, project)  # type: ignore[arg-type]
    for index, each in enumerate(additions):
        if each.package in moved:
            with suppress(InputError):  # Another recipe's faults are for lint to report.
                lagging = review.left_behind(moved[each.package].recipe, version, after)
                additions[index] = replace(each, notes=(*each.notes, *lagging))
    return BumpPlan(tuple(additions), tuple(edits.values()))
