"""A recipe's `components:`: more sources, built in order into the same installation."""

from pydantic import model_validator

from stackgen.model.advisories import AdvisoryNames
from stackgen.model.fields import Conditional, Label, Many, PathPattern, Sha256, UrlPattern, empty
from stackgen.model.options import BuildSettings
from stackgen.model.source import FileType, Patch


class Component(BuildSettings, Conditional):
    """One archive, wheel or file, and how it is built. It takes every key of `build:`."""

    shorthand = ""
    version: Label
    """Its own version, which `{version}` stands for in all its texts."""
    url: UrlPattern
    """Its URL."""
    mirrors: Many[UrlPattern] = ()
    """Other URLs of the same bytes."""
    sha256: Sha256 | None = None
    """Its checksum."""
    type: FileType | None = None
    """What the download is, where its URL misleads."""
    subdir: PathPattern | None = None
    """The folder to build in, below the archive's top folder."""
    patches: Many[Patch] = ()
    """Patches beside the recipe, applied in order."""
    identity: AdvisoryNames = empty(AdvisoryNames)
    """Its names in advisories, if `audit` cannot derive them from its source."""
    first: bool = False
    """Whether it is built before the recipe's own source, and not after it."""

    @model_validator(mode="after")
    def _can_be_built(self) -> "Component":
        if self.rules.is_native:
            raise ValueError("a component needs a build system that both tools can run")
        if any(patch.url for patch in self.patches):
            raise ValueError("a component's patches are files beside the recipe; download this one")
        return self


def component_folder(name: str, component: Component) -> str:
    """Where a component's download is put, beside the top folder of the recipe's own source."""
    return f".components/{name}-{component.version}"
