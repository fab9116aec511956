"""Sets a user's own Spack up to take a tree's builds as externals, and to install beside it.

Spack takes an external's variants and dependencies on trust. It stops every solve at a dependency
that it has no package for, so only the names of its public collection are offered.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from stackgen.model import Build, ProvidedSoftware, Site
from stackgen.model.build import ResolvedDependency
from stackgen.model.machine import compiler_name, compiler_package, nearest_target
from stackgen.model.spec import Spec
from stackgen.model.versions import VersionRange
from stackgen.support.digests import digest
from stackgen.tools.importing.names import collections
from stackgen.tools.module_text import prepend_path, set_variable
from stackgen.tools.reuse import (
    OWN_FOLDER,
    USERS_FOLDER,
    Audience,
    OfferedInstallation,
    ReusableBuild,
    UserSetup,
    users_variable,
)
from stackgen.tools.spack.render.compilers import is_compiler
from stackgen.tools.spack.render.environment import external_entry, provided_spec, target_of
from stackgen.tools.spack.render.spelling import label

_USERS_FOLDER = users_variable("spack")
_Entry = dict[str, Any]


def offered(installed: ReusableBuild) -> OfferedInstallation:
    build, site = installed.build, installed.stack.site
    name, version = build.recipe.name_in("spack"), label(build.recipe, build.version)
    if name not in collections().spack:
        return OfferedInstallation()
    target = target_of(build, site)
    spec = Spec(name, VersionRange.exactly(version), tuple(build.variants.items()))
    spec = replace(spec, machine=(("target", target),) if target else ())
    entry: _Entry = {"spec": str(spec), "prefix": str(installed.prefix)}
    if is_compiler(build.recipe, site):
        programs = ProvidedSoftware.model_construct(prefix=entry["prefix"]).programs(name)
        entry["extra_attributes"] = {"compilers": programs}
    edges, others = [], []
    for link in _links(installed):
        other = link.provided and _external(link.provided_as, link.provided, site)
        key = other["id"] if other else link.build and installed.flat_names[link.build]
        others += [other] if other else []
        if key and (edge := _edge(link, build)):
            edges.append({"id": key, **edge})
    entry |= {"id": installed.flat_names[build], "dependencies": edges}
    virtuals = [each.name for each in build.provides if each.name in collections().virtuals]
    own_target = target if build.partition != "common" else None
    return OfferedInstallation(
        {"own": entry, "provided": others, "provides": virtuals, "target": own_target}
    )


def _links(installed: ReusableBuild) -> Iterator[ResolvedDependency]:
    build = installed.build
    yield from build.links
    compiler = installed.stack.site.provided_compiler(build.compiler)
    if compiler and build.compiler and build.recipe.compiled_languages and not build.own_compiler:
        name = compiler_package(compiler_name(build.compiler.name))
        yield ResolvedDependency(
            name, frozenset(["build"]), provided=compiler, provided_as=name, compiles=True
        )


def offered_by_site(site: Site) -> dict[str, Any]:
    entries, providers = [], []
    for key, each in ((key, each) for key, own in site.provided.items() for each in own):
        if entry := _external(key, each, site):
            entries.append(entry)
            virtuals = collections().virtuals.intersection([key, *each.provides])
            providers += [[virtual, _name(entry)] for virtual in sorted(virtuals)]
    target = site.target and nearest_target(site.target, site.compiler)
    return {"provided": entries, "providers": providers, "target": target}


def _external(key: str, provided: ProvidedSoftware, site: Site) -> _Entry | None:
    """For what the site provides. A Python package would need a Python that may not be known."""
    if not provided.is_external or provided.unknown_to_spack:
        return None
    spec = replace(provided_spec(key, provided, site), compiler=None, dependencies=())
    if spec.name not in collections().spack or spec.name.startswith("py-"):
        return None
    entry = external_entry(spec, provided, site, with_fortran=True)
    return {**entry, "id": f"provided-{digest(json.dumps(entry))}", "dependencies": []}


def _edge(link: ResolvedDependency, build: Build) -> _Entry:
    """Only what a user's build must share with it: the compiler, libraries and Python."""
    if link.compiles:
        return {"deptypes": ["build"], "virtuals": ",".join(build.recipe.compiled_languages)}
    is_python = link.name == "python" or (link.name.startswith("py-") and link.build)
    if not ("link" in link.types or (is_python and link.at_run_time)):
        return {}
    virtuals = {"virtuals": link.name} if link.name in collections().virtuals else {}
    return {"deptypes": sorted(link.types - {"test"}), **virtuals}


