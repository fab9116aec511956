"""What one easyconfig says in the recipe's terms, and what keeps Spack from building it."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackgen.errors import InputError
from stackgen.model.origin import Origin
from stackgen.model.source import Pin
from stackgen.model.spec import package_key
from stackgen.model.text import Text
from stackgen.model.versions import Version
from stackgen.systems import SYSTEMS
from stackgen.tools.easybuild.importing import dependencies
from stackgen.tools.easybuild.importing.cosmetic_parameters import is_idle
from stackgen.tools.easybuild.importing.difference import DOWNLOADS
from stackgen.tools.easybuild.importing.downloads import (
    RECORDED_CHECKSUMS,
    Entry,
    as_list,
    own_entries,
    patches_of_members,
)
from stackgen.tools.easybuild.importing.known import Known
from stackgen.tools.easybuild.importing.lookup import folders_for
from stackgen.tools.easybuild.importing.patches import find_file, patch_level
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.importing.tables import tables
from stackgen.tools.easybuild.importing.texts import COMPILER_VARIABLES, Texts
from stackgen.tools.importing.drafts import read_file, validated
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.options import option_of
from stackgen.tools.importing.report import Note
from stackgen.tools.importing.versioning import describe_pin

_OF_EASYBLOCK = {block: name for name, system in SYSTEMS.items() for block in system.easyblocks}
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_BOOTSTRAP = re.compile(
    r"( *(NOCONFIGURE=\w+ )?((sh |bash )?(\./)?(autogen|bootstrap)(\.sh)?|auto(re)?conf)"
    r"( -[\w-]+)* *&&)+ *"
)
_FORTRAN = re.compile(r"(?i:fortran)|\b(FC|F77|F90|FC?FLAGS)\b|\.mod\b")

Place = tuple[str, ...]


class Projection:
    """`lists` and `values` hold the recipe's entries, each by its place in the recipe."""

    def __init__(
        self,
        config: Easyconfig,
        version: Version,
        known: Known,
        folders: Sequence[Path],
    ) -> None:
        """`folders` are those of the package's other easyconfigs."""
        self.config, self.version, self._folders = config, version, folders
        easyblock = config.parameters.get("easyblock")
        self.system_name = _OF_EASYBLOCK.get(str(easyblock), "native")
        self.system = SYSTEMS[self.system_name]
        self.origin: Origin | None = None
        self.lists: dict[Place, list[Any]] = {}
        self.values: dict[Place, str] = {}
        self.bootstrap = ""
        """The shell command that generates `configure`."""
        self.files: dict[str, bytes] = {}
        self.entries = own_entries(config)
        self._unknown: set[str] = set()
        self.obstacles: list[Note] = []
        self.is_neutral = True
        """Whether the recipe's own keys say all that changes the installation."""
        self.left_behind = list(config.left_behind)
        if self.system.is_native:
            what = f"the easyblock {easyblock}" if easyblock else "the software's own easyblock"
            self._block("easyblock" if easyblock else "name", f"only EasyBuild has {what}")
        roots = self._dependencies(known)
        self._texts = Texts(config.templates, roots, str(version) == config.version)
        self._downloads()
        converters: dict[str, Callable[[Any], None]] = {
            "build_shared_libs": self._shared_libraries,
            "configopts": self._options,
            "modextrapaths": self._module_paths,
            "modextravars": self._module_variables,
            "preconfigopts": self._environment,
            "sanity_check_commands": self._sanity_commands,
            "sanity_check_paths": self._sanity_paths,
            "srcdir": self._subdir,
            "start_dir": self._subdir,
        }
        defaults = tables().defaults
        for name, value in config.parameters.items():
            if name in DOWNLOADS or name in dependencies.KEYS or value == defaults.get(name, self):
                continue
            try:
                if name in converters:
                    converters[name](value)
                elif not is_idle(name, value):
                    raise UnknownError("only EasyBuild has it")
            except UnknownError as error:
                self._block(name, f"{name}: {error}")

    @property
    def is_portable(self) -> bool:
        return not (self.obstacles or self.left_behind)

    @property
    def for_spack(self) -> object:
        """All that decides what Spack installs."""
        source = self.origin and (self.origin.sha256 or self.origin)
        patches = self.lists.get(("patches",))
        return self.system, source, patches, self.values, self.bootstrap, self.runtime_dependencies

    @property
    def runtime_dependencies(self) -> list[str]:
        """Tools that only the build runs, such as pkgconf for pkg-config, leave no trace."""
        entries = self.lists["dependencies",]
        return sorted(repr(e) for e in entries if isinstance(e, str) or e["type"] != "build")

    @property
    def needs_fortran(self) -> bool:
        """Packages with Fortran in them say so, or are built above the core compilers."""
        core = self.config.parameters["toolchain"]["name"] in ("system", "GCCcore")
        compiled = self.system.configures
        return compiled and (not core or bool(_FORTRAN.search(repr(self.config.parameters))))

    def forget_unknown_dependencies(self) -> None:
        """Drop what would name, in a package for Spack, something that Spack does not have."""
        names = [e if isinstance(e, str) else e["spec"] for e in self.lists["dependencies",]]
        entries = zip(names, self.lists["dependencies",], strict=True)
        self.lists["dependencies",] = [e for name, e in entries if name not in self._unknown]
        self.values = {
            place: value
            for place, value in self.values.items()
            if not any(f"{{{name}.prefix}}" in value for name in self._unknown)
        }

    def _block(self, parameter: str, reason: str) -> None:
        self.is_neutral = False
        self.obstacles.append(self.config.note(parameter, reason))

    def _dependencies(self, known: Known) -> dict[str, str]:
        found: dict[str, bool] = {}
        roots: dict[str, str] = {}
        for key, name in dependencies.named(self.config):
            build_only = key == "builddependencies"
            if name is None or not package_key(name):
                self._block(key, f"{key}: one is an external module, or differs by architecture")
            elif not dependencies.comes_with_compiler(key, name):
                counterpart = known.counterpart(name)
                theirs = counterpart.names
                if counterpart.obstacle:
                    self._unknown.update(theirs)
                    self.obstacles.append(self.config.note(key, counterpart.obstacle))
                found |= {each: build_only and found.get(each, True) for each in theirs}
                roots |= {name: theirs[0]} if len(theirs) == 1 else {}
        toolchain = self.config.parameters["toolchain"]["name"]
        if toolchain not in known.names.toolchains:
            self._block("toolchain", f"what {toolchain} brings is not known; add it with --names")
        elif self.system.configures:
            brought = known.names.toolchains[toolchain]
            found |= {n: False for n in brought if not known.rebase or known.supply.has(n)}
        if package_key(self.config.name) in found:
            self._block("dependencies", "it depends on another version of itself")
            del found[package_key(self.config.name)]
        self.lists["dependencies",] = [dependencies.recipe_entry(*each) for each in found.items()]
        return {name: key for name, key in roots.items() if key in found}

    def _downloads(self) -> None:
        sources, patches = self.entries
        first = sources[0] if sources else None
        self.origin = _usable(first.origin) if first else None
        if not (first and self.origin):
            self._block("sources", "it has no source that a URL or a git revision leads to")
        elif len(sources) > 1 or first.details.keys() & {"extract_cmd", "alt_location"}:
            self._block("sources", "only EasyBuild knows how to unpack its sources")
        elif self.origin.url and not self.origin.extension:
            self._block("sources", "its source is not an archive")
        elif self.origin.url and first.checksums and not self.origin.sha256:
            self._block("checksums", "its checksum is not a sha256")
        for entry in patches + patches_of_members(self.config):
            # What is to be copied, and has a checksum, may be one of the downloads.
            downloaded = "copy" in entry.details and entry.origin.url and entry.checksums
            needed_by = "patches" if "patches" in self.config.places else "exts_list"
            elsewhere, sha256 = entry.details.get("alt_location"), entry.origin.sha256
            self._keep(entry.name, "" if downloaded else needed_by, elsewhere, sha256)
        recorded = self.config.path.with_name(RECORDED_CHECKSUMS)
        if "checksums" not in self.config.parameters and (content := read_file(recorded)):
            self.files[RECORDED_CHECKSUMS] = content
        for name in as_list(self.config.get("tests")):
            self._keep(str(name), "tests")
        try:
            self.lists["patches",] = [self._patch(entry) for entry in patches]
        except UnknownError as error:
            self._block("patches", str(error))

    def _keep(
        self, name: str, needed_by: str, elsewhere: object = "", sha256: str | None = None
    ) -> None:
        if re.match(r"(https?|ftp)://|/|%\(", name):
            return
        folders = folders_for(self.config.path, str(elsewhere or self.config.name), self._folders)
        if (content := find_file(name, folders, sha256)) is not None:
            self.files[name] = content
        elif needed_by:
            self.left_behind.append(self.config.note(needed_by, f"the file {name} was not found"))

    def _patch(self, entry: Entry) -> Any:
        content = self.files.get(entry.name)
        if content is None or entry.details.keys() - {"name", "level"}:
            raise UnknownError(f"only EasyBuild knows how to apply {entry.name}")
        if entry.origin.sha256 not in (None, hashlib.sha256(content).hexdigest()):
            raise UnknownError(f"{entry.name} does not have its checksum")
        level = entry.details.get("level", patch_level(content, self.config.name))
        if type(level) is not int or not 0 <= level < 20 or not entry.name.endswith(".patch"):
            raise UnknownError(f"the level of {entry.name} cannot be told without the source")
        return entry.name if level == 1 else {"file": entry.name, "level": level}

    def _options(self, value: Any) -> None:
        if not self.system.configures:
            raise UnknownError("only EasyBuild has it")
        options: dict[Place, str] = {}
        for word in self._texts.words(value):
            option = option_of(self.system, word)
            if not option or ("build", "options", option[0]) in options:
                raise UnknownError(f"{word.plain[:40]} is not an option, or is one twice")
            options["build", "options", option[0]] = self._shared(option[1], "configopts")
        self.values |= options

    def _shared(self, text: Text, parameter: str) -> str:
        for placeholder in text.placeholders:
            if placeholder.kind == "env" and placeholder.name not in COMPILER_VARIABLES:
                self._block(parameter, f"{parameter}: Spack does not set ${placeholder.name}")
        return str(text)

    def _shared_libraries(self, value: Any) -> None:
        if not (option := self.system.easybuild_switches.get("build_shared_libs")):
            raise UnknownError("only EasyBuild has it")
        if value is not None:
            self.values["build", "options", option] = self.system.switch_words[not value]

    def _environment(self, value: Any) -> None:
        """Variables that are exported or set for the configure command, or a bootstrap."""
        if not self.system.configures or not isinstance(value, str):
            raise UnknownError("only EasyBuild has it")
        if self.system.has_bootstrap and _BOOTSTRAP.fullmatch(value):
            self.bootstrap = value.strip().removesuffix("&&").strip()
            return
        variables: dict[Place, str] = {}
        for command in value.split("&&"):
            for word in self._texts.words(command.strip().removeprefix("export ")):
                option = option_of(SYSTEMS["make"], word)
                if not (option and _IDENTIFIER.fullmatch(option[0])):
                    raise UnknownError("it runs a command")
                variables["build", "env", option[0]] = self._shared(option[1], "preconfigopts")
        self.values |= variables

    def _path(self, value: Any) -> str:
        text = self._texts.text(value)
        parts = text.plain.split("/")
        if (
            parts[0] in ("", ".")
            or ".." in parts
            or any(p.kind != "version" for p in text.placeholders)
        ):
            raise UnknownError("it is not a plain relative path")
        return str(text)

    def _subdir(self, value: Any) -> None:
        if ("source", "subdir") in self.values or self.system.is_native:
            raise UnknownError("only EasyBuild has it")
        self.values["source", "subdir"] = self._path(value)

    def _sanity_paths(self, value: Any) -> None:
        """Spack has no wildcards, so paths with them are EasyBuild's alone."""
        for kind in ("files", "dirs") if isinstance(value, dict) else ():
            entries = self.lists["sanity", kind] = []
            for entry in as_list(value.get(kind)):
                with suppress(UnknownError):
                    paths = [self._path(each) for each in as_list(entry)]
                    if paths and not re.search(r"[*?[]", "\n".join(paths)):
                        entries.append(paths[0] if isinstance(entry, str) else {"any_of": paths})

    def _sanity_commands(self, value: Any) -> None:
        commands = self.lists["sanity", "commands"] = []
        for command in as_list(value):
            with suppress(UnknownError):
                if (text := str(self._texts.text(command))).strip() and not re.search(
                    r"\$\{?EB", text
                ):
                    commands.append(text)

    def _module_variables(self, value: Any) -> None:
        for name, text in _named(value):
            self.values["module", "env", name] = str(self._texts.text(text))

    def _module_paths(self, value: Any) -> None:
        for name, folders in _named(value):
            paths = folders if isinstance(folders, list | tuple) else [folders]
            self.lists["module", "paths", name] = [self._path(p) if p else "." for p in paths]


def _named(value: Any) -> list[tuple[str, Any]]:
    if not (isinstance(value, dict) and all(_IDENTIFIER.fullmatch(str(key)) for key in value)):
        raise UnknownError("only EasyBuild has these variables")
    return [(str(key), item) for key, item in value.items()]


def _usable(origin: Origin) -> Origin | None:
    """`origin`, if a recipe can hold it."""
    if not (origin.url or origin.tag or origin.commit) or "%(" in repr(origin):
        return None
    try:
        validated(Pin, describe_pin(origin))
    except InputError:
        return None
    return origin
