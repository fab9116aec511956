"""The model's values as JSON, under names that belong to the stored format and not to Python.

`COUNTED` and `NOT_COUNTED` together name every field of these classes, which a test checks, so a
new field cannot be forgotten. A field at its default does not count, so adding one rebuilds
nothing. To rename a field, write `stored:renamed` here.
"""

import dataclasses
from collections.abc import Container, Iterable, Mapping
from functools import cache

from pydantic import BaseModel

from stackgen.model.build import Build, ResolvedDependency
from stackgen.model.components import Component
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.flags import Flags, LanguageStandard, Switch, ValueCase
from stackgen.model.gpu import GpuArch
from stackgen.model.options import (
    BuildPass,
    BuildSettings,
    Copy,
    OptionCase,
    PythonImport,
    SuiteCase,
)
from stackgen.model.origin import Origin
from stackgen.model.recipe import Dependency
from stackgen.model.resolved_steps import AppliedPatch, Download, Steps
from stackgen.model.site import ProvidedSoftware
from stackgen.model.source import Patch
from stackgen.model.spec import Spec
from stackgen.model.steps import AddedFile, Arguments, ShellSteps, SourceEdit, Step
from stackgen.model.text import Placeholder, Text
from stackgen.model.tools import (
    EasyBuildBuild,
    EasyBuildDependency,
    EasyBuildRecipe,
    EasyBuildVersion,
    SpackRecipe,
    Toolchain,
)
from stackgen.model.versions import Version
from stackgen.support.credentials import redact
from stackgen.support.digests import digest

_SETTINGS = (
    "system options env targets install_targets copies autoreconf parallel flags files edits "
    "arguments steps passes test_suite records_compiler imports backend"
)
_SECTION = "easyblock parameters omit files"
COUNTED: dict[type, str] = {
    AddedFile: "when file to name",
    AppliedPatch: "sha256 level subdir guess_level",
    Arguments: "configure build install",
    Build: "version variants gpus toolchain compiler target links",
    BuildSettings: _SETTINGS,
    Component: f"{_SETTINGS} when version sha256 subdir patches first",
    Copy: "when dir files to paths name executable",
    Dependency: "when spec type",
    Download: "origin name path",
    EasyBuildBuild: f"{_SECTION} dependencies build_dependencies",
    EasyBuildDependency: "name version suffix toolchain module",
    EasyBuildRecipe: f"{_SECTION} name defaults",
    EasyBuildVersion: _SECTION,
    SourceEdit: "when file replace replacement literal optional",
    Flags: "pic openmp mpi c_standard cxx_standard c cxx fortran cpp link",
    GpuArch: "platform generation name spack easybuild",
    PythonImport: "when value",
    ResolvedDependency: "name types build provided pinned",
    OptionCase: "when value variant each chosen follows separator on off",
    Origin: "url sha256 git tag commit branch submodules",
    BuildPass: "when options env flags arguments steps",
    Patch: "when file url sha256 level guess_level subdir",
    Placeholder: "kind name",
    ProvidedSoftware: "version prefix module prefix_env easybuild spack provides compilers",
    ShellSteps: (
        "before_configure configure after_configure before_build build after_build "
        "before_install install after_install"
    ),
    SpackRecipe: (
        "name bases decorators imports defaults omit versions attributes before after code "
        "files skip"
    ),
    LanguageStandard: "when value",
    Step: "when run",
    Steps: (
        "source subdir extra_sources patches arguments env copies sanity_files sanity_dirs "
        "sanity_commands settings components component_sources files "
        "module_env module_paths module_prepend"
    ),
    SuiteCase: "when run",
    Switch: "when value variant",
    Toolchain: "name version",
    ValueCase: "when value",
}
NOT_COUNTED: dict[type, str] = {
    # Names and addresses, which change no byte of what is installed.
    AppliedPatch: "file_name file url",
    BuildSettings: "jobs",
    Component: "url mirrors type identity jobs",
    Download: "file_name",
    ResolvedDependency: "provided_as implied compiles only",
    Origin: "mirrors content type shape",
    Steps: "smoke libraries",
    ProvidedSoftware: "identity replaceable",
    # These count in their resolved form, or say only where a build is offered.
    Build: (
        "package decided collected suffix steps provides skipped request partition toolchain_name"
    ),
    EasyBuildBuild: "skip",
    EasyBuildRecipe: "skip when versions",
    EasyBuildVersion: "skip",
}
OF_THE_MODULE = ("module_env", "module_paths", "module_prepend")
"""The fields of `Steps` that change a build's module, and none of its files."""


def counted_fields(value: object, without: Container[str] = ()) -> dict[str, object]:
    """The fields that count and are not at their defaults, in the order of their stored names."""
    kind: type = type(value)
    return {
        name: own
        for name, field, default in _fields(kind)
        if name not in without and (own := getattr(value, field)) is not default and own != default
    }


class Encoder:
    """Leaves out what is there for another tool than `tool`, and the secrets in URLs."""

    def __init__(self, tool: Tool) -> None:
        self._of_other_tools = set(TOOLS) - {tool}

    def __call__(self, value: object) -> object:
        if isinstance(value, str):
            return self.string(value)
        if value is None or isinstance(value, (int, float)):
            return value
        if isinstance(value, Text):
            return self.text(value)
        if isinstance(value, (tuple, list)):
            return self.sequence(map(self, value), isinstance(value, list))
        if isinstance(value, Origin):
            return self.origin(value)
        if type(value) in COUNTED:
            return self(counted_fields(value, self._of_other_tools))
        if isinstance(value, Mapping):
            return {str(key): self(item) for key, item in value.items()}
        if isinstance(value, (set, frozenset)):
            return sorted(map(self, value), key=str)
        if isinstance(value, bytes):
            return digest(value)
        has_fields = isinstance(value, BaseModel) or dataclasses.is_dataclass(value)
        if isinstance(value, (Spec, Version)) or not has_fields:
            return str(value)
        raise TypeError(f"COUNTED lacks {type(value).__name__}")

    def string(self, value: str) -> str:
        """With a secret in it, only a digest tells it from another."""
        hidden = redact(value)
        return value if hidden == value else f"{hidden} ({digest(value)})"

    def text(self, value: Text) -> object:
        return self.string(str(value))

    def sequence(self, items: Iterable[object], is_list: bool) -> object:
        # EasyBuild reads a tuple and a list differently.
        return {"list": list(items)} if is_list else list(items)

    def origin(self, value: Origin) -> object:
        fields = counted_fields(value)
        if value.sha256:
            # The checksum fixes the bytes, and the URL says only how they are unpacked or named.
            fields["url"] = value.extension or value.base_name
        return {name: self.address(own) for name, own in fields.items()}

    def address(self, value: object) -> object:
        """A new password leads to the same source."""
        return redact(value) if isinstance(value, str) else self(value)


@cache
def _fields(kind: type) -> list[tuple[str, str, object]]:
    """Each stored name, with its field and that field's default."""
    pairs = (word.partition(":") for word in sorted(COUNTED[kind].split()))
    return [(name, field or name, _defaults(kind)[field or name]) for name, _, field in pairs]


@cache
def _defaults(kind: type) -> dict[str, object]:
    """The default of each field; `None` where there is none."""
    found: dict[str, object] = {}
    if issubclass(kind, BaseModel):
        for name, info in kind.model_fields.items():
            is_required = info.is_required()
            found[name] = None if is_required else info.get_default(call_default_factory=True)
    for each in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        default = each.default_factory() if callable(each.default_factory) else each.default
        found[each.name] = None if default is dataclasses.MISSING else default
    return found
