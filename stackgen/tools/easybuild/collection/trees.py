"""Finds what `eb` has installed in a folder, flat or in a hierarchy. It only reads."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from stackgen.errors import InputError
from stackgen.model.adopted import AdoptedInstallation
from stackgen.model.collected import AT_RUN_TIME
from stackgen.support.digests import sha256
from stackgen.support.files import list_folder, read_file
from stackgen.tools.easybuild.collection.reading import (
    module_of,
    other_names,
    patches_in,
    prerequisites,
    read,
    toolchain_of,
)
from stackgen.tools.easybuild.collection.robot import RobotPath
from stackgen.tools.easybuild.importing.downloads import own_entries
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.found import AdoptableInstallation, RefusedInstallation, one_line
from stackgen.tools.module_text import loads_in

_ROOT = re.compile(r'^(?:local root = "|set root )([^\s"]+)', re.MULTILINE)
_NOT_SOFTWARE = {"modules", "sources", "build", "ebfiles_repo", "containers", "packages"}
_MOST_LEVELS = 8


@dataclass(frozen=True)
class _ModuleFile:
    path: Path
    loads: tuple[str, ...]

    @property
    def name(self) -> str:
        """What loads it, once its level is open."""
        return f"{self.path.parent.name}/{self.path.name.removesuffix('.lua')}"


def installed_in(
    top: Path, module_folders: Sequence[Path], known: Mapping[str, AdoptedInstallation]
) -> Iterator[AdoptableInstallation | RefusedInstallation]:
    """`known` has what is adopted already, by address."""
    configs: dict[str, tuple[Path, Easyconfig]] = {}
    for prefix in _prefixes(top / "software" if (top / "software").is_dir() else top):
        if isinstance(prefix, RefusedInstallation):
            yield prefix
            continue
        try:
            config = read(easyconfig_in(prefix))
        except InputError as error:
            yield RefusedInstallation(prefix, error.problems[0].message)
        except OSError as error:
            yield RefusedInstallation(prefix, f"{error.filename}: {error.strerror}")
        else:
            if (first := configs.setdefault(module_of(config), (prefix, config))[0]) != prefix:
                yield RefusedInstallation(prefix, f"{first} has the same module name")
    usual = [each for each in (top / "modules", top.parent / "modules") if each.is_dir()][:1]
    files = _module_files(module_folders or usual) if configs else {}
    tree = _EasyBuildTree(configs, files, known)
    for module, (prefix, config) in configs.items():
        try:
            yield tree.found(module, prefix, config)
        except InputError as error:
            yield RefusedInstallation(prefix, error.problems[0].message)
        except ValidationError as error:
            yield RefusedInstallation(
                prefix, error.errors()[0]["msg"].removeprefix("Value error, ")
            )


def easyconfig_in(prefix: Path) -> Path:
    """The copy that EasyBuild keeps of the file that it built from."""
    folder = prefix / "easybuild"
    files = [folder / name for name in list_folder(folder) if name.endswith(".eb")]
    if not files:
        raise InputError("it has no easyconfig, so eb did not finish it")
    return max(files, key=os.path.getmtime)


class _EasyBuildTree:
    def __init__(
        self,
        configs: Mapping[str, tuple[Path, Easyconfig]],
        files: Mapping[str, _ModuleFile],
        known: Mapping[str, AdoptedInstallation],
    ) -> None:
        self._configs, self._files, self._known = configs, files, known
        self._robot = RobotPath((), {})

    def found(self, module: str, prefix: Path, config: Easyconfig) -> AdoptableInstallation:
        is_alias = config.get("easyblock") == "ModuleRC"
        wanted = [x for x in prerequisites(config, self._robot) if x.types == AT_RUN_TIME]
        met = [(need, next(filter(self._has, need.addresses), None)) for need in wanted]
        needs = [address for need, address in met if address and not need.is_external]
        if not (file := self._file(needs[0] if is_alias and needs else module)):
            raise InputError("no module leads to it; name the folder of modules with --modules")
        loads = {name.replace("/.", "/") for name in file.loads}
        for need, address in () if is_alias else met:
            # One that its module does not load was filtered out when it was built.
            is_loaded = any(a == n or a.startswith(f"{n}-") for a in need.addresses for n in loads)
            if is_loaded and not (address or need.is_external or need.may_be_external):
                raise InputError(f"it loads {need.addresses[0]}, which is not in this tree")
        if not is_alias:
            short = {self._old_name(each) for each in needs}
            needs += (each for each in sorted(loads - short) if self._has(each))
        sources = own_entries(config)[0]
        origin = sources[0].origin if sources else None
        known_as, provides = other_names(config.name)
        name = module if is_alias else file.name
        adopted = AdoptedInstallation(
            tool="easybuild",
            name=config.name,
            version=config.version,
            prefix=str(prefix),
            module=module,
            needs=tuple(dict.fromkeys(needs)),
            toolchain=str(toolchain_of(config)),
            suffix=config.get("versionsuffix", ""),
            module_file=str(file.path),
            old_module=name if name != module else None,
            provides=provides,
            known_as=known_as,
            description=one_line(config.get("description")),
            homepage=one_line(config.get("homepage")),
            url=one_line(origin and origin.url),
            sha256=origin and origin.sha256,
            patches={
                one_line(name): sha256(text)
                for name, text in patches_in(config, [config.path.parent]).items()
            },
        )
        return AdoptableInstallation(adopted, hidden="/." in name)

    def _has(self, module: str) -> bool:
        return module in self._configs or module in self._known

    def _file(self, module: str) -> _ModuleFile | None:
        prefix = self._configs[module][0] if module in self._configs else self._known[module].prefix
        return self._files.get(os.path.realpath(prefix))

    def _old_name(self, module: str) -> str:
        file = self._file(module)
        return file.name.replace("/.", "/") if file else module


def _prefixes(top: Path) -> Iterator[Path | RefusedInstallation]:
    pending = [(top, 0)]
    while pending:
        folder, level = pending.pop()
        try:
            with os.scandir(folder) as entries:
                names = sorted(x.name for x in entries if x.is_dir(follow_symlinks=not level))
        except OSError as error:
            yield RefusedInstallation(folder, f"it cannot be read: {error.strerror}")
            continue
        if level > 1 and "easybuild" in names:
            yield folder
        elif level > 1 and {"bin", "lib", "include"} & set(names):
            yield RefusedInstallation(
                folder, "it has no folder easybuild/, so eb did not finish it"
            )
        elif level < _MOST_LEVELS:
            own = (
                n for n in names if not (n.startswith(".") or (not level and n in _NOT_SOFTWARE))
            )
            pending += [(folder / name, level + 1) for name in reversed(list(own))]


def _module_files(folders: Sequence[Path]) -> dict[str, _ModuleFile]:
    """By the real path of the prefix. The folders for module classes hold only links."""
    found: dict[str, _ModuleFile] = {}
    for top in folders:
        for parent, children, names in os.walk(top):
            children.sort()
            # Lmod takes a Lua file before a Tcl one.
            for name in sorted(names, key=lambda each: (not each.endswith(".lua"), each)):
                path = Path(parent, name)
                if ".bak_" in name or path.is_symlink() or not os.access(path, os.R_OK):
                    continue
                text = read_file(path).decode(errors="replace")
                if root := _ROOT.search(text):
                    found.setdefault(os.path.realpath(root[1]), _ModuleFile(path, loads_in(text)))
    return found
