"""Puts what stays EasyBuild's alone where it is said once: the recipe, a version, or one build."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from stackgen.support.yaml_text import python_value
from stackgen.tools.easybuild.importing.dependencies import KEYS
from stackgen.tools.easybuild.importing.downloads import DOWNLOADS
from stackgen.tools.importing.versioning import without_empty

_OF_ONE_BUILD = (*KEYS, "versionsuffix", "buildstats")
_OF_ONE_VERSION = (*DOWNLOADS, "version", "exts_list", "components", "crates")


@dataclass(slots=True)
class EasyBuildSection:
    """An `easybuild:` section."""

    easyblock: str = ""
    omit: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    parameters: dict[str, Any] = field(default_factory=dict)

    def keys(self) -> dict[str, Any]:
        parameters = {name: python_value(value) for name, value in self.parameters.items()}
        lists = {"omit": self.omit, "files": self.files}
        return without_empty({"easyblock": self.easyblock, **lists, "parameters": parameters})


def hoist_to_recipe(sections: Sequence[EasyBuildSection]) -> EasyBuildSection:
    """Take out of `sections` what all of them say."""
    return _hoist(sections, (*_OF_ONE_BUILD, *_OF_ONE_VERSION), unanimous=True)


def hoist_to_version(sections: Sequence[EasyBuildSection]) -> EasyBuildSection:
    """Take out of one version's `sections` the usual value of each parameter that all set."""
    return _hoist(sections, _OF_ONE_BUILD, unanimous=False)


def _hoist(
    sections: Sequence[EasyBuildSection], staying: Sequence[str], unanimous: bool
) -> EasyBuildSection:
    first, others = sections[0], sections[1:]
    common = EasyBuildSection(
        first.easyblock if all(each.easyblock == first.easyblock for each in others) else "",
        [name for name in first.omit if all(name in each.omit for each in others)],
        [name for name in first.files if all(name in each.files for each in others)],
    )
    for name in list(first.parameters):
        if name in staying or not all(name in each.parameters for each in others):
            continue
        # `1` equals `True`, so values are compared as they are spelled.
        spelled = [repr(each.parameters[name]) for each in sections] if others else [""]
        usual, count = Counter(spelled).most_common(1)[0] if others else ("", 1)
        if count == len(sections) or not unanimous:
            for section, own in zip(sections, spelled, strict=True):
                if own == usual:
                    common.parameters[name] = section.parameters.pop(name)
    for section in sections:
        section.easyblock = "" if common.easyblock else section.easyblock
        section.omit = [name for name in section.omit if name not in common.omit]
        section.files = [name for name in section.files if name not in common.files]
    return common
