"""What a package keeps of the one that it shadows, so that Spack's other packages still work.

Only the Spack that reads `package.py` knows whether it has a package of that name. So the file
imports it, in the way that Spack documents for inheriting from one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stackgen.model.build import Stack
from stackgen.model.recipe import Recipe
from stackgen.support.python_syntax import Block, Method, Statement, call, string
from stackgen.tools.spack.render.spelling import class_name, folder_name

BUILTIN = "builtin"
NEVER = "os=none"
"""No build meets this. Unlike a version, it rules out no spec that another package asks for."""
_PACKAGE = "setup_dependent_package"
_BUILD, _RUN = "setup_dependent_build_environment", "setup_dependent_run_environment"
_TOOLS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("autoconf", "automake", "gmake", "ninja"), (_PACKAGE,)),
    **dict.fromkeys(("cmake", "libtool", "meson"), (_PACKAGE, _BUILD)),
    **dict.fromkeys(("m4", "pkgconf"), (_BUILD,)),
    **dict.fromkeys(("perl", "python"), (_PACKAGE, _BUILD, _RUN)),
}
"""The programs that Spack's base classes run, with the methods that hand each to a build."""
_INTERPRETERS = {
    "perl": ("command",),
    "python": ("command", "headers", "home", "include", "libs", "platlib", "purelib"),
}
"""Those that have extensions, with the properties which an extension reads."""


@dataclass(frozen=True)
class ShadowedRepository:
    """One of Spack's other repositories."""

    namespace: str
    is_legacy: bool
    """Whether it has the layout of Spack 0.23, which Spack 1 reads too."""

    def module(self, package: str) -> str:
        if self.is_legacy:
            name = package.replace("-", "_")
            return f"spack.pkg.{self.namespace}.{'num' * name[0].isdigit()}{name}"
        return f"spack_repo.{self.namespace}.packages.{folder_name(package, False)}.package"


class Shadowing:
    """The parts of one `package.py` that stand in for the packages of its name in `others`."""

    def __init__(self, recipe: Recipe, stack: Stack, others: Sequence[ShadowedRepository]) -> None:
        self._recipe, self._stack, self._name = recipe, stack, recipe.name_in("spack")
        others = [each for each in others if each.namespace != stack.site.spack.namespace]
        self._classes = {self._alias(each.namespace): each for each in others}
        self._builtin = self._alias(BUILTIN)
        self.has_builtin = self._builtin in self._classes
        self._is_tool = self.has_builtin and self._name in _TOOLS

    def _alias(self, namespace: str) -> str:
        words = namespace.replace(".", "_").split("_")
        return "".join(map(str.capitalize, words)) + class_name(self._name)

    def imports(self) -> Iterator[tuple[str, str]]:
        """Each module that may have a package of this name, and what to call its class."""
        return ((each.module(self._name), alias) for alias, each in self._classes.items())

    def attributes(self) -> Iterator[Statement]:
        if self._is_tool or (self._classes and self._recipe.key in self._stack.build_tools):
            # With this, two builds that are linked together can each use another version.
            yield 'tags = ["build-tools"]'
        if self._is_tool and self._name in _INTERPRETERS:
            yield "extendable = True"

    def variants(self) -> Iterator[Statement]:
        """Spack refuses every solve while any package that it might use names an unknown variant
        or value. With these, only a build that really needs one fails.

        They must follow the package's own, since Spack drops a definition that a later one covers.
        """
        if self._classes:
            yield "# Other packages may name the variants of a package that this one shadows."
        for alias in self._classes:
            absent = _absent("absent", default='"none"', values="str", multi="True")
            yield Block(f"for absent in {alias}.variant_names() if {alias} else ()", [absent])
            # `spack audit` fails on build systems that are not listed. Their conditions go, since
            # Spack would apply them to the recipe's own build system.
            listed = [
                f'systems = [each for _, each in {alias}.variant_definitions("build_system")]',
                _absent(
                    '"build_system"',
                    default="systems[-1].default",
                    values='[getattr(v, "value", v) for each in systems for v in each.values]',
                ),
            ]
            yield Block(f"if {alias}", listed)

    def methods(self) -> Iterator[Method]:
        """Spack's own package describes this installation, as it would an external one."""
        if not self._is_tool:
            return
        theirs = f"{self._builtin}(self.spec)"
        for name in _INTERPRETERS.get(self._name, ()):
            yield ["@property", Block(f"def {name}(self)", [f"return {theirs}.{name}"])]
        for name in _TOOLS[self._name]:
            arguments = f"{'module' if name == _PACKAGE else 'env'}, dependent_spec"
            yield [Block(f"def {name}(self, {arguments})", [f"{theirs}.{name}({arguments})"])]


def _absent(name: str, **keys: str) -> Statement:
    return call("variant", name, **keys, description='"Not in this package"', when=string(NEVER))


def builtin(stack: Stack) -> ShadowedRepository:
    return ShadowedRepository(BUILTIN, stack.site.spack.is_legacy)
