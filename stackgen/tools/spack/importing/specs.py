"""The spec as a package's methods see it. What they ask of it, the evaluator answers both ways."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.model.spec import Setting, spell_variant
from stackgen.tools.importing.evaluator import HostFunction, HostObject, UnknownError
from stackgen.tools.importing.versioning import selecting
from stackgen.tools.spack.importing.architectures import Architectures
from stackgen.tools.spack.importing.choices import VariantChoices
from stackgen.tools.spack.importing.default_build import DefaultBuild
from stackgen.tools.spack.importing.hosts import SpackVersion
from stackgen.tools.spack.importing.symbols import PREFIX, OwnVersion, Prefix, Symbol, marked

_MPI_WRAPPERS = {"mpicc": "mpicc", "mpicxx": "mpicxx", "mpifc": "mpifc", "mpif77": "mpifc"}
_PROGRAMS = {"python": "python3", "perl": "perl"}


class OwnSpec(HostObject):
    """`self.spec`. With `default`, it is that one build's."""

    label = "spec"

    def __init__(
        self, choices: VariantChoices, ask: Callable[[str], bool], default: DefaultBuild | None
    ) -> None:
        self.choices, self.ask, self.default = choices, ask, default
        is_dotted = all(re.fullmatch(r"\d+(\.\d+)*|[a-z]+", v.text) for v in choices.versions)
        self._version = OwnVersion(self._among, is_dotted)

    def satisfies(self, condition: Any) -> bool:
        if not isinstance(condition, str):
            self.refuse()
        questions = (self.default or self.choices).questions(condition)
        return all(self.ask(question) == answer for question, answer in questions)

    def __contains__(self, condition: Any) -> bool:
        name = re.match(r"[a-z0-9][\w-]*(?![\w=-])", condition) if type(condition) is str else None
        return self.satisfies(
            f"^{condition}" if name and name[0] != self.choices.name else condition
        )

    def _among(self, test: Callable[[SpackVersion], bool]) -> bool:
        versions = self.choices.versions
        chosen = [each for each in versions if test(SpackVersion(each.text))]
        return bool(chosen) and self.satisfies(selecting(chosen, versions))

    @property
    def version(self) -> Any:
        if not self.default or self.default.any_version:
            return self._version
        self.ask(f"@={self.default.version}")
        return SpackVersion(self.default.version.text)

    def attribute(self, name: str) -> Any:
        match name:
            case "satisfies":
                return HostFunction(name, self.satisfies)
            case "prefix":
                return Prefix(PREFIX)
            case "name":
                return self.choices.name
            case "version":
                return self.version
            case "variants":
                return _TracedVariants(self)
            case "platform" if self.default:
                return "linux"
        return super().attribute(name)

    def __getitem__(self, name: Any) -> HostObject:
        if not (isinstance(name, str) and re.fullmatch(r"[a-z0-9-]+", name)):
            self.refuse()
        return self if name == self.choices.name else _TracedDependency(name, self)

    def is_settled(self, variant: str) -> bool:
        """Whether the default build tells a variant's value."""
        return bool(self.default and not self.default.is_open(variant))

    def is_the_recipes(self, variant: str) -> bool:
        return not self.default or variant in self.default.changeable

    def architectures(self, variant: str) -> Architectures | str | None:
        """The value of `cuda_arch` or `amdgpu_target`, where the site is to give it."""
        platform = PLATFORM_OF_VARIANT.get(variant)
        if not (self.default and platform and platform in self.choices.gpus):
            return None
        if not self.has_variant(variant):
            raise KeyError(variant)
        listed = Architectures(variant, partial(self.choices.take_one.add, platform))
        return listed if self.choices.gpus[platform].takes_many else listed[0]

    def has_variant(self, name: str) -> bool:
        if self.default and (platform := PLATFORM_OF_VARIANT.get(name)) in self.choices.gpus:
            assert platform
            return self.satisfies(self.choices.gpus[platform].when)
        if self.is_settled(name) and self.default:
            return self.default.setting(name) is not None
        definitions = self.choices.variants.get(name)
        if not definitions:
            raise UnknownError(f"the variant {name} is not the package's own")
        return any(all(map(self.satisfies, each.conditions)) for each in definitions)

    def setting(self, name: str) -> Setting:
        """A variant's value, with several values in Spack's order."""
        if not self.has_variant(name):
            raise KeyError(name)
        if self.is_settled(name) and self.default:
            setting = self.default.setting(name) or False
            return tuple(sorted(setting)) if isinstance(setting, tuple) else setting
        definition = self.choices.only_definition(name)
        if definition and isinstance(definition.default, bool) and not definition.values:
            return self.ask(f"+{name}")
        if not definition or not definition.values:
            raise UnknownError(f"{name} can have any value")
        values = sorted(definition.values)
        if definition.multi:
            return tuple(each for each in values if self.ask(spell_variant(name, (each,))))
        chosen = (each for each in values[:-1] if self.ask(spell_variant(name, (each,))))
        return (next(chosen, values[-1]),)

    def value(self, name: str) -> Any:
        """`spec.variants[name].value`."""
        if architectures := self.architectures(name):
            return architectures
        setting = self.setting(name)
        is_multi = any(each.multi for each in self.choices.variants[name])
        return setting if isinstance(setting, bool) or is_multi else setting[0]


