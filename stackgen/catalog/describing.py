"""Turns one package of a stack, and its results, into the catalogue's entry."""

import re
import shlex
import textwrap
from collections.abc import Collection, Iterator

from stackgen.catalog import content
from stackgen.catalog.results import Results
from stackgen.model import TOOLS, Build, Package, Recipe, Stack, Tool, Version
from stackgen.model.gpu import ARCH_VARIANT
from stackgen.model.spec import spell_variant
from stackgen.sources import SourceRef, redact, refs_of_package
from stackgen.tools import BACKENDS, DEFAULT_TOOL, backend

_VENDORS = {"cuda": "nvidia", "rocm": "amd", "hip": "amd", "opencl": "opencl"}
"""By a platform, a smoke test's device, or a dependency's name."""
_LONGEST_SUMMARY = 120
_END_OF_SENTENCE = re.compile(r"(?<=[\w)]{2})\.\s|\n\n")


def describe_site(stack: Stack, name: str) -> content.Site:
    site = stack.site
    prefix = site.deploy.prefix
    return content.Site(
        name=name,
        description=site.description,
        gpus=list(map(str, site.gpus)),
        toolchain=site.easybuild.toolchain,
        compiler=str(site.compiler) if site.compiler else None,
        spack_namespace=site.spack.namespace,
        module_paths={tool: f"{prefix.rstrip('/')}/modules/{tool}" for tool in TOOLS if prefix},
    )


def describe_package(
    package: Package,
    stack: Stack,
    results: Results,
    dependencies: list[content.Dependency],
    dependents: list[str],
    files: list[content.File],
) -> content.Entry:
    """`package` is the recipe as it was loaded; the stack has it with the site's own sources."""
    recipe = package.recipe
    builds = sorted(stack.builds_of(package.name), key=_newest_and_plainest, reverse=True)
    described = [_build(build, stack, results) for build in builds]
    tools = [tool for tool in TOOLS if any(tool in each.tools for each in described)]
    commands = []
    if not builds:
        commands = _install_commands(package, stack, recipe.skipped)
        tools = [command.tool for command in commands]
    hints: set[str | None] = {*recipe.gpus, *(test.device for test in recipe.smoke.values())}
    hints |= {each.name for each in dependencies}
    repository = recipe.source and recipe.source.git
    return content.Entry(
        package=package.name,
        name=recipe.name,
        summary=recipe.summary or _first_sentence(recipe.description),
        description=recipe.description,
        homepage=public(recipe.homepage),
        docs=list(map(public, recipe.docs)),
        repository=public(repository) if repository else None,
        license=recipe.license,
        maintainers=recipe.maintainers,
        category=recipe.module.category,
        vendors=list(dict.fromkeys(_VENDORS[hint] for hint in _VENDORS if hint in hints)),
        tools=tools,
        commands=commands,
        builds=described,
        versions=list(_releases(package, stack, results)),
        variants=[
            content.Variant(name, v.description, v.default, v.values, v.multi, str(v.when))
            for name, v in recipe.variants.items()
        ],
        gpus=list(_gpus(recipe, builds)),
        dependencies=dependencies,
        dependents=dependents,
        smoke=[
            content.SmokeTest(
                name, test.run.plain if test.run else None, test.device, str(test.when)
            )
            for name, test in recipe.smoke.items()
        ],
        files=files,
    )


def public(url: str) -> str:
    """A URL without its credentials. The user in `ssh://git@host` is no secret."""
    return url if url.startswith("ssh:") else redact(url)


def _first_sentence(description: str) -> str:
    sentence = _END_OF_SENTENCE.split(description[: 4 * _LONGEST_SUMMARY], maxsplit=1)[0]
    return textwrap.shorten(sentence.rstrip("."), _LONGEST_SUMMARY, placeholder=" …")


def _newest_and_plainest(build: Build) -> tuple[Version, int, str]:
    return build.version, -len(build.suffix), build.toolchain.version


def _build(build: Build, stack: Stack, results: Results) -> content.Build:
    tools: dict[Tool, content.Installation] = {
        tool: results.installation(build, tool, backend(tool).module(build))
        for tool in TOOLS
        if tool not in build.skipped
    }
    # The tools name their modules differently: offer those that are there, or else will be.
    expected = stack.site.deploy.tool or DEFAULT_TOOL
    loadable = [tool for tool in tools if tools[tool].deployed]
    loadable = loadable or [tool for tool in tools if tool == expected] or list(tools)
    commands = [
        content.Command(tool, shlex.join(["module", "load", tools[tool].module]))
        for tool in loadable
    ]
    commands += _install_commands(build, stack, build.skipped)
    return content.Build(
        version=str(build.version),
        spec=build.spec,
        variants=[
            spell_variant(name, setting)
            for name, setting in build.variants.items()
            if name not in ARCH_VARIANT.values()
        ],
        gpus=list(map(str, build.gpus)),
        toolchain=str(build.toolchain),
        module=tools[loadable[0]].module if loadable else build.module,
        commands=commands,
        smoke=[test.name for test in build.steps.smoke],
        tools=tools,
        skipped=dict(build.skipped),
    )


def _install_commands(
    wanted: Build | Package, stack: Stack, skipped: Collection[Tool]
) -> list[content.Command]:
    able = (tool for tool in BACKENDS if tool.name not in skipped)
    words = {tool.name: tool.install_command(wanted, stack) for tool in able}
    return [content.Command(tool, shlex.join(argv)) for tool, argv in words.items() if argv]


def _releases(package: Package, stack: Stack, results: Results) -> Iterator[content.Release]:
    adjusted = stack.packages[package.name]
    sources: dict[str, list[content.Source]] = {}
    for ref in refs_of_package(adjusted):
        sources.setdefault(ref.version, []).append(_source(ref, results.verification(package, ref)))
    built = {build.version for build in stack.builds_of(package.name)}
    for version in sorted(adjusted.recipe.versions, reverse=True):
        release, name = adjusted.recipe.versions[version], str(version)
        yield content.Release(
            name, release.preferred, release.deprecated, version in built, sources.get(name, [])
        )


def _source(ref: SourceRef, verification: content.Verification) -> content.Source:
    git = ref.git
    commit, tag, branch = (git.commit, git.tag, git.branch) if git else ("", "", "")
    return content.Source(
        role=ref.role,
        url=public(ref.url),
        sha256=ref.sha256 or None,
        commit=commit or None,
        tag=tag or None,
        branch=branch or None,
        verification=verification,
    )


def _gpus(recipe: Recipe, builds: list[Build]) -> Iterator[content.GpuSupport]:
    built = sorted({architecture for build in builds for architecture in build.gpus})
    for platform, support in recipe.gpus.items():
        listed = support.architectures
        yield content.GpuSupport(
            vendor=_VENDORS[platform],
            variant=ARCH_VARIANT[platform],
            takes=support.takes,
            when=str(support.when),
            architectures=None if listed is None else list(map(str, listed)),
            built=[str(each) for each in built if each.platform == platform],
        )
