"""Writes one folder that is both a source path for EasyBuild and a mirror for Spack."""

import gzip
import lzma
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from stackgen.errors import UnavailableError
from stackgen.model.build import Build, Download
from stackgen.sources.archive import decompressed, same_when_decompressed
from stackgen.sources.cache import Cache, checksum_of
from stackgen.sources.download import Downloader
from stackgen.sources.fetch import SourcesError, obtain
from stackgen.sources.layout import easybuild_place, mirror_from_environment, spack_places, url_in
from stackgen.sources.parallel import each_source
from stackgen.sources.recipes import refs_of_build
from stackgen.sources.refs import SourceRef
from stackgen.sources.results import Result, Status
from stackgen.sources.shapes import real_type
from stackgen.sources.urls import archive_extension
from stackgen.support.files import replacing

_BINARY_HUNK = (
    "the patch has a binary hunk, which the `patch` program of both tools cannot apply; "
    "keep a copy without it, and add the file under extra_sources"
)


def prepare_mirror(builds: Iterable[Build], out: Path) -> None:
    """Put all that `builds` download into the mirror `out`, or raise `SourcesError`."""
    with Downloader() as net:
        results = write_mirror(places_of(builds), out, net, Cache())
    if failed := [result for result in results if result.status.exit_code()]:
        raise SourcesError(*failed)


def places_of(builds: Iterable[Build]) -> dict[SourceRef, list[str]]:
    """Each source of `builds`, with the places in a mirror where the tools look for it."""
    places: dict[SourceRef, list[str]] = defaultdict(list)
    for build in builds:
        recipe = build.recipe
        name, version = recipe.name_in("spack"), recipe.version_in("spack", build.version)
        for download, ref in refs_of_build(build).items():
            alias = f"{name}/{download.name or name}-{version}"
            places[ref] += spack_places(ref, alias)
            if not ref.git and _stays_packed(build, download):
                places[ref] += spack_places(replace(ref, type="file"), alias)
            places[ref].append(easybuild_place(build, download))
    return {ref: list(dict.fromkeys(wanted)) for ref, wanted in places.items()}


def _stays_packed(build: Build, download: Download) -> bool:
    """Whether Spack is told not to unpack a download, whatever its URL ends in."""
    if download is build.steps.source and (section := build.recipe.spack):
        return section.versions.get(build.version, {}).get("expand") is False
    return download in build.steps.component_sources


def left_out(builds: Iterable[Build]) -> list[str]:
    """What the tools may download for `builds` that no recipe describes."""
    omissions = []
    for build in builds:
        if build.recipe.is_native and not build.steps.source:
            omissions.append(f"the sources of {build.name}, which only its tool's section names")
        omissions += [
            f"the sources of {link.provided_as}, which a tool builds from its own collection"
            for link in build.links
            if link.provided and not link.provided.is_external
        ]
    return list(dict.fromkeys(omissions))


def write_mirror(
    places: dict[SourceRef, list[str]],
    out: Path,
    net: Downloader,
    cache: Cache,
    on_result: Callable[[Result], None] = lambda result: None,
) -> list[Result]:
    """Add each source to `out`, through the cache. Nothing there is removed."""
    out.mkdir(parents=True, exist_ok=True)
    mirror = mirror_from_environment()

    def add(group: list[SourceRef]) -> Result:
        ref = group[0]
        wanted = list(dict.fromkeys(place for each in group for place in places[each]))
        copies = [url_in(mirror, place) for place in wanted[:1] if mirror]
        if not ref.pin and mirror.rstrip("/") == out.resolve().as_uri():
            copies = []  # Or a branch would never be brought up to date.
        if ref.sha256 and checksum_of(out / wanted[0]) == ref.sha256:
            copies = [] if cache.get(ref.sha256) else [(out / wanted[0]).absolute().as_uri()]
        with _writing_under(cache.folder):
            result, file = obtain(ref, copies, net, cache)
        if file and ref.role == "patch" and _has_binary_hunk(file):
            return replace(result, status=Status.NOT_AN_ARCHIVE, detail=_BINARY_HUNK)
        if file:
            if ref.git and result.status is Status.UNPINNED and result.actual:
                # Spack 1.x asks by commit once it has looked the tag or branch up.
                wanted += spack_places(replace(ref, git=replace(ref.git, commit=result.actual)))
            for each in group if not ref.git else ():
                if not each.type and (found := real_type(file, each.url)):
                    wanted += spack_places(replace(each, type=found), _alias_of(places[each]))
            with _writing_under(out):
                _place(file, [out / place for place in wanted], is_checkout=bool(ref.git))
        return result

    return each_source(list(places), add, net.connections, on_result)


def _alias_of(places: list[str]) -> str:
    """The name, without its ending, under which Spack looks for a source that has no pin."""
    return places[0].removesuffix(f".{archive_extension(places[0])}")


def _has_binary_hunk(patch: Path) -> bool:
    with suppress(OSError, EOFError), decompressed(patch) as lines:
        return any(line.rstrip() == b"GIT binary patch" for line in lines)
    return False


def _place(file: Path, targets: list[Path], is_checkout: bool) -> None:
    """Copy a cached file once, and link its other names to the copy. The cache stays apart."""
    first = None
    for target in targets:
        if is_checkout and target.suffix == ".xz":
            if not (target.exists() and same_when_decompressed(file, target)):
                with (
                    replacing(target) as draft,
                    gzip.open(file) as plain,
                    lzma.open(draft, "wb", preset=1) as packed,
                ):
                    shutil.copyfileobj(plain, packed)
            continue
        linked = first and target.exists() and target.samefile(first)
        if not linked and checksum_of(target) != file.name:
            with replacing(target) as draft:
                _link_or_copy(first, file, draft)
        first = first or target


def _link_or_copy(twin: Path | None, file: Path, draft: Path) -> None:
    if twin:
        with suppress(OSError):
            os.link(twin, draft)
            return
    shutil.copyfile(file, draft)


@contextmanager
def _writing_under(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"cannot write under {folder}: {error.strerror}") from None
