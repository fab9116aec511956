"""An easyconfig's dependencies: exactly, for its build, and by name, for the recipe."""

from collections.abc import Iterator
from typing import Any

from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.render.commands import software_variable
from stackgen.tools.importing.versioning import without_empty

KEYS = {"dependencies": "dependencies", "builddependencies": "build_dependencies"}
"""EasyBuild's parameter, and the key in a build's `easybuild:` section."""

_INTERPRETERS = ("python", "perl", "r", "openjdk")


def environment_name(software: str) -> str:
    """The end of `$EBROOT...` for a name."""
    return software_variable("", software)


def comes_with_compiler(parameter: str, software: str) -> bool:
    """Whether any other compiler brings this build tool, which EasyBuild's core ones do not."""
    return parameter == "builddependencies" and software in ("binutils", "GCCcore", "GCC")


def toolchain_name(toolchain: Any) -> str | None:
    """A toolchain in any of EasyBuild's spellings, as a site spells it."""
    match toolchain:
        case True | "SYSTEM" | {"name": "system" | "dummy"} | ("system" | "dummy", _):
            return "system"
        case {"name": str(name), "version": str(version)} | (str(name), str(version)):
            return f"{name}/{version}"
    return None


def exact(dependency: Any) -> str | dict[str, str] | None:
    """A dependency as a site's build pins it; nothing for a form that only EasyBuild reads."""
    match dependency:
        case (str(module), "EXTERNAL_MODULE"):
            return {"module": module}
        case (str(name), str(version)) | (str(name), str(version), ""):
            return f"{name}/{version}"
        case (str(name), str(version), str(suffix)):
            return {"name": name, "version": version, "suffix": suffix}
        case (str(name), str(version), str(suffix), toolchain) if toolchain_name(toolchain):
            entry = {"suffix": suffix, "toolchain": toolchain_name(toolchain)}
            return {"name": name, "version": version, **without_empty(entry)}
    return None


def named(config: Easyconfig) -> Iterator[tuple[str, str | None]]:
    """Each dependency's parameter and name; no name for an external module or an odd form."""
    for key in KEYS:
        for dependency in as_list(config.get(key)):
            match dependency:
                case (str(name), str(version), *_) if version != "EXTERNAL_MODULE":
                    yield key, name
                case _:
                    yield key, None


def recipe_entry(name: str, build_only: bool) -> str | dict[str, Any]:
    """Spack links against libraries, and needs to be told what is only run."""
    if build_only:
        return {"spec": name, "type": "build"}
    if name in _INTERPRETERS:
        return {"spec": name, "type": ["build", "link", "run"]}
    if name.startswith(("py-", "perl-", "r-")):
        return {"spec": name, "type": ["build", "run"]}
    return name