class _TracedVariant(HostObject):
    label = "a variant"

    def __init__(self, value: Any) -> None:
        self._value = value

    def attribute(self, name: str) -> Any:
        return self._value if name == "value" else super().attribute(name)

    def __contains__(self, value: object) -> bool:
        if not isinstance(self._value, tuple | Architectures):
            self.refuse()
        return value in self._value


class _TracedVariants(HostObject):
    label = "spec.variants"

    def __init__(self, spec: OwnSpec) -> None:
        self._spec = spec

    def __getitem__(self, name: str) -> "_TracedVariant":
        return _TracedVariant(self._spec.value(name))

    def __contains__(self, name: str) -> bool:
        return self._spec.has_variant(name)


class _TracedDependency(HostObject):
    """`spec[name]`."""

    def __init__(self, name: str, own: OwnSpec) -> None:
        self.label, self._name, self._own = f'spec["{name}"]', name, own

    def __contains__(self, condition: Any) -> bool:
        if not (isinstance(condition, str) and re.fullmatch(r"[@+~][\w.:,@+~ -]+", condition)):
            self.refuse()
        return self._own.satisfies(f"^{self._name}{condition}")

    def attribute(self, name: str) -> Any:
        prefix = marked(f"{self._name}.prefix")
        if name == "satisfies":
            return HostFunction(name, self.__contains__)
        if name == "prefix":
            return Prefix(prefix)
        if name == "version":
            return Symbol(marked(f"{self._name}.version"))
        if self._name == "mpi" and name in _MPI_WRAPPERS:
            return marked(_MPI_WRAPPERS[name])
        if not self._own.default:
            return super().attribute(name)
        # The rest is what EasyBuild needs, and near enough to what Spack finds but not the same.
        if name == "command" and self._name in _PROGRAMS:
            return _TracedCommand(f"{prefix}/bin/{_PROGRAMS[self._name]}")
        if name == "libs" and self._name in ("blas", "lapack"):
            return _TracedLibraries(marked(f"{self._name}.libs"))
        if name == "hipcc" and self._name == "hip":
            return f"{prefix}/bin/hipcc"
        return super().attribute(name)


class _TracedCommand(Symbol):
    def attribute(self, name: str) -> Any:
        return self.text if name == "path" else super().attribute(name)


class _TracedLibraries(Symbol):
    """As flags for the linker, which CMake takes in place of a list of files too."""

    def attribute(self, name: str) -> Any:
        if name == "joined":
            return HostFunction(name, lambda separator=" ": self.text)
        return self.text if name == "ld_flags" else super().attribute(name)

    def __add__(self, other: Any) -> Any:
        is_list = isinstance(other, _TracedLibraries)
        return _TracedLibraries(f"{self.text} {other.text}") if is_list else super().__add__(other)
