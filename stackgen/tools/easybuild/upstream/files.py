"""One easyconfig for each build, and a list of what its contributor has to fill in."""

import posixpath
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from stackgen.model import Build, Stack
from stackgen.support.easyconfig_syntax import WIDTH
from stackgen.tools.easybuild.render.files import easybuild_files, easyconfig_path, paragraphs
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from stackgen.tools.easybuild.upstream.idioms import plain_source, sanity_path
from stackgen.tools.easybuild.upstream.placing import PlacedBuild, ToolchainPlacer
from stackgen.tools.evidence import BuildEvidence
from stackgen.tools.rendered import RenderedFiles

_NO_PATHS = {"files": [], "dirs": ["."]}
_IF_NO_CONFIGURE = "(cd %(start_dir)s && test -e configure || autoreconf -fi) && "
_DESCRIPTION_WIDTH = WIDTH - len('description = """"""')


def render_upstream(stack: Stack, builds: Mapping[Build, BuildEvidence]) -> RenderedFiles:
    rendered, placer = RenderedFiles(), ToolchainPlacer()
    for original, evidence in builds.items():
        # An imported easyconfig has its place in a collection already.
        is_placed = original.request and original.request.easybuild.pins_dependencies
        placed = PlacedBuild(original, []) if is_placed else placer.place(original)
        build, path = placed.build, easyconfig_path(placed.build)
        parameters = _restyled(easyconfig_parameters(build, stack.site, guarded=False), evidence)
        text = "\n\n".join(paragraphs(parameters)) + "\n"
        for name, content in easybuild_files(build, stack.site).files.items():
            rendered.add(name, text.encode() if name == path else content)
        rendered.notices += [
            f"to fill in: {posixpath.basename(path)}: {each}"
            for each in _left_to_do(placed, parameters)
        ]
    return rendered


def _restyled(generated: Mapping[str, Any], evidence: BuildEvidence) -> dict[str, Any]:
    parameters = dict(generated)
    is_python = parameters.get("easyblock") == "PythonPackage"
    if len(parameters.get("sources", ())) == 1 and _is_ours(parameters["sources"][0]):
        parameters |= plain_source(parameters, is_python)
    parameters["patches"] = [
        each[0] if isinstance(each, tuple) and each[1] == 1 else each
        for each in parameters.get("patches", ())
    ]
    if "-CUDA-" in (suffix := parameters.get("versionsuffix", "")):
        parameters["versionsuffix"] = re.sub(r"-CUDA-[\d.]+$", "-CUDA-%(cudaver)s", suffix)
    lines = parameters["description"].split("\n")
    parameters["description"] = "\n".join(
        textwrap.fill(line, _DESCRIPTION_WIDTH, break_on_hyphens=False) for line in lines
    )
    if isinstance(options := parameters.get("configopts"), str):
        # CMakeMake passes this itself.
        words = [
            word for word in options.split(" ") if not word.startswith("-DCMAKE_INSTALL_LIBDIR")
        ]
        parameters["configopts"] = " ".join(words)
    if evidence.has_configure is not None and isinstance(parameters.get("preconfigopts"), str):
        decided = "" if evidence.has_configure else "autoreconf -fi && "
        parameters["preconfigopts"] = parameters["preconfigopts"].replace(_IF_NO_CONFIGURE, decided)
    paths = parameters.pop("sanity_check_paths", _NO_PATHS)
    if paths == _NO_PATHS:
        paths = {"files": evidence.telling_files, "dirs": evidence.telling_folders}
    # PythonPackage checks the import, and has paths of its own.
    if paths["files"] or (paths["dirs"] and not is_python):
        parameters["sanity_check_paths"] = {k: list(map(sanity_path, v)) for k, v in paths.items()}
    if is_python:
        parameters |= _import_check(parameters, evidence)
    return {name: value for name, value in parameters.items() if value or value is False}


def _is_ours(source: object) -> bool:
    return isinstance(source, dict) and "download_filename" in source


def _import_check(parameters: Mapping[str, Any], evidence: BuildEvidence) -> dict[str, Any]:
    options = dict(parameters.get("options", {}))
    if options.get("modulename") is not False:
        return {}
    usual = parameters["name"].lower().replace("-", "_")
    if modules := evidence.python_modules:
        options["modulename"] = usual if usual in modules else modules[0]
    if options["modulename"] in (usual, False):
        del options["modulename"]
    return {"options": options}


def _left_to_do(placed: PlacedBuild, parameters: Mapping[str, Any]) -> Iterator[str]:
    build, recipe = placed.build, placed.build.recipe
    for name in placed.missing:
        yield f"the collection has no {name} for {build.toolchain}; contribute it, and add it here"
    if "sanity_check_paths" not in parameters and parameters.get("easyblock") != "PythonPackage":
        yield "sanity_check_paths; after a build or a deploy they are taken from the installation"
    if not (
        parameters.get("sanity_check_commands") or parameters.get("easyblock") == "PythonPackage"
    ):
        yield "sanity_check_commands, with a command that runs the software"
    if "category" not in recipe.module.model_fields_set:
        yield "moduleclass, which is only the default"
    if not recipe.homepage.startswith("http"):
        yield "homepage"
    if any(not each.origin.sha256 for each in build.steps.downloads):
        yield "checksums; `eb --inject-checksums` adds them"
    if build.steps.patches:
        yield "a comment with its purpose and its author at the top of each patch"
    if "\n" in str(parameters.get("install_cmd", "")):
        yield "the build is one shell script; maintainers prefer an easyblock's own parameters"
