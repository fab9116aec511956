"""Turns one package of a stack, and its results, into the catalogue's entry."""

import re
import shlex
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from stackgen.catalog import content
from stackgen.catalog.dependencies import uses_of
from stackgen.catalog.files import public
from stackgen.catalog.installed import InstalledFiles
from stackgen.catalog.offers import PublishedOffers, over_all_partitions, spelled_variants
from stackgen.catalog.results import SiteResults
from stackgen.catalog.vendors import VENDOR_OF_PLATFORM
from stackgen.model import TOOLS, Build, Package, Recipe, Site, Stack, Tool, Version
from stackgen.model.gpu import ARCH_VARIANT
from stackgen.model.source import Release
from stackgen.model.text import Placeholder, Text
from stackgen.sources import SourceRef, refs_of_build, refs_of_package
from stackgen.tools import BACKENDS, DEFAULT_TOOL

_LONGEST_SUMMARY = 120
"""A first sentence is cut to this only if it is over twice as long."""
_ABBREVIATIONS = (
    *("al", "approx", "ca", "cf", "co", "corp", "dr", "esp", "etc", "excl", "fig", "inc", "incl"),
    *("ltd", "no", "prof", "ref", "resp", "st", "univ", "ver", "viz", "vol", "vs"),
)
# A full stop ends a sentence unless it follows an initial or an abbreviation, or precedes a word
# in lower case.
_END_OF_SENTENCE = re.compile(
    "".join(rf"(?<!\b(?i:{word}))" for word in _ABBREVIATIONS)
    + r"(?<=[\w)]{2})\.\s+(?![a-z]+\b)|\n\n"
)


def describe_site(site: Site, name: str, prefix: str | None) -> content.SiteSummary:
    prefix = prefix and prefix.rstrip("/")
    # Any other tree needs its login script, which picks the partition and the folder.
    is_plain = not site.partitions and site.modules.layout == "flat"
    return content.SiteSummary(
        name=name,
        description=site.description,
        gpus=list(map(str, site.gpus)),
        toolchain=site.easybuild.toolchain,
        compiler=str(site.compiler) if site.compiler else None,
        spack_namespace=site.spack.namespace,
        module_paths={tool: f"{prefix}/modules/{tool}" for tool in TOOLS if prefix and is_plain},
        partitions=list(site.partitions),
        toolchains=list(site.toolchains),
        login_script=f"{prefix}/init.sh" if prefix and not is_plain else None,
    )


def describe_package(
    package: Package,
    stack: Stack,
    results: SiteResults,
    offers: PublishedOffers,
    dependencies: list[content.DependencyRow],
    dependents: list[str],
    vendors: list[str],
    files: list[content.RenderedFileLink],
) -> content.PackagePage:
    """`package` is the recipe as it was loaded; the stack has it with the site's own sources."""
    recipe = package.recipe
    builds = sorted(stack.builds_of(package.name), key=_newest_and_plainest, reverse=True)
    described = [
        _build(build, stack, offers.of(build), offers.installed(build)) for build in builds
    ]
    tools = [tool for tool in TOOLS if any(tool in each.tools for each in described)]
    commands = []
    if not builds:
        commands = _install_commands(package, stack, recipe.skipped)
        tools = [command.tool for command in commands]
    repository = recipe.source and recipe.source.git
    return content.PackagePage(
        package=package.name,
        name=recipe.name,
        summary=public(recipe.summary or _first_sentence(public(recipe.description))),
        description=public(recipe.description),
        homepage=public(recipe.homepage),
        docs=list(map(public, recipe.docs)),
        repository=public(repository) if repository else None,
        license=recipe.license,
        maintainers=recipe.maintainers,
        category=recipe.module.category,
        vendors=vendors,
        tools=tools,
        commands=commands,
        builds=described,
        versions=list(_releases(package, stack, results)),
        variants=[
            content.VariantRow(name, v.description, v.default, v.values, v.multi, str(v.when))
            for name, v in recipe.variants.items()
        ],
        gpus=list(_gpus(recipe, builds)),
        dependencies=dependencies,
        dependents=dependents,
        smoke=[
            content.SmokeTestRow(
                name,
                _command(name, test.run, builds) if test.run else None,
                test.device,
                str(test.when),
            )
            for name, test in recipe.smoke.items()
        ],
        files=files,
        skipped=list(recipe.skipped),
    )


def _command(name: str, run: Text, builds: Sequence[Build]) -> str:
    """A smoke test's command, as the first build that has it runs it."""
    resolved = ((x.run, b.links) for b in builds for x in b.steps.smoke if x.name == name and x.run)
    run, links = next(resolved, (run, ()))
    places = {x.name: x.provided.prefix for x in links if x.provided and x.provided.prefix}

    def spell(placeholder: Placeholder) -> str:
        if placeholder.kind == "root":
            return places.get(placeholder.name) or f"<prefix of {placeholder.name}>"
        if placeholder.kind == "env":
            return f"${placeholder.name}"
        return f"<{str(placeholder).strip('{}')}>"

    return public(run.fill(spell).plain)


