"""EasyBuild's constants and parameters, from the EasyBuild that is installed."""

import inspect
import io
import pkgutil
import re
import sys
from collections.abc import Mapping
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from stackgen.errors import UnavailableError


@dataclass(frozen=True)
class EasyBuildTables:
    constants: Mapping[str, Any]
    defaults: Mapping[str, Any]
    """The parameters that every easyblock has."""
    parameter_aliases: Mapping[str, str]
    template_aliases: Mapping[str, str]
    version_templates: Mapping[str, str]
    """For a dependency's name in lower case, the start of its templates: `py` for `%(pyver)s`."""
    collections: tuple[Path, ...]
    """The folders of EasyBuild's own easyconfigs, where it also looks for patches."""


@cache
def tables() -> EasyBuildTables:
    try:
        from easybuild.framework.easyconfig import default, parser, templates, tools
        from easybuild.framework.easyconfig.format import pyheaderconfigobj
    except ImportError:
        raise UnavailableError(
            "reading easyconfigs needs EasyBuild 5's constants: "
            "load EasyBuild's module, or run: pip install easybuild"
        ) from None
    if not hasattr(parser, "ALTERNATIVE_EASYCONFIG_PARAMETERS"):
        raise UnavailableError("reading easyconfigs needs EasyBuild 5, and an older one is in use")
    constants = pyheaderconfigobj.build_easyconfig_constants_dict()
    for alias, name in templates.ALTERNATIVE_EASYCONFIG_TEMPLATE_CONSTANTS.items():
        constants[alias] = constants[name]
    # Where `eb` is not on PATH, EasyBuild warns, and overlooks the collection that pip installed.
    with redirect_stderr(io.StringIO()):
        collections = tools.get_paths_for("easyconfigs")
    beside_python = Path(sys.prefix, "easybuild", "easyconfigs")
    collections = collections or ([beside_python] if beside_python.is_dir() else [])
    return EasyBuildTables(
        constants,
        {name: entry[0] for name, entry in default.DEFAULT_CONFIG.items()},
        parser.ALTERNATIVE_EASYCONFIG_PARAMETERS,
        templates.ALTERNATIVE_EASYCONFIG_TEMPLATES,
        {name.lower(): start for name, start in templates.TEMPLATE_SOFTWARE_VERSIONS.items()},
        tuple(map(Path, collections)),
    )


@cache
def _easyblock_modules() -> frozenset[str]:
    import easybuild.easyblocks

    return frozenset(each.name for each in pkgutil.iter_modules(easybuild.easyblocks.__path__))


def has_own_easyblock(software: str) -> bool:
    """Whether EasyBuild ships an easyblock for this software, as it does for NumPy."""
    module = re.sub(r"\W", "", software.replace("-", "_")).lower()
    return module in _easyblock_modules() and easyblock_defaults(None, software) is not None


@cache
def easyblock_defaults(easyblock: str | None, name: str = "") -> Mapping[str, Any] | None:
    """The parameters that an easyblock adds, or None for one that EasyBuild does not ship."""
    if not (found := _easyblock_class(easyblock, name)):
        return None
    return {key: entry[0] for key, entry in found.extra_options().items()}


def easyblock_source(easyblock: str | None, name: str) -> str:
    """The code of an easyblock that is written for one software; nothing for any other."""
    tables()
    found = _easyblock_class(easyblock, "" if easyblock else name)
    is_own = found and ".generic." not in found.__module__
    return inspect.getsource(sys.modules[found.__module__]) if is_own else ""


def _easyblock_class(easyblock: str | None, name: str) -> Any:
    from easybuild.framework.easyconfig.easyconfig import get_easyblock_class
    from easybuild.tools.build_log import EasyBuildError

    # A name with dots would have EasyBuild import whatever module the file names.
    if easyblock is not None and not easyblock.isidentifier():
        return None
    try:
        found = get_easyblock_class(easyblock, name=name, error_on_missing_easyblock=False)
        found.extra_options()
    except (EasyBuildError, AttributeError):
        return None
    return found
