"""EasyBuild's part of an installation's hash."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path

from stackgen.install.identity import changed_fields, plain
from stackgen.model.build import Build
from stackgen.model.site import Site
from stackgen.tools.easybuild.render.parameters import sections_of

MODULE_PARAMETERS = {
    *("description", "homepage", "whatis", "docurls", "docpaths", "usage", "examples", "citing"),
    *("site_contacts", "upstream_contacts", "moduleclass", "hidden", "modaliases", "modloadmsg"),
    *("modunloadmsg", "modextrapaths", "modextravars", "modluafooter", "modtclfooter"),
    *("moduleloadnoconflict", "recursive_module_unload"),
}
# The first release built only sources that have a configure script.
_AUTORECONF = "(cd %(start_dir)s && test -e configure || autoreconf -fi) && "


def file_inputs(build: Build, site: Site) -> Iterator[object]:
    for section in sections_of(build):
        own = changed_fields(section, {"parameters", "omit", "skip", "when", "versions"})
        parameters = sorted(p for p in section.parameters.items() if p[0] not in MODULE_PARAMETERS)
        omitted = sorted(set(section.omit) - MODULE_PARAMETERS)
        if own or parameters or omitted:
            yield plain((own, parameters, omitted), "easybuild")
        yield from (build.package.files[file] for file in section.files)
        if section.easyblock or build.recipe.is_native or "versionsuffix" in repr(parameters):
            yield build.suffix  # Code that is not ours may read it.
    if build.toolchain.is_system and build.recipe.compiled_languages:
        yield plain(site.provided_compiler(build.compiler), "easybuild")
    if any(link.name == "cuda" for link in build.links) and not build.gpus:
        yield plain(site.gpus, "easybuild")


def format_1_inputs(
    files: Mapping[str, bytes], site: Site, prefix: Path, module: bool
) -> Iterator[object]:
    """What the first release hashed, if the easyconfig that eb kept says what today's does."""

    def meaning(easyconfig: bytes) -> set[str]:
        text = ast.unparse(ast.parse(easyconfig)).replace(_AUTORECONF, "")
        if (prefix / "lib").is_dir():
            # Without the type, some projects installed their libraries into the build folder.
            text = text.replace("-DCMAKE_INSTALL_LIBDIR:PATH=", "-DCMAKE_INSTALL_LIBDIR=")
        ignored = {"check_readelf_rpath", *(() if module else MODULE_PARAMETERS)}
        lines = set(text.splitlines()) - {"preconfigopts = ''"}
        return {line for line in lines if line.partition(" = ")[0] not in ignored}

    name = next(iter(files))
    kept = prefix / "easybuild" / name
    if module and not site.modules.is_plain:
        return
    if kept.is_file() and meaning(old := kept.read_bytes()) == meaning(files[name]):
        for pair in {**files, name: old}.items():
            yield from pair