def restricted(entry: content.PackagePage) -> content.PackagePage:
    """What everyone may know of licensed software: not its sources, or its tests' commands."""
    note = "Its sources are not shown, since the software is restricted to a group."
    return replace(
        entry,
        repository=None,
        versions=[replace(each, sources=[], note=note) for each in entry.versions],
        smoke=[replace(each, run=each.run and "…") for each in entry.smoke],
    )


def _first_sentence(description: str) -> str:
    sentence = _END_OF_SENTENCE.split(description[: 4 * _LONGEST_SUMMARY], maxsplit=1)[0]
    sentence = " ".join(sentence.split()).rstrip(".")
    if len(sentence) <= 2 * _LONGEST_SUMMARY:
        return sentence
    return textwrap.shorten(sentence, _LONGEST_SUMMARY, placeholder=" …")


def _newest_and_plainest(build: Build) -> tuple[Version, int, str]:
    return build.version, -len(build.suffix), build.toolchain.version


def _build(
    build: Build, stack: Stack, offers: list[content.PartitionOffer], installed: InstalledFiles
) -> content.BuildRow:
    tools = over_all_partitions(offers)
    published = [tool for tool in tools if tools[tool].deployed]
    commands = list(dict.fromkeys(command for offer in offers for command in offer.commands))
    # The tools name their modules differently: show the name that is there, or else will be.
    expected = stack.site.deploy.tool or DEFAULT_TOOL
    loadable = published or [tool for tool in tools if tool == expected] or list(tools)
    commands += _install_commands(build, stack, build.skipped)
    return content.BuildRow(
        version=str(build.version),
        spec=build.spec,
        variants=spelled_variants(build),
        gpus=list(dict.fromkeys(gpu for offer in offers for gpu in offer.gpus)),
        toolchain=str(build.toolchain),
        module=tools[loadable[0]].module if loadable else build.module,
        commands=commands,
        smoke=[test.name for test in build.steps.smoke],
        tools=tools,
        skipped=dict(build.skipped),
        dependencies=uses_of(build, stack),
        compiler=str(build.compiler) if build.compiler else None,
        toolchain_name=build.toolchain_name,
        targets=sorted({offer.target for offer in offers if offer.target}),
        offers=offers,
        programs=sorted(installed.programs),
    )


def _install_commands(
    wanted: Build | Package, stack: Stack, skipped: Collection[Tool]
) -> list[content.CopyableCommand]:
    able = (tool for tool in BACKENDS if tool.name not in skipped)
    words = {tool.name: tool.install_command(wanted, stack) for tool in able}
    return [content.CopyableCommand(tool, shlex.join(argv)) for tool, argv in words.items() if argv]


def _releases(package: Package, stack: Stack, results: SiteResults) -> Iterator[content.VersionRow]:
    builds = stack.builds_of(package.name)
    sources: dict[str, list[content.SourceRow]] = {}
    overrides: dict[SourceRef, list[str]] = {}
    for build in builds:
        if build.request and build.request.source and build.steps.source:
            overrides.setdefault(refs_of_build(build)[build.steps.source], []).append(build.module)
    theirs = (ref for build in builds if build.collected for ref in refs_of_build(build).values())
    for ref in (*overrides, *refs_of_package(package), *dict.fromkeys(theirs)):
        source = _source(ref, results.verification(package, ref))
        source = replace(source, built_for=tuple(overrides.get(ref, ())))
        sources.setdefault(ref.version, []).append(source)
    built = {build.version for build in builds}
    releases = {**stack.packages[package.name].recipe.versions, **package.recipe.versions}
    for version in sorted(releases.keys() | built, reverse=True):
        release, own = releases.get(version, Release()), sources.get(str(version), [])
        yield content.VersionRow(
            str(version),
            release.preferred,
            release.deprecated,
            version in built,
            own,
            "" if own else "If it has a source, the generated files below name it.",
        )


def _source(ref: SourceRef, verification: content.SourceVerification) -> content.SourceRow:
    git = ref.git
    commit, tag, branch = (git.commit, git.tag, git.branch) if git else ("", "", "")
    return content.SourceRow(
        role=ref.role,
        url=public(ref.url),
        sha256=ref.sha256 or None,
        commit=commit or None,
        tag=tag or None,
        branch=branch or None,
        verification=verification,
    )


def _gpus(recipe: Recipe, builds: list[Build]) -> Iterator[content.GpuSupportRow]:
    built = sorted({architecture for build in builds for architecture in build.gpus})
    for platform, support in recipe.gpus.items():
        listed = support.architectures
        yield content.GpuSupportRow(
            vendor=VENDOR_OF_PLATFORM[platform],
            variant=ARCH_VARIANT[platform],
            takes=support.takes,
            when=str(support.when),
            architectures=None if listed is None else list(map(str, listed)),
            built=[str(each) for each in built if each.platform == platform],
        )
