"""What only one tool knows: the `easybuild:` and `spack:` sections of recipes and builds."""

import ast
import re
import warnings
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, PlainSerializer, model_validator

from stackgen.model.fields import (
    Condition,
    Identifier,
    Key,
    Label,
    Line,
    Many,
    Model,
    Name,
    RelativePath,
    Scalar,
    Table,
    Unquoted,
    VersionField,
    matching,
)
from stackgen.model.spec import ALWAYS

_CONSTANTS = {"true": True, "yes": True, "false": False, "no": False, "null": None}
_MAX_LITERAL = 1_000_000


def python_value(value: Any) -> Any:
    """Give a parameter its Python type; `{tuple: [...]}` and `{literal: "..."}` spell the rest."""
    match value:
        case Unquoted():
            if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value):
                return int(value)
            return _CONSTANTS.get(value.lower(), str(value))
        case {"tuple": list(items)} if len(value) == 1:
            return tuple(map(python_value, items))
        case {"literal": str(code)} if len(value) == 1:
            try:
                return ast.literal_eval(code[:_MAX_LITERAL])
            except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
                raise ValueError(f'"{code[:60]}" is not a Python literal') from None
        case dict():
            return {str(key): python_value(item) for key, item in value.items()}
        case list():
            return [python_value(item) for item in value]
    return value


PythonValue = Annotated[Any, BeforeValidator(python_value), PlainSerializer(repr, when_used="json")]


@dataclass(frozen=True, slots=True)
class Toolchain:
    """An EasyBuild toolchain: `system`, or a name and a version."""

    name: str = "system"
    version: str = ""

    @staticmethod
    def parse(text: str) -> "Toolchain":
        name, _, version = text.partition("/")
        return Toolchain(name, version) if version else Toolchain()

    @property
    def is_system(self) -> bool:
        return not self.version

    @property
    def label(self) -> str:
        """What follows the version in the names of its modules and easyconfigs."""
        return f"-{self.name}-{self.version}" if self.version else ""

    def __str__(self) -> str:
        return f"{self.name}/{self.version}" if self.version else self.name


ToolchainName = Annotated[
    str,
    matching(
        r"system|SYSTEM|[A-Za-z][\w+.-]*/[A-Za-z0-9][\w+.,-]*",
        "a toolchain: write system, or a name and a version as in GCC/14.3.0",
    ),
]
Suffix = Annotated[
    Scalar, matching(r"[A-Za-z0-9_.,+~@#=:-]*", "a version suffix, such as -CUDA-12.8.0")
]
ModuleName = Annotated[
    str, matching(r"[A-Za-z0-9_][\w.,+@=:/-]*", "the name of a module, such as rocm/6.0.3")
]
DottedName = Annotated[str, matching(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", "the name of a class")]


class EasyBuildDependency(Model):
    """An exact dependency: `zlib/1.3.1`, its parts by name, or an external module."""

    name: Name | None = None
    """EasyBuild's name for the software."""
    version: Label | None = None
    """Its version."""
    suffix: Suffix = ""
    """Its version suffix."""
    toolchain: ToolchainName | None = None
    """Its toolchain, where EasyBuild is not to find it among the build's subtoolchains."""
    module: ModuleName | None = None
    """A module that EasyBuild did not make, in place of all the above."""

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        name, _, version = data.partition("/")
        return {"name": name, "version": version or None}

    @model_validator(mode="after")
    def _complete(self) -> "EasyBuildDependency":
        if bool(self.module) == bool(self.name and self.version):
            raise ValueError("give a name and a version, as in zlib/1.3.1, or a module")
        return self


class _EasyBuildSection(Model):
    easyblock: Annotated[str, matching(r"[A-Za-z_][\w.]*", "an easyblock's name")] | None = None
    """The easyblock, in place of the build system's generic one."""
    parameters: Table[Identifier, PythonValue] = {}
    """Easyconfig parameters, written as they are. They override those that stackgen writes."""
    omit: Many[Identifier] = ()
    """Parameters that stackgen is to leave out; `build` for all that fetch, patch and build."""
    files: Many[RelativePath] = ()
    """Files beside the recipe to put beside the easyconfig, for `parameters` that name them."""
    skip: Line = ""
    """Why EasyBuild cannot build this; no easyconfig is written."""


class EasyBuildVersion(_EasyBuildSection):
    """Settings that override a recipe's `easybuild:` section for one version."""


class EasyBuildRecipe(_EasyBuildSection):
    """A recipe's `easybuild:` section."""

    name: Name | None = None
    """The name in EasyBuild, where it is not the recipe's."""
    defaults: bool = True
    """With false, stackgen writes only what the recipe states: no option, sanity path, compiler
    flag or GPU architecture of its own, and no level for a patch of level 1."""
    when: Condition = ALWAYS
    """The builds that EasyBuild can make; it skips the others."""
    versions: Table[VersionField, EasyBuildVersion] = {}
    """Settings for one version. They override this section, and a site's build overrides them."""


class EasyBuildBuild(_EasyBuildSection):
    """A build's `easybuild:` section, which overrides the recipe's."""

    dependencies: Many[EasyBuildDependency] | None = None
    """The exact dependencies, in place of those that the recipe leads to."""
    build_dependencies: Many[EasyBuildDependency] | None = None
    """The exact build dependencies."""

    @property
    def pins_dependencies(self) -> bool:
        return self.dependencies is not None or self.build_dependencies is not None


def _python(code: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ValueError(f"this is not valid Python: {error}") from None
    return code.strip("\n")


class SpackRecipe(Model):
    """A recipe's `spack:` section."""

    name: Key | None = None
    """The name in Spack, where it is not the recipe's."""
    bases: Many[DottedName] = ()
    """The base classes, in place of those that stackgen would choose."""
    decorators: Many[Annotated[Line, AfterValidator(_python)]] = ()
    """Decorators of the class, without the `@`."""
    imports: Many[Annotated[str, AfterValidator(_python)]] = ()
    """More import statements."""
    defaults: bool = True
    """With false, stackgen adds no option and no dependency that the recipe does not state."""
    omit: Many[Literal["homepage", "license", "url", "versions", "build", "sanity"]] = ()
    """What stackgen is to leave out, since a base class, `attributes` or `code` supplies it."""
    versions: Table[VersionField, Table[Identifier, PythonValue]] = {}
    """For a version, more arguments of `version()`, such as `expand: false`."""
    attributes: Table[Identifier, PythonValue] = {}
    """Class attributes, such as `parallel: false`."""
    before: Annotated[str, AfterValidator(_python)] = ""
    """Python for the module, above the class."""
    after: Annotated[str, AfterValidator(_python)] = ""
    """Python for the module, below the class, such as a builder."""
    code: Annotated[str, AfterValidator(_python)] = ""
    """Python for the end of the class: directives and methods. Only Spack runs it."""
    files: Many[RelativePath] = ()
    """Files beside the recipe to put beside `package.py`, for `code` that names them."""
    skip: Line = ""
    """Why Spack cannot build this; no package is written."""

    def may_declare(self, variant: str) -> bool:
        """Whether its code, or a package that it extends, may have a variant of this name."""
        declared = re.search(
            rf"""variant\(\s*["']{re.escape(variant)}["']""", self.before + self.code
        )
        return bool(declared) or any(".packages." in each for each in self.imports if self.bases)


class SpackBuild(Model):
    """A build's `spack:` section."""

    skip: Line = ""
    """Why Spack cannot make this build; it is left out of `spack.yaml`."""
