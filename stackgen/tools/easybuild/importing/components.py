"""An easyconfig's extensions and components as a recipe's `components`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from stackgen.model.text import escape
from stackgen.tools.easybuild.importing.downloads import Extension, as_list
from stackgen.tools.easybuild.importing.needs import DependencyCollector
from stackgen.tools.easybuild.importing.parameters import ParameterError, PendingParameters
from stackgen.tools.easybuild.importing.parts import ConvertedPart, convert_part
from stackgen.tools.easybuild.importing.patches import SiblingFiles
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.importing.steps import STEP_PARAMETERS
from stackgen.tools.easybuild.importing.tables import has_own_easyblock
from stackgen.tools.easybuild.importing.templates import resolve
from stackgen.tools.easybuild.importing.texts import TextConverter
from stackgen.tools.importing.versioning import without_empty

BUNDLES = {"Bundle": None, "PythonBundle": "PythonPackage", "PerlBundle": "PerlModule"}
"""The easyblocks that have no source of their own, each with that of its extensions."""
PARAMETERS = (
    *("exts_list", "exts_default_options", "exts_defaultclass"),
    *("components", "default_component_specs", "default_easyblock"),
)

_LABEL = re.compile(r"\w[\w.,+~@#=:-]*", re.ASCII)


@dataclass(frozen=True, slots=True)
class ImportedComponent:
    name: str
    version: str
    part: ConvertedPart

    @property
    def has_source(self) -> bool:
        origin = self.part.origin
        return bool(origin and origin.url and _LABEL.fullmatch(self.version))

    def entry(self, system: str) -> dict[str, Any] | None:
        """Its keys in the recipe. One that only EasyBuild can build has its source alone."""
        if not (self.has_source and (origin := self.part.origin) and origin.url):
            return None
        url, *mirrors = (self._pattern(each) for each in (origin.url, *origin.mirrors))
        keys = {"version": self.version, "url": url, "mirrors": mirrors, "sha256": origin.sha256}
        keys |= {"type": origin.type, "subdir": self.part.subdir, "patches": self.part.patches}
        return without_empty(keys) | (self.part.build or {"system": system})

    def _pattern(self, url: str) -> str:
        folder, _, file = escape(url).rpartition("/")
        if len(self.version) > 2:
            file = file.replace(self.version, "{version}")
        return f"{folder}/{file}"


def components_of(
    config: Easyconfig,
    extensions: list[Extension],
    needs: DependencyCollector,
    files: SiblingFiles,
    source_is_last: bool,
) -> Iterator[ImportedComponent]:
    """With `source_is_last`, the last one is to be the recipe's own source."""
    parameters = config.parameters
    inherited = {name: parameters[name] for name in STEP_PARAMETERS if name in parameters}
    usual = {
        "exts_list": parameters.get("exts_defaultclass") or BUNDLES.get(parameters["easyblock"]),
        "components": parameters.get("default_easyblock"),
    }
    for extension in extensions:
        is_source = source_is_last and extension is extensions[-1]
        given = PendingParameters(inherited | extension.options)
        easyblock = given.take("easyblock") or usual[extension.parameter]
        if extension.parameter == "exts_list" and "easyblock" not in extension.options:
            easyblock = None if has_own_easyblock(extension.name) else easyblock
        if extension.parameter == "components":
            _start_below_the_top(given, extension)
        # As the recipe's own source, its `{version}` would be the bundle's.
        texts = TextConverter(extension.templates, needs, not is_source)
        shares_variables = not is_source or len(extensions) == 1
        part = convert_part(easyblock, given, extension.entries, texts, files, shares_variables)
        if part.build:
            part.faults += [ParameterError(n, "only EasyBuild has it") for n in given.untaken()]
        name = re.sub(r"[^\w.-]+", "-", extension.name, flags=re.ASCII).strip("_.-") or "part"
        component = ImportedComponent(name, extension.version, part)
        if not (part.faults or is_source or component.has_source):
            part.faults.append(
                ParameterError("sources", "a component must be an archive or a file")
            )
        part.faults = [
            ParameterError(extension.parameter, f"{extension.name}: {fault}")
            for fault in part.faults
        ]
        yield component


def _start_below_the_top(given: PendingParameters, extension: Extension) -> None:
    """A component's `start_dir` starts in the folder that all are unpacked in."""
    start = given.peek("start_dir")
    if isinstance(start, str) and not start.startswith("%(builddir)s"):
        top = resolve(start, extension.templates).partition("/")[0]
        names = [str(getattr(each, "name", "")) for each in as_list(extension.entries[0])]
        if extension.version in top or any(name.startswith(f"{top}.") for name in names):
            given.put("start_dir", start.partition("/")[2])
        else:
            given.put("start_dir", f"%(builddir)s/{start}")
