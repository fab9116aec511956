"""Finds the easyconfigs that others depend on, for `import --robot`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stackgen.model.spec import package_key
from stackgen.model.toolchains import subtoolchains
from stackgen.model.tools import Toolchain
from stackgen.tools.easybuild.importing import dependencies
from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.known import KnownSoftware
from stackgen.tools.easybuild.importing.lookup import folders_for, public_files
from stackgen.tools.easybuild.importing.naming import versions_of
from stackgen.tools.easybuild.importing.reading import Easyconfig


def needed_files(
    config: Easyconfig, known: KnownSoftware
) -> Iterator[tuple[str, str, Path | None]]:
    """Each dependency that the project lacks: its name, its pin, and its file if there is one."""
    for key in dependencies.KEYS:
        for dependency in as_list(config.get(key)):
            if not isinstance(pin := _parts(dependency), dict):
                continue
            software = pin["name"]
            if known.rebase:
                if dependencies.comes_with_compiler(key, software) or known.is_supplied(software):
                    continue
            elif _is_there(pin, known):
                continue
            file = _pinned_file(config, pin) or (_newest_file(software) if known.rebase else None)
            yield software, f"{software}/{pin['version']}{pin.get('suffix', '')}", file


def wrapped_file(wrapper: Easyconfig) -> Path | None:
    """That of the module for which a `ModuleRC` easyconfig is another name."""
    pin = _parts(next(iter(as_list(wrapper.get("dependencies"))), None))
    return _pinned_file(wrapper, pin) if pin else None


def _parts(dependency: Any) -> dict[str, str] | None:
    pin = dependencies.exact(dependency)
    if isinstance(pin, str):
        return dict(zip(("name", "version"), pin.split("/", 1), strict=True))
    return pin if pin and "name" in pin else None


def _is_there(pin: dict[str, str], known: KnownSoftware) -> bool:
    """Whether the site provides the software to EasyBuild, or the project has this version."""
    key = package_key(pin["name"])
    entries = [known.supply.provided.get(name) for name in known.counterpart(pin["name"]).names]
    if entries and all(entry and not entry.unknown_to_easybuild for entry in entries):
        return True
    package = known.supply.package(key)
    return package is not None and any(
        package.recipe.version_in("easybuild", version) == pin["version"]
        for version in package.recipe.versions
    )


def _pinned_file(config: Easyconfig, pin: dict[str, str]) -> Path | None:
    spelled = pin.get("toolchain") or dependencies.toolchain_name(config.get("toolchain"))
    own = Toolchain.parse(spelled or "system")
    folders = list(folders_for(config.path, pin["name"]))
    for toolchain in (own, *subtoolchains(own)):
        name = f"{pin['name']}-{pin['version']}{toolchain.label}{pin.get('suffix', '')}.eb"
        for folder in folders if "/" not in name else ():
            if (folder / name).is_file():
                return folder / name
    return None


def _newest_file(software: str) -> Path | None:
    labels = {
        file: file.stem.removeprefix(f"{software}-").partition("-")[0]
        for file in public_files(software)
    }
    versions = versions_of(labels.values())
    return max(labels, key=lambda file: (versions[labels[file]], -len(file.name)), default=None)
