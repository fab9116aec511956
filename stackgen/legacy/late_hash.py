"""The hashes of format 1's late form. A test pins them, since they must never change."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from stackgen.building.encoding import OF_THE_MODULE, Encoder, counted_fields
from stackgen.building.identity import BuildIdentity
from stackgen.model.build import Build, licence_group
from stackgen.model.fields import Tool
from stackgen.model.text import Text
from stackgen.support.digests import digest
from stackgen.tools.easybuild.identity import MODULE_PARAMETERS, EasyBuildIdentity
from stackgen.tools.easybuild.render.parameters import sections_of


class _OldEncoder(Encoder):
    def __init__(self, tool: Tool, keys: Mapping[Build, str]) -> None:
        super().__init__(tool)
        self._keys = keys

    def __call__(self, value: object) -> object:
        return self._keys[value] if isinstance(value, Build) else super().__call__(value)

    def string(self, value: str) -> str:
        return value

    def address(self, value: object) -> object:
        return self(value)

    def text(self, value: Text) -> object:
        return self(value.parts)

    def sequence(self, items: Iterable[object], is_list: bool) -> object:
        return [is_list, *items]


def revision(identity: BuildIdentity) -> list[str]:
    return [identity.settings.revision] if identity.settings.revision else []


def identity_of(
    identity: BuildIdentity, build: Build, seen_at: Path | None, keys: Mapping[Build, str]
) -> str:
    tool, recipe, request = identity.tool, build.recipe, build.request
    encode = _OldEncoder(tool, keys)
    parts = [
        (recipe.module_name(tool), recipe.version_in(tool, build.version), recipe.languages),
        counted_fields(build) | {"variants": dict(sorted(build.variants.items()))},
        counted_fields(build.steps, OF_THE_MODULE),
        (recipe.build.system, recipe.build.targets, recipe.build.install_targets),
        {"group": request.group} if request and request.group else {},
    ]
    if isinstance(identity, EasyBuildIdentity):
        own = list(_of_easybuild(identity, build, encode))
    else:
        own = list(_of_spack(identity, build, encode))
    system, licence = (tool, identity.system.image, seen_at), filter(None, [licence_group(build)])
    return digest(system, revision(identity), encode(parts), *own, *licence)


def module_folder(identity: BuildIdentity, build: Build) -> str:
    recipe, steps, modules = build.recipe, counted_fields(build.steps), identity.stack.site.modules
    encode = _OldEncoder(identity.tool, {})
    names = [identity.module(each) for each in (build, *build.dependencies)]
    parts = [
        (recipe.summary, recipe.description, recipe.homepage, recipe.docs),
        (recipe.module.category, recipe.module.whatis),
        {name: value for name, value in steps.items() if name in OF_THE_MODULE},
    ]
    own: list[object] = [] if modules.syntax == "tcl" else [modules.syntax]
    if isinstance(identity, EasyBuildIdentity):
        stated = (each for each in sections_of(build) if each.parameters or each.omit)
        own = [encode((each.parameters, each.omit)) for each in stated]
        own += [] if modules.is_plain else [(modules.syntax, modules.scheme)]
    return f"modules-{digest(names, encode(parts), *own)}"


def _of_easybuild(identity: EasyBuildIdentity, build: Build, encode: Encoder) -> Iterator[object]:
    site = identity.stack.site
    for section in sections_of(build):
        own = counted_fields(section, {"parameters", "omit"})
        parameters = sorted(p for p in section.parameters.items() if p[0] not in MODULE_PARAMETERS)
        omitted = sorted(set(section.omit) - MODULE_PARAMETERS)
        if own or parameters or omitted:
            yield encode((own, parameters, omitted))
        yield from (build.package.files[file] for file in section.files)
        if section.easyblock or build.recipe.is_native or "versionsuffix" in repr(parameters):
            yield build.suffix
    if build.toolchain.is_system and build.recipe.compiled_languages:
        yield encode(site.provided_compiler(build.compiler))
    if any(link.name == "cuda" for link in build.links) and not build.gpus:
        yield encode(site.gpus)
    if identity.has_another_compiler(build):
        yield identity.compilers(build)


def _of_spack(identity: BuildIdentity, build: Build, encode: Encoder) -> Iterator[object]:
    site, section = identity.stack.site, build.recipe.spack
    yield site.spack.is_legacy, site.spack.namespace, encode(section)
    yield from (build.package.files[file] for file in (section.files if section else ()))
    provided, is_native = (
        {link.name for link in build.links if link.provided},
        build.recipe.is_native,
    )
    asked = [each for each in build.recipe.dependencies if is_native or each.name in provided]
    yield encode((site.provided_compiler(build.compiler), asked))
