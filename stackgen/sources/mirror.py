"""Writes each source into a mirror, under its pin and under the names that it is given."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from stackgen.errors import UnavailableError
from stackgen.model.origin import ARCHIVE_EXTENSIONS
from stackgen.sources.archive import decompressed
from stackgen.sources.cache import Cache, checksum_of
from stackgen.sources.download import Downloader
from stackgen.sources.fetch import obtain
from stackgen.sources.first_pins import FirstPins
from stackgen.sources.git_fetch import cached_objects
from stackgen.sources.git_objects import objects_beside
from stackgen.sources.layout import mirror_from_environment, places_by_pin, url_in
from stackgen.sources.parallel import each_source
from stackgen.sources.placing import close, place
from stackgen.sources.refs import SourceRef
from stackgen.sources.results import SourceResult, SourceStatus
from stackgen.sources.shapes import real_type
from stackgen.sources.urls import archive_extension
from stackgen.support.private import joined_group

_BINARY_HUNK = (
    "the patch has a binary hunk, which the `patch` program of both tools cannot apply; "
    "keep a copy without it, and add the file under extra_sources"
)
_ENDINGS = ("", ".objects.tar", ".submodules.objects.tar", *(f".{e}" for e in ARCHIVE_EXTENSIONS))
_HELD = "it is held to what this mirror first got; `stackgen pin {}` takes what upstream has now"
_SWAPPED = (
    "it has no pin, and this mirror got {} for it before; write that into the recipe to keep it, "
    "or take what is served now with `stackgen pin {}`"
)


def closed_to_the_owner(refs: Iterable[SourceRef]) -> list[str]:
    """The licensed sources that cannot be given to their group, each with the reason."""
    groups: dict[str, set[str]] = defaultdict(set)
    names: dict[str, str] = {}
    for ref in refs:
        if ref.group:
            groups[ref.pin or ref.label].add(ref.group)
            names[ref.pin or ref.label] = f"{ref.package}@{ref.version}"
    reasons = (
        f"{names[key]}: it is for the groups {' and '.join(sorted(own))}"
        if len(own) > 1
        else f"{names[key]}: you are not in the group {min(own)} on this machine"
        for key, own in groups.items()
        if joined_group(own) is None
    )
    return list(dict.fromkeys(reasons))


def write_mirror(
    places: dict[SourceRef, list[str]],
    out: Path,
    net: Downloader,
    cache: Cache,
    on_result: Callable[[SourceResult], None] = lambda result: None,
) -> list[SourceResult]:
    """Add each source to `out`, through the cache. Nothing there is removed.

    A source's first place is one of `places_by_pin`, and its last is its own alone.
    """
    out.mkdir(parents=True, exist_ok=True)
    writer = _MirrorWriter(places, out, net, cache)
    return each_source(list(places), writer.add, net.connections, on_result, writer.first.get)


class _MirrorWriter:
    def __init__(
        self, places: dict[SourceRef, list[str]], out: Path, net: Downloader, cache: Cache
    ) -> None:
        self.places, self.out, self.net, self.cache = places, out, net, cache
        self.mirror, self.own_url = mirror_from_environment().rstrip("/"), out.resolve().as_uri()
        self.pins = FirstPins(out)
        self.held = {ref: self.pins.recorded(ref) for ref in places}
        self.first = {
            ref: self.held[ref] or self.pins.unrecorded(ref, places[ref][-1]) for ref in places
        }
        # One file may come from two URLs, of which only one is a licensed build's.
        self.groups: dict[str, set[str]] = defaultdict(set)
        for ref in (each for each in places if each.group):
            for name in places[ref]:
                self.groups[name].add(ref.group)

    def add(self, refs: list[SourceRef]) -> SourceResult:
        """Add the one file that all of `refs` stand for."""
        ref = refs[0]
        names = list(dict.fromkeys(name for each in refs for name in self.places[each]))
        groups = {group for name in names for group in self.groups.get(name, ())}
        with _writing_under(self.out):
            close(_copies(self.out, refs, names, self.first) if groups else (), groups)
        with _writing_under(self.cache.folder):
            result, file = self._obtain(ref)
        if not file:
            return result
        if ref.role == "patch" and _has_binary_hunk(file):
            return replace(result, status=SourceStatus.NOT_AN_ARCHIVE, detail=_BINARY_HUNK)
        objects = ref.git and cached_objects(ref.git, result.actual, file, self.cache)
        is_checked = bool(objects or not ref.git)
        for each in refs if not ref.git else ():
            if not each.type and (found := real_type(file, each.url)):
                names += places_by_pin(
                    replace(each, type=found), _without_ending(self.places[each][0])
                )
        if not ref.pin:
            # Later runs look for it there, and so does Spack once it has looked a tag up.
            by_pin = places_by_pin(ref.pinned_to(result.actual))
            names += [name for name in by_pin if is_checked or not (self.out / name).exists()]
        files = {file: [self.out / name for name in dict.fromkeys(names)]}
        if ref.git and objects:
            beside = (objects_beside(name, ref.git) for name in names if name.endswith(".tar.gz"))
            files[objects] = [self.out / name for name in beside]
        with _writing_under(self.out):
            for each in refs if is_checked and not ref.pin else ():
                self.pins.record(each, self.places[each][-1], result.actual, groups)
            for cached, targets in files.items():
                close(targets, groups)
                place(cached, targets, groups, is_checkout=bool(ref.git))
        return result

    def _obtain(self, ref: SourceRef) -> tuple[SourceResult, Path | None]:
        first = self.first[ref]
        if not first:
            return self._get(ref, self.places[ref][0])
        if not self.held[ref]:
            return self._compare(ref, first)
        pinned = ref.pinned_to(first)
        result, file = self._get(pinned, places_by_pin(pinned)[0], self.places[ref][0])
        detail = _HELD.format(ref.package)
        if file:
            return replace(result, status=SourceStatus.UNPINNED, detail=detail), file
        return replace(result, detail="; ".join(filter(None, (result.detail, detail)))), None

    def _compare(self, ref: SourceRef, first: str) -> tuple[SourceResult, Path | None]:
        """With no record, a file's name does not say whether upstream or the URL has changed."""
        name = self.places[ref][0]
        kept = obtain(ref, [url_in(self.own_url, name)], self.net, self.cache)
        result, file = self._get(ref, name)
        if not file and kept[1]:
            result, file = kept
        if file and result.actual != first:
            detail = _SWAPPED.format(first, ref.package)
            return replace(result, status=SourceStatus.MISMATCH, detail=detail), None
        return result, file

    def _get(self, ref: SourceRef, *names: str) -> tuple[SourceResult, Path | None]:
        """Through the copies under `names`, of which the mirror's own count only with a pin."""
        mirrors = [self.mirror] if self.mirror and self.mirror != self.own_url else []
        copies = [url_in(mirror, name) for mirror in mirrors for name in names]
        if ref.git and ref.pin and (self.out / names[0]).exists():
            copies.insert(0, url_in(self.own_url, names[0]))
        elif ref.sha256 and checksum_of(self.out / names[0]) == ref.sha256:
            copies = [] if self.cache.get(ref.sha256) else [url_in(self.own_url, names[0])]
        return obtain(ref, copies, self.net, self.cache)


