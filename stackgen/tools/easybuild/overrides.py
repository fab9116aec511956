"""The parameters of an `easybuild:` section that go over what a recipe's own keys say."""

from collections.abc import Iterator, Mapping
from typing import Any

from stackgen.errors import FieldPath
from stackgen.model.build import Build
from stackgen.model.imported import Topic
from stackgen.systems import system_of
from stackgen.tools.easybuild.render.parameters import ADDED_TO, sections_of
from stackgen.tools.interface import ToolOverride

_BEFORE = "preconfigopts prebuildopts preinstallopts"
_COMMANDS = "configure_cmd build_cmd install_cmd configopts buildopts installopts postinstallcmds"
_FOOTERS = "modluafooter modtclfooter"
_DOWNLOADS = "build sources source_urls checksums"
_PARAMETERS: dict[Topic, list[str]] = {
    "about": ["description", "homepage", "docurls"],
    "source": f"{_DOWNLOADS} start_dir".split(),
    "patches": f"{_DOWNLOADS} patches".split(),
    "dependencies": ["dependencies", "builddependencies"],
    "options": ["build", "install_cmd", "configure_cmd"],
    "flags": f"build toolchainopts {_BEFORE}".split(),
    "steps": f"build easyblock skipsteps files_to_copy maxparallel {_BEFORE} {_COMMANDS}".split(),
    "sanity": ["sanity_check_paths", "sanity_check_commands"],
    "module": f"modextravars modextrapaths moduleclass whatis {_FOOTERS}".split(),
}
"""`build` is the entry of `omit` for all that fetch, patch and build."""
_OF_PHASE = {"configure": "configopts", "build": "buildopts", "install": "installopts"}


def topics_of(name: str, option_phases: tuple[str, ...] = tuple(_OF_PHASE)) -> list[Topic]:
    """Those that a parameter says again. `option_phases` are the steps that take the options."""
    found = [topic for topic, names in _PARAMETERS.items() if name in names]
    return [*found, "options"] if name in map(_OF_PHASE.get, option_phases) else found


def restated_in(section: Mapping[str, Any]) -> Iterator[Topic]:
    for own in (section, *section.get("versions", {}).values()):
        # A site's entry has its pins under the parameter's name.
        names = [*own, *own.get("omit", ()), *own.get("parameters", ())]
        for name in names:
            yield from topics_of("dependencies" if name == "build_dependencies" else name)


def overrides(build: Build) -> Iterator[ToolOverride]:
    own, request = build.recipe.easybuild, build.request.easybuild if build.request else None
    adds = not own or own.defaults
    last: dict[str, ToolOverride] = {}
    omitted: set[str] = set()
    for section in sections_of(build):
        place: FieldPath = ("easybuild", "versions", str(build.version))
        place = ("easybuild",) if section is own else place
        place = ("builds", "easybuild") if section is request else place
        omitted.update(section.omit)
        last |= {name: ToolOverride("steps", (*place, "omit"), name) for name in section.omit}
        if section.easyblock:
            last["easyblock"] = ToolOverride(
                "steps", (*place, "easyblock"), value=section.easyblock
            )
        for name, value in section.parameters.items():
            if name in omitted or not (adds and name in ADDED_TO):
                last[name] = ToolOverride("steps", (*place, "parameters", name), value=repr(value))
    for name, each in last.items():
        for topic in topics_of(name, system_of(build.recipe.build).option_phases):
            yield ToolOverride(topic, each.path, each.name, each.value)
    if request and request.pins_dependencies:
        pins = (*(request.dependencies or ()), *(request.build_dependencies or ()))
        listed = ", ".join(each.module or f"{each.name}/{each.version}" for each in pins)
        yield ToolOverride("dependencies", ("builds", "easybuild", "dependencies"), value=listed)
