"""Puts the guesses about one release together, and checks that they make a recipe."""

import re
import textwrap
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression
from pydantic import TypeAdapter, ValidationError

from stackgen.errors import InputError, Problem
from stackgen.loading import RECIPE_FILE, Project, parse_recipe
from stackgen.model.fields import GitUrl, Name, Url
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.spec import package_key
from stackgen.model.text import escape
from stackgen.model.versions import Version
from stackgen.resolve import resolve
from stackgen.sources import Cache, Downloader, SourceRef, redact
from stackgen.sources.shapes import read_outline
from stackgen.sources.urls import server_of
from stackgen.systems.drafting.findings import DetectedProject, SourceTree
from stackgen.tools.importing.supply import AvailableSoftware
from stackgen.tools.importing.versioning import pattern_of
from stackgen.upkeep.drafting import choices, prose
from stackgen.upkeep.drafting.layout import DraftOutline, DraftValue, recipe_text
from stackgen.upkeep.drafting.naming import guess_name, guess_version
from stackgen.upkeep.drafting.systems import examine
from stackgen.upkeep.drafting.tree import hazards, read_tree
from stackgen.upkeep.fingerprints import fetch_afresh
from stackgen.upkeep.forges import forge_of

_PROSE_WIDTH = 96


@dataclass(frozen=True)
class RecipeDraft:
    """A recipe that is not written yet."""

    text: str
    recipe: Recipe
    version: Version
    warnings: tuple[str, ...]


def draft_recipe(
    url: str,
    project: Project,
    net: Downloader,
    cache: Cache,
    *,
    name: str | None = None,
    version: str | None = None,
) -> RecipeDraft:
    """Download the archive at `url`, or at a path. Raises `InputError` and `SourcesError`.

    `project` decides which dependencies can be named.
    """
    url = Path(url).resolve().as_uri() if "://" not in url and Path(url).is_file() else url
    if not _is(Url, url) or url.rstrip("/").endswith(".git"):
        remedy = "give the https:// address of a .tar.gz, .tar.bz2, .tar.xz, .tar.zst or .zip file"
        raise InputError(Problem(f'"{url}" is not the URL of an archive', remedy=remedy))
    ref = SourceRef(name or "download", version or "", (url,))
    got = fetch_afresh(ref, net, cache, archive=True)
    if not got.contents:
        raise InputError(f"{url} cannot be read: {got.unread}")
    tree = read_tree(got.path, got.contents)
    if not tree.root and (top := read_outline(got.path).top):
        tree = replace(tree.below(top), root=top)
    found = examine(tree)
    warnings = [*hazards(tree), *filter(None, [got.remark]), *found.warnings]
    if redact(url) != url:
        url = re.sub(r"(?<=://)[^/]*@", "", url, count=1)
        warnings.append("a recipe should hold no password or token; ~/.netrc is the place for one")
    release = _version(version or guess_version(url, tree.root) or found.version)
    title = _name(name or guess_name(url, tree.root, str(release), found.name))
    variants = choices.variant_names(found, title)
    at_hand = {*project, *AvailableSoftware(project.site, {}).provided}
    wishes = list(choices.wishes(found, variants, title, at_hand))
    outline = DraftOutline(
        {"name": DraftValue(title, "" if name else "from the archive's name")}
        | dict(_about(title, url, tree, found)),
        dict(_source(url, release, found)),
        {
            str(release): DraftValue(
                got.fields | got.facts(ref),
                "" if version else "the version, from the archive's name",
            )
        },
        found,
        variants,
        tuple(_in_step(wish, release, f"{url} {tree.root}", project) for wish in wishes),
        tuple(choices.optional(found, wishes, at_hand)),
        tuple(warnings),
    )
    warnings += (f"it cannot be built yet: {each}" for each in found.unsettled)
    if "license" not in outline.about:
        warnings.append("no licence was recognised; add `license:` with an SPDX expression")
    unmet = _unmet(outline, project)
    if unmet:
        listed = ", ".join(wish.spec for wish in unmet)
        warnings.append(f"it may need {listed}, which the site cannot supply as it is")
    if package_key(title) in project and package_key(title) not in project.own:
        warnings.append(f"in this project, it takes the place of the shipped {package_key(title)}")
    text = recipe_text(outline, unmet)
    return RecipeDraft(text, parse_recipe(text, "the draft"), release, tuple(warnings))