def copies_in(mirror: Path, places: Mapping[SourceRef, list[str]]) -> Iterator[Path]:
    """Every name under which a mirror may have these sources."""
    pins = FirstPins(mirror)
    for ref, names in places.items():
        first = pins.recorded(ref) or pins.unrecorded(ref, names[-1])
        yield from _copies(mirror, [ref], names, {ref: first})


def _copies(
    mirror: Path, refs: list[SourceRef], names: list[str], first: Mapping[SourceRef, str]
) -> Iterator[Path]:
    for ref in refs:
        yield FirstPins(mirror).path(ref)
        if ref.git and not ref.pin:
            # A branch leaves its older commits behind.
            folder = (mirror / places_by_pin(ref.pinned_to("0"))[0]).parent
            yield from filter(Path.is_file, folder.glob("*.tar*"))
        pinned = places_by_pin(ref.pinned_to(first[ref])) if first[ref] else []
        for name in (*names, *pinned):
            stem = _without_ending(name)
            yield from (mirror / f"{stem}{ending}" for ending in _ENDINGS)


def _without_ending(name: str) -> str:
    return name.removesuffix(f".{archive_extension(name)}")


def _has_binary_hunk(patch: Path) -> bool:
    with suppress(OSError, EOFError), decompressed(patch) as lines:
        return any(line.rstrip() == b"GIT binary patch" for line in lines)
    return False


@contextmanager
def _writing_under(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"cannot write under {folder}: {error.strerror}") from None
