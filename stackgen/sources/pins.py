"""What a build's downloads are where its recipe does not pin them, and its URLs without secrets."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from operator import is_
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from stackgen.errors import UnavailableError
from stackgen.model.build import Build, Stack, with_dependencies
from stackgen.model.package import Package
from stackgen.model.resolved_steps import Download
from stackgen.model.text import Text
from stackgen.sources.refs import SourceRef
from stackgen.support.credentials import may_have_credentials, redact, strip_credentials

_OF_A_BUILD = ("decided", "steps", "request")
_URL_FIELDS = {"url", "mirrors", "git", "index", "homepage", "spack"}
_URL_PARAMETERS = {
    *("sources", "source_urls", "data_sources", "patches", "homepage", "components", "crates"),
    *("exts_list", "exts_default_options"),
}
"""Those of an easyconfig that name downloads. A URL in a command is the command's own affair."""


def unpinned(build: Build) -> dict[Download, SourceRef]:
    """The build's downloads that have neither a checksum nor a commit."""
    return {
        each: SourceRef.of(each.origin, build.name, str(build.version))
        for each in build.steps.downloads
        if not (each.origin.sha256 or each.origin.commit)
    }


def pin_of_file(ref: SourceRef, file: Path) -> str:
    """The sha256 of a mirror's file, or the commit that it names. Empty where there is none."""
    from stackgen.sources.cache import checksum_of
    from stackgen.sources.contents import named_commit

    return named_commit(file) if ref.git else checksum_of(file)


def branch_heads(build: Build) -> dict[str, str]:
    """The commit that upstream has now for each branch that the build follows."""
    heads = {}
    for ref in unpinned(build).values():
        if ref.git and ref.follows_branch:
            from stackgen.sources.checkouts import refs_for, tip
            from stackgen.sources.git import GitRemote
            from stackgen.sources.results import FetchError

            try:
                heads[ref.label] = tip(ref.git, refs_for(ref.git, GitRemote(ref.git.url)))
            except FetchError as error:
                raise UnavailableError(redact(f"{ref.label}: {error.detail}")) from None
    return heads


def without_credentials(build: Build) -> Build:
    """`build` with no secret in the URLs of its downloads; itself, where it has none."""
    changes = {name: _stripped(getattr(build, name)) for name in ("package", *_OF_A_BUILD)}
    return _changed(build, changes)  # type: ignore[no-any-return]


def stack_without_credentials(stack: Stack) -> Stack:
    """`stack` with no secret in the URLs of its downloads; itself, where it has none."""
    builds = with_dependencies(stack.builds)
    known = dict.fromkeys([*stack.packages.values(), *(build.package for build in builds)])
    suspects = {each for each in known if not each.is_a_recipe or _is_suspect(each.recipe)}
    entries = (each for each in stack.site.builds if each.model_fields_set != {"spec"})
    if not suspects and not any(map(_is_suspect, entries)):
        return stack
    packages: dict[Package, Package] = {x: _stripped(x) if x in suspects else x for x in known}
    copies: dict[Build | None, Build] = {}
    for build in builds:
        changes = {name: _stripped(getattr(build, name)) for name in _OF_A_BUILD}
        if any(link.build in copies for link in build.links):
            links = (
                replace(each, build=copies.get(each.build, each.build)) for each in build.links
            )
            changes["links"] = tuple(links)
        if (copy := _changed(build, changes | {"package": packages[build.package]})) is not build:
            copies[build] = copy
    site = _changed(stack.site, {"builds": _stripped(stack.site.builds)})
    if not copies and site is stack.site and all(map(is_, packages, packages.values())):
        return stack
    return replace(
        stack,
        site=site,
        packages={name: packages[each] for name, each in stack.packages.items()},
        builds=tuple(copies.get(build, build) for build in stack.builds),
    )


def _is_suspect(model: BaseModel) -> bool:
    return may_have_credentials(model.model_dump_json(exclude_defaults=True))


def _stripped(value: Any, has_urls: bool = False, url_keys: set[str] | None = None) -> Any:
    """`value` without secrets in the parts that hold URLs. What has none is not copied."""
    if isinstance(value, str | Text):
        plain = value if isinstance(value, str) else value.plain
        if not has_urls or strip_credentials(plain) == plain:
            return value
        if isinstance(value, str):
            return strip_credentials(value)
        return Text.parse(strip_credentials(str(value)))
    if isinstance(value, tuple | list):
        items = [_stripped(each, has_urls) for each in value]
        return value if all(map(is_, items, value)) else type(value)(items)
    if isinstance(value, Mapping):
        table = {k: _stripped(v, has_urls or k in (url_keys or ())) for k, v in value.items()}
        return value if all(map(is_, table.values(), value.values())) else table
    if isinstance(value, BaseModel):
        names = list(type(value).model_fields)
    elif is_dataclass(value):
        names = [each.name for each in fields(value)]
    else:
        return value
    changes = {
        name: _stripped(
            getattr(value, name),
            has_urls or name in _URL_FIELDS,
            _URL_PARAMETERS if name == "parameters" else None,
        )
        for name in names
    }
    return _changed(value, changes)


def _changed(value: Any, changes: dict[str, Any]) -> Any:
    changes = {name: new for name, new in changes.items() if new is not getattr(value, name)}
    if not changes:
        return value
    if isinstance(value, BaseModel):
        # Not `model_copy`, which would keep what the model has cached.
        own = {name: getattr(value, name) for name in type(value).model_fields}
        return value.model_construct(value.model_fields_set, **own | changes)
    return replace(value, **changes)
