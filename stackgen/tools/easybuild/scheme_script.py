"""The naming scheme that `eb` is given. It runs in EasyBuild's Python, so it must suit 3.6.

Builds find each other under flat names, whatever the site publishes. The site's own scheme names
the modules of the site's own tree, and is asked what to publish the new module as.
"""

import importlib
import json
import os
from pathlib import Path
from typing import Any

from easybuild.tools.module_naming_scheme import easybuild_mns, mns

_HERE = Path(os.path.realpath(__file__)).parent


class StackgenMNS(easybuild_mns.EasyBuildMNS):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.settings = json.loads((_HERE / "settings.json").read_text())
        self.listing: Any = {"provided": {}}
        self.site: Any = _site_scheme() if (_HERE / "site_scheme.py").exists() else None

    def det_full_module_name(self, ec: Any) -> Any:
        flat = super().det_full_module_name(ec)
        whole = self.site and flat not in self.settings["ours"] and self._whole(ec)
        if whole:
            name = self.site.det_short_module_name(whole)
            folders = os.environ.get("MODULEPATH", "").split(":")
            if any(Path(each, name + end).is_file() for each in folders for end in ("", ".lua")):
                self.listing["provided"][flat] = name
                self._save()
                return name
        return flat

    def is_short_modname_for(self, short_modname: str, name: str) -> Any:
        is_flat = super().is_short_modname_for(short_modname, name)
        return is_flat or bool(self.site and self.site.is_short_modname_for(short_modname, name))

    def det_install_subdir(self, ec: Any) -> Any:
        flat = super().det_full_module_name(ec)
        if flat != self.settings["module"]:
            return flat
        if self.site:
            self.listing["name"] = self.site.det_short_module_name(ec)
            self.listing["folder"] = self.site.det_module_subdir(ec)
            self._save()
        return self.settings["subdir"]

    def _save(self) -> None:
        (_HERE / "listing.json").write_text(json.dumps(self.listing))

    def _whole(self, ec: Any) -> Any:
        """A dependency's whole easyconfig, where the site's scheme needs more than its name."""
        from easybuild.framework.easyconfig import easyconfig

        if isinstance(ec, easyconfig.EasyConfig):
            return ec
        if self.site.is_sufficient(ec.keys()) and not self.site.requires_toolchain_details():
            return ec
        version = super().det_full_module_name(ec).partition("/")[2]
        file = easyconfig.robot_find_easyconfig(ec["name"], version)
        return file and easyconfig.process_easyconfig(file, parse_only=True)[0]["ec"]


def _site_scheme() -> Any:
    """The last naming scheme that the site's file defines."""
    module = importlib.import_module("easybuild.tools.module_naming_scheme.site_scheme")
    classes = [each for each in vars(module).values() if isinstance(each, type)]
    own = [each for each in classes if each.__module__ == module.__name__]
    return [each for each in own if issubclass(each, mns.ModuleNamingScheme)][-1]()