def user_setup(audiences: Sequence[Audience], syntax: str) -> UserSetup:
    facts = [each for audience in audiences for each in audience.facts if each]
    provided = {entry["id"]: entry for each in facts for entry in each["provided"]}
    known = {*provided, *(each["own"]["id"] for each in facts if "own" in each)}
    includes: list[_Entry] = [{"path": "/etc/spack", "optional": True}]
    files, statements = {}, {}
    for audience in audiences:
        entries = [_within(each["own"], known) for each in audience.facts if "own" in each]
        packages = _packages([*entries, *(() if audience.name else provided.values())])
        if not audience.name:
            packages["all"] = _preferences([each for each in audience.facts if each])
        folder, variable = f"tree{audience.name}", f"STACKGEN_USER_LICENCE_{audience.name}"
        files[f"{folder}/packages.yaml"] = _yaml({"packages": packages})
        # Spack 1.2 writes no module for an external, and would still have others load it.
        specs = [x["spec"] for each in packages.values() for x in each.get("externals", ())]
        excluded = {"default": {"tcl": {"exclude": specs}}}
        files[f"{folder}/modules.yaml"] = _yaml({"modules": excluded})
        includes.append(
            {"path": folder, **({"when": f'"{variable}" in env'} if audience.name else {})}
        )
        statements[audience.name] = [set_variable(variable, ["1"])] if audience.name else []
    modules = {
        "enable": ["tcl"],
        "arch_folder": False,
        "roots": {"tcl": f"${_USERS_FOLDER}/modules"},
        # `hide_implicits` would write a command on which Lmod 8.6 fails.
        # With `defaults`, a name loads its latest build, not the one with the highest hash.
        "tcl": {"all": {"autoload": "run"}, "defaults": ["@:"]},
    }
    config = {
        "install_tree": {"root": f"${_USERS_FOLDER}/software"},
        "source_cache": f"${_USERS_FOLDER}/sources",
    }
    files |= {
        "include.yaml": _yaml({"include": includes}),
        "config.yaml": _yaml({"config": config}),
        "modules.yaml": _yaml({"modules": {"default": modules}}),
    }
    common = [
        set_variable("SPACK_SYSTEM_CONFIG_PATH", [OWN_FOLDER]),
        prepend_path("MODULEPATH", [USERS_FOLDER, "/modules"]),
    ]
    return UserSetup(common, statements, files)


def _name(entry: _Entry) -> str:
    return re.split(r"[@+~ ]", entry["spec"], maxsplit=1)[0]


def _within(entry: _Entry, known: set[str]) -> _Entry:
    return entry | {"dependencies": [x for x in entry["dependencies"] if x["id"] in known]}


def _packages(entries: Sequence[_Entry]) -> dict[str, Any]:
    packages: dict[str, Any] = {}
    for entry in entries:
        packages.setdefault(_name(entry), {"externals": []})["externals"].append(entry)
    return packages


def _preferences(facts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    providers: dict[str, dict[str, None]] = {}
    built = [(x, _name(each["own"])) for each in facts for x in each.get("provides", ())]
    for virtual, name in (*built, *(pair for each in facts for pair in each.get("providers", ()))):
        providers.setdefault(virtual, {})[name] = None
    # A build's target allows for all of its compilers, so it goes before the site's.
    of_builds = {each["target"] for each in facts if "own" in each} - {None}
    targets = sorted(of_builds or {each["target"] for each in facts} - {None})
    return {"providers": {name: list(own) for name, own in providers.items()}, "target": targets}


def _yaml(document: Mapping[str, Any]) -> str:
    """JSON is YAML too, and far quicker to write for thousands of entries."""
    return f"{json.dumps(document, indent=1)}\n"
