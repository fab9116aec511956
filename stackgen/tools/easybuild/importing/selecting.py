"""Applies an import's selection: easystacks before files are read, the rest after."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import yaml

from stackgen.errors import InputError, Problem
from stackgen.loading.document import LOADER, read_bytes
from stackgen.model.spec import Spec, package_key
from stackgen.tools.easybuild.configuration import changes_the_build
from stackgen.tools.easybuild.importing.dependencies import toolchain_name
from stackgen.tools.easybuild.importing.lookup import public_file
from stackgen.tools.easybuild.importing.naming import versions_of
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.importing.selection import ImportFilter

NEWEST = "newest"


def listed_files(easystacks: Sequence[Path], found: Sequence[Path]) -> list[Path]:
    """The files that the easystacks name: from `found`, beside the easystack, or public ones."""
    by_name = {file.name: file for file in reversed(found)}
    files, problems = [], []
    for easystack in easystacks:
        for line, entry in _entries(easystack):
            name = entry if entry.endswith(".eb") else f"{entry}.eb"
            beside = easystack.parent / name
            if file := by_name.get(name) or (beside if beside.is_file() else public_file(name)):
                files.append(file)
            else:
                remedy = "give the folder that holds it as a PATH"
                problems.append(Problem(f"{name} was not found", str(easystack), (), remedy, line))
    if problems:
        raise InputError(*problems)
    return list(dict.fromkeys(files))


def _entries(easystack: Path) -> Iterator[tuple[int, str]]:
    """Each entry's line and name. An option that the recipe would lose is refused."""

    def refuse(message: str, line: int) -> InputError:
        remedy = "an easystack has `easyconfigs:`, with a list of file names"
        return InputError(Problem(message, str(easystack), remedy=remedy, line=line))

    try:
        root = yaml.compose(read_bytes(easystack), LOADER)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise refuse("this is not valid YAML", mark.line + 1 if mark else 1) from None
    pairs = root.value if isinstance(root, yaml.MappingNode) else ()
    listed = next((value for key, value in pairs if key.value == "easyconfigs"), None)
    if not isinstance(listed, yaml.SequenceNode):
        raise refuse("it lists no easyconfigs", 1)
    for entry in listed.value:
        name = entry.value[0][0] if isinstance(entry, yaml.MappingNode) and entry.value else entry
        if not isinstance(name, yaml.ScalarNode):
            raise refuse("this entry is not a file name", entry.start_mark.line + 1)
        for key, value in _options(entry):
            if changes_the_build(str(key.value), value.value):
                message = f"{name.value}: --easystack cannot carry over the option {key.value}"
                remedy = "remove it; or give the easystack as a PATH, to make `collection` entries"
                line = key.start_mark.line + 1
                raise InputError(Problem(message, str(easystack), remedy=remedy, line=line))
        yield name.start_mark.line + 1, name.value


def _options(node: yaml.Node, depth: int = 2) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    """Those of an entry, whether `options` stands below its name or beside it."""
    for key, value in node.value if depth and isinstance(node, yaml.MappingNode) else ():
        if key.value == "options" and isinstance(value, yaml.MappingNode):
            yield from value.value
        else:
            yield from _options(value, depth - 1)


class EasyconfigSelector:
    """Picks among the easyconfigs of one software."""

    def __init__(self, selection: ImportFilter) -> None:
        self._toolchains = selection.toolchains
        self._newest = NEWEST in selection.versions
        self._specs = [version_spec(text) for text in selection.versions if text != NEWEST]

    def __call__(self, configs: list[Easyconfig]) -> list[Easyconfig]:
        if self._toolchains:
            configs = list(filter(self._has_toolchain, configs))
        if not (configs and (self._specs or self._newest)):
            return configs
        versions = versions_of(config.version for config in configs)
        name = package_key(configs[0].name)
        # A spec with a name speaks of that software alone, and wins over those with none.
        own = [spec for spec in self._specs if spec.name == name]
        ranges = [spec.versions for spec in own or self._specs if spec.name in ("", name)]
        fitting = [
            version
            for version in versions.values()
            if not ranges or any(span is None or version in span for span in ranges)
        ]
        chosen = set(sorted(fitting)[-1:] if self._newest else fitting)
        return [config for config in configs if versions[config.version] in chosen]

    def _has_toolchain(self, config: Easyconfig) -> bool:
        toolchain = toolchain_name(config.get("toolchain")) or ""
        spellings = (toolchain, toolchain.partition("/")[0], toolchain.replace("/", "-"))
        return any(fnmatchcase(each, wanted) for each in spellings for wanted in self._toolchains)


def version_spec(text: str) -> Spec:
    name, _, versions = text.rpartition("@")
    try:
        return Spec.parse(f"{package_key(name)}@{versions}")
    except ValueError as error:
        remedy = "write a range such as 1.3:, a spec such as zlib@1.3, or newest"
        raise InputError(Problem(f"--version {text}: {error}", remedy=remedy)) from None
