"""An R package, which `R CMD INSTALL` installs."""

from typing import Any

from stackgen.model.build import Build
from stackgen.model.site import Site
from stackgen.systems.base import BuildSystem


class R(BuildSystem):
    name = "r"
    # R ends by loading the package, so one that is installed has been checked.
    commands = {"install": "mkdir -p {prefix}/rlib && R CMD INSTALL --library={prefix}/rlib ."}
    option_phases = ("install",)
    tests_when_installed = True
    easyblocks = ("RPackage",)
    easybuild_steps = ("install",)
    easybuild_options = "installopts"
    spack_base = "RPackage"
    spack_runner = ""
    # R_LIBS_SITE would hide the libraries that the OS has for its R.
    search_paths = {"R_LIBS": "rlib"}

    def easyblock_fits(self, build: Build, modules: set[str]) -> bool:
        return "R" in modules

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        # The easyblock would take the easyconfig's name for the package's, which it need not be.
        return {"easyblock": "RPackage", "options": {"modulename": False}, "exts_subdir": "rlib"}

    def spack_base_fits(self, site: Site) -> bool:
        """It sets R_HOME to where Spack's own R has it."""
        return not any(each.is_external for each in site.provided.get("r", ()))
