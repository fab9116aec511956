"""A `spack.yaml` as `collection` entries, with its externals and requirements."""

from contextlib import suppress
from typing import Any

from stackgen.errors import FieldPath, InputError
from stackgen.model.site import ProvidedSoftware, Site
from stackgen.model.spec import Spec, package_key
from stackgen.model.tools import python_value
from stackgen.tools.importing.drafts import validated
from stackgen.tools.importing.lists import BuildList
from stackgen.tools.spack.collection.spec_lists import SpecLists

_IN_SPACKS_OWN = "move it to Spack's own configuration, which stackgen reads"
_REMEDIES = {
    **dict.fromkeys(("repos", "mirrors", "compilers", "toolchains", "bootstrap"), _IN_SPACKS_OWN),
    "config": _IN_SPACKS_OWN,
    "include": "copy the included sections into this file",
    "modules": "say it under the site's `modules`",
    "upstreams": "take that tree in with `stackgen adopt`",
    "view": "users get modules in its place; remove it",
}
# stackgen decides where things go, and how many run at once.
_OF_THE_TREE = {"install_tree", "build_stage", "source_cache", "misc_cache", "build_jobs"}


def read_environment(document: dict[str, Any], site: Site) -> BuildList:
    listed, own = BuildList(), document["spack"]
    if not isinstance(own, dict) or len(document) > 1:
        listed.refuse(("spack",), "expected all sections below the one key `spack`", "")
        return listed
    own, lists = {key.removesuffix(":"): value for key, value in own.items()}, SpecLists()
    try:
        definitions = own.get("definitions") or []
        for index, each in enumerate(definitions if isinstance(definitions, list) else [None]):
            lists.define(each, ("spack", "definitions", index))
        specs = lists.expand(own.get("specs"), ("spack", "specs"))
        listed.entries = [{"collection": str(each)} for each in dict.fromkeys(specs)]
    except InputError as error:
        listed.problems += error.problems
    for key, value in own.items():
        path = ("spack", key)
        if key in ("specs", "definitions") or not value:
            continue
        if key == "view" and isinstance(python_value(value), bool):
            listed.notes += ["no view is made; users get modules"] if python_value(value) else []
        elif key == "concretizer" and isinstance(value, dict):
            _concretizer(value, listed)
        elif key == "packages" and isinstance(value, dict):
            for name, settings in value.items():
                _package(name, python_value(settings), site, listed)
        elif key == "config" and isinstance(value, dict):
            for name in value:
                if name.removesuffix(":") in _OF_THE_TREE:
                    listed.notes.append(f"config:{name} is not needed, since a deploy decides that")
                else:
                    listed.refuse((*path, name), f"{name} cannot be honoured", _IN_SPACKS_OWN)
        else:
            listed.refuse(path, f"{key} cannot be honoured", _REMEDIES.get(key, "remove it"))
    return listed


def _concretizer(section: dict[str, Any], listed: BuildList) -> None:
    for key, value in section.items():
        if key == "unify" and str(value).lower() in ("true", "false", "when_possible"):
            listed.settings["unify"] = str(value).lower()
        elif key == "reuse" and isinstance(value, str):
            listed.notes.append("concretizer:reuse is not needed: only what is adopted is reused")
        else:
            path = ("spack", "concretizer", key)
            listed.refuse(path, f"{key} cannot be honoured", _IN_SPACKS_OWN)


def _package(name: str, settings: Any, site: Site, listed: BuildList) -> None:
    path: FieldPath = ("spack", "packages", name)
    if not isinstance(settings, dict):
        listed.refuse(path, "expected keys with values", "")
        return
    if "permissions" in settings:
        remedy = "give its entry a `group`, or set `deploy.group` and `deploy.umask` in the site"
        listed.refuse((*path, "permissions"), "permissions cannot be honoured", remedy)
    externals = settings.get("externals")
    entries = [_provided(name, each) for each in externals] if isinstance(externals, list) else []
    # Recipes can use these too. One that the site has already stays as it is for them.
    if entries and all(entries) and package_key(name) not in site.provided:
        listed.provided[name] = entries[0] if len(entries) == 1 else entries
    listed.settings.setdefault("packages", {})[name] = settings | (
        {"buildable": settings.get("buildable", True)} if externals else {}
    )


def _provided(name: str, external: Any) -> dict[str, Any] | None:
    """Nothing for one that only Spack can be told about."""
    with suppress(InputError, ValueError, KeyError, TypeError, AttributeError):
        spec, modules = Spec.parse(external["spec"]), external.get("modules") or [None]
        [module] = modules
        keys = {
            "version": str(spec.versions.single)
            if spec.versions and spec.versions.single
            else None,
            "prefix": external.get("prefix"),
            "module": module,
            "spack": str(spec) if spec != Spec(name, spec.versions) else None,
            "compilers": external.get("extra_attributes", {}).get("compilers"),
        }
        entry = {key: value for key, value in keys.items() if value}
        return entry if validated(ProvidedSoftware, entry).is_external else None
    return None