def write_draft(draft: RecipeDraft, project: Project) -> Path:
    """Save a draft among the project's recipes. Raises `InputError` where there is one already."""
    key = draft.recipe.key
    folder = project.folders[key] if key in project.own else project.root / "recipes" / key
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / RECIPE_FILE
    try:
        with file.open("xb") as stream:
            stream.write(draft.text.encode())
    except FileExistsError:
        remedy = f"`stackgen bump {key} {draft.version}` adds a version; --name drafts another"
        raise InputError(Problem("exists already", str(file), remedy=remedy)) from None
    except OSError:
        file.unlink(missing_ok=True)
        raise
    return file


def _is(kind: Any, text: str) -> bool:
    try:
        TypeAdapter(kind).validate_python(text)
    except ValidationError:
        return False
    return True


def _version(text: str) -> Version:
    try:
        return Version.parse(text)
    except ValueError as error:
        message = str(error) if text else "neither the URL nor the archive tells the version"
        raise InputError(Problem(message, remedy="give it with --version")) from None


def _name(text: str) -> str:
    if not _is(Name, text):
        message = f'"{text}" is not a name' if text else "nothing tells the package's name"
        raise InputError(Problem(message, remedy="give one with --name: letters, digits and _.+-"))
    return text


def _about(
    name: str, url: str, tree: SourceTree, found: DetectedProject
) -> Iterator[tuple[str, DraftValue]]:
    summary = prose.one_line(found.summary)
    yield "summary", DraftValue(summary, f"from {found.evidence}")
    readme = prose.guess_description(tree)
    lines = textwrap.wrap(readme or summary or name, _PROSE_WIDTH, break_on_hyphens=False)
    why = "from the README" if readme else "there is no README to take it from"
    yield "description", DraftValue("\n".join([*lines, ""]), why)
    if found.homepage.startswith("http") and _is(Url, found.homepage):
        yield "homepage", DraftValue(found.homepage, f"from {found.evidence}")
    else:
        forge = forge_of(url)
        server = url.rpartition("/")[0] if url.startswith("file:") else server_of(url)
        yield "homepage", DraftValue(forge.home if forge else server, "from the URL")
    licences = {found.licence: found.evidence, prose.guess_licence(tree): "the licence's text"}
    for licence, evidence in licences.items():
        with suppress(InvalidLicenseExpression):
            yield (
                "license",
                DraftValue(canonicalize_license_expression(licence), f"from {evidence}"),
            )
            break
    if found.evidence:
        yield "languages", DraftValue(sorted(set(found.languages)), "from the source")


def _source(url: str, version: Version, found: DetectedProject) -> Iterator[tuple[str, DraftValue]]:
    pattern = pattern_of(url, version)
    why = "where the version goes" if pattern.placeholders else "`bump` needs a {version} in it"
    yield "url", DraftValue(str(pattern), why)
    yield "subdir", DraftValue(escape(found.subdir), f"it has the {found.evidence}")
    forge = forge_of(url)
    if forge and _is(GitUrl, forge.git):
        yield "git", DraftValue(forge.git, "from the URL")
        if (tag := pattern_of(forge.tag, version)).placeholders:
            yield "tag", DraftValue(str(tag), "from the URL")


def _in_step(
    wish: choices.ProposedDependency, version: Version, names: str, project: Project
) -> choices.ProposedDependency:
    """A recipe with this version under a family's tag, such as `rocm-6.4.3`, moves in step."""
    with suppress(KeyError, InputError):
        recipe = project[wish.spec].recipe
        if recipe.source and recipe.source.tag and version in recipe.versions:
            tag = recipe.source.tag.at(version).plain
            if tag in names and tag.removeprefix("v") != str(version):
                return replace(wish, spec=f"{wish.spec}@{{version}}")
    return wish


def _unmet(outline: DraftOutline, project: Project) -> list[choices.ProposedDependency]:
    """The dependencies with which the default build does not resolve on the project's site."""
    if not outline.wishes:
        return []
    key = package_key(outline.about["name"].value)
    others = tuple(request for request in project.site.builds if request.spec.name != key)
    site = project.site.model_copy(update={"builds": others})

    def resolves(*wishes: choices.ProposedDependency) -> bool:
        text = recipe_text(outline, [each for each in outline.wishes if each not in wishes])
        packages = ChainMap({key: Package(parse_recipe(text))}, project)  # type: ignore[arg-type]
        try:
            resolve(site, packages, [key])
        except InputError:
            return False
        return True

    return [wish for wish in outline.wishes if not resolves(wish)] if resolves() else []
