"""A Perl distribution, with a `Makefile.PL` or a `Build.PL`."""

from typing import Any

from stackgen.model.build import Build
from stackgen.model.site import Site
from stackgen.systems.base import BuildSystem
from stackgen.systems.drafting.findings import DetectedProject, SourceTree
from stackgen.systems.drafting.perl import read_perl

_CONFIGURE = (
    'PERL_MM_USE_DEFAULT=1 PERL_MM_OPT="INSTALL_BASE={prefix}"'
    ' PERL_MB_OPT="--install_base {prefix}"'
    ' perl "$([ -f Makefile.PL ] && echo Makefile.PL || echo Build.PL)"'
)
_MAKE = "$([ -f Makefile.PL ] && echo make || echo perl Build)"


class Perl(BuildSystem):
    name = "perl"
    commands = {
        "configure": _CONFIGURE,
        "build": _MAKE,
        "test": f"{_MAKE} test",
        "install": f"{_MAKE} install",
    }
    easyblocks = ("PerlModule",)
    spack_base = "PerlPackage"
    spack_phases = {"configure": "configure", "build": "build", "install": "install"}
    search_paths = {"PERL5LIB": "lib/perl5"}
    signs = {"Makefile.PL": 15, "Build.PL": 16}

    def easyblock_fits(self, build: Build, modules: set[str]) -> bool:
        """It looks for the installed files where EasyBuild's own Perl would put them."""
        return "Perl" in modules

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        # The easyblock would guess a module's name, and run the test suite unasked.
        return {"easyblock": "PerlModule", "options": {"modulename": False}, "runtest": False}

    def spack_base_fits(self, site: Site) -> bool:
        """The module gets PERL5LIB from Spack's own package of Perl."""
        return not any(each.is_external for each in site.provided.get("perl", ()))

    def read_project(self, tree: SourceTree, found: DetectedProject) -> None:
        read_perl(tree, found)
