"""OSV records. Only those about the packages at hand are kept."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any
from urllib.parse import quote

from packageurl import PackageURL
from pydantic import AfterValidator, BaseModel, ValidationError
from pydantic_core import from_json, to_json

from stackgen.audit.identity import BARE, FUZZ, GIT, PURL_TYPES, AuditSubject, Name, bare, name_in
from stackgen.errors import InputError, Problem

LARGEST_RECORD = 16 << 20
MOST_VALUES = 300_000
"""In one record. Parsed, a value of three bytes can take hundreds, so size alone is no bound."""

_NEVER = datetime.min.replace(tzinfo=UTC)
_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_REGISTRIES = {kind: ecosystem for ecosystem, kind in PURL_TYPES.items()}


class OsvRange(BaseModel):
    type: Annotated[str, AfterValidator(lambda text: text.strip().upper())]
    repo: str | None = None
    events: list[dict[str, str]] | None = None
    database_specific: dict[str, Any] | None = None


class OsvAffected(BaseModel):
    """What a record says about one package."""

    package: dict[str, Any] | None = None
    ranges: list[OsvRange] | None = None
    versions: list[str] | None = None
    database_specific: dict[str, Any] | None = None


class OsvRecord(BaseModel):
    """The fields of an OSV record that matching needs."""

    id: str
    aliases: list[str] | None = None
    summary: str | None = None
    affected: list[OsvAffected] | None = None
    database_specific: dict[str, Any] | None = None
    references: Any = None
    """A flaw in these must not keep the record from being matched."""

    @property
    def link(self) -> str:
        """The address of its own advisory, or else of its page at OSV."""
        for each in self.references if isinstance(self.references, list) else ():
            is_advisory = isinstance(each, dict) and each.get("type") == "ADVISORY"
            if is_advisory and re.fullmatch(r"https?://\S+", url := str(each.get("url"))):
                return url
        return f"https://osv.dev/vulnerability/{quote(self.id, safe='')}"


@dataclass
class Coverage:
    """How many records of some kind were read, and when one of them was last changed."""

    count: int = 0
    newest: datetime = _NEVER

    def add(self, modified: datetime) -> None:
        self.count += 1
        # A date in the future proves nothing about the dump's age.
        if self.newest < modified < datetime.now(UTC) + timedelta(days=1):
            self.newest = modified

    @property
    def age_in_days(self) -> int | None:
        if self.newest == _NEVER:
            return None
        return max(0, (datetime.now(UTC).date() - self.newest.date()).days)


@dataclass
class OsvRecords:
    """The records that name some packages, and what is known about all that were read."""

    source: str
    total: Coverage = field(default_factory=Coverage)
    coverage: dict[str, Coverage] = field(default_factory=dict)
    """For each ecosystem whose dump was read, or that the service was asked about."""
    by_commit: dict[str, set[str]] = field(default_factory=dict)
    """The records that the service, which has the repositories, found for each commit."""
    is_live: bool = False
    has_no_dump: bool = False
    """Whether there are only a few loose records, which say nothing of other packages."""
    withheld: set[AuditSubject] = field(default_factory=set)
    """What the service was not asked about."""
    _kept: dict[str, tuple[datetime, set[bytes]]] = field(default_factory=dict)
    """The latest copies of each record, compressed, so that many large ones take little memory."""
    _withdrawn: dict[str, datetime] = field(default_factory=dict)
    _named: dict[Name, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(
        self, data: Any, place: str, wanted: Container[Name] | None = None
    ) -> tuple[set[str], datetime]:
        """Take in one record, and give its ecosystems and its date. Raises `InputError`."""
        try:
            key, modified = data["id"], _time(data.get("modified"))
            _check_format(data)
            self.total.add(modified)
            if data.get("withdrawn"):
                if (withdrawn := _time(data["withdrawn"])) == _NEVER:
                    raise ValueError("`withdrawn` is not a time")
                if withdrawn <= datetime.now(UTC):
                    self._withdrawn[key] = max(modified, self._withdrawn.get(key, _NEVER))
            names = {name for entry in data.get("affected") or () for name in _names_of(entry)}
            ecosystems = {ecosystem for ecosystem, _ in names} - {BARE}
            names |= {bare(name) for name in names if name[0] in (GIT, FUZZ)}
            if names := {name for name in names if wanted is None or name in wanted}:
                self._keep(key, modified, data)
                for name in names:
                    self._named[name].add(key)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise _not_a_record(place, error) from None
        return ecosystems, modified

    def _keep(self, key: str, modified: datetime, data: Any) -> None:
        """Of two copies the later one counts, and both where neither is later."""
        packed = zlib.compress(to_json(OsvRecord.model_validate(data)), 1)
        if key not in self._kept or self._kept[key][0] < modified:
            self._kept[key] = modified, {packed}
        elif self._kept[key][0] == modified:
            self._kept[key][1].add(packed)

    def about(self, names: Iterable[Name], commit: str = "") -> Iterator[OsvRecord]:
        """The standing records that name a package."""
        for key in sorted(self._standing(names, commit)):
            for packed in sorted(self._kept[key][1]):
                yield OsvRecord.model_validate_json(zlib.decompress(packed))

    def names_any(self, names: Iterable[Name], commit: str = "") -> bool:
        return bool(self._standing(names, commit))

    def _standing(self, names: Iterable[Name], commit: str) -> set[str]:
        keys = {key for name in names for key in self._named.get(name, ())}
        keys |= self.by_commit.get(commit, set()) & self._kept.keys()
        gone = self._withdrawn
        return {key for key in keys if key not in gone or gone[key] < self._kept[key][0]}

    def to_json(self) -> dict[str, object]:
        total = self.total
        newest = None if total.age_in_days is None else f"{total.newest:%Y-%m-%dT%H:%M:%SZ}"
        return {
            "source": self.source,
            "count": total.count,
            "newest": newest,
            "age_days": total.age_in_days,
        }


def parse_json(content: bytes, place: str) -> Any:
    """Raises `InputError`, also for a record that would take too much memory."""
    if len(content) > MOST_VALUES and sum(map(content.count, b",[{")) > MOST_VALUES:
        raise past_the_limit(place, f"{MOST_VALUES:,} values")
    try:
        return from_json(content.decode(json.detect_encoding(content)), cache_strings="keys")
    except ValueError as error:
        raise _not_a_record(place, error) from None


def past_the_limit(place: str, limit: str) -> InputError:
    message = f"this record is past the limit of {limit}"
    return InputError(Problem(message, place, remedy="take it out of the dump"))


def package_names(package: dict[str, Any]) -> Iterator[Name]:
    ecosystem = None
    if package.get("name"):
        ecosystem, _ = name = name_in(package.get("ecosystem") or BARE, package["name"])
        yield name
    text = package.get("purl") or ""
    kind = text.lower().removeprefix("pkg:").partition("/")[0]
    if ecosystem in PURL_TYPES:
        return
    if kind in _REGISTRIES:
        yield name_in(_REGISTRIES[kind], PackageURL.from_string(text).name)
    elif kind in _FORGES:
        purl = PackageURL.from_string(text)
        yield name_in(GIT, f"{_FORGES[kind]}/{purl.namespace}/{purl.name}")
    elif kind == "generic" and not ecosystem:
        yield name_in(BARE, PackageURL.from_string(text).name)


def _names_of(entry: dict[str, Any]) -> list[Name]:
    """What one `affected` entry is about."""
    ranges = entry.get("ranges") or ()
    names = [name_in(GIT, each["repo"]) for each in ranges if each.get("repo")]
    names += package_names(entry.get("package") or {})
    if not names and any(str(each.get("type")).upper() == "GIT" for each in ranges):
        raise ValueError("a range of commits has no `repo`")
    return names


def _check_format(data: dict[str, Any]) -> None:
    """A record in another layout would seem to affect nothing."""
    version = str(data.get("schema_version") or "1")
    if version.partition(".")[0] not in ("0", "1"):
        raise ValueError(f"its schema_version is {version}, and stackgen reads version 1")
    if "affected" not in data and any(key.lower().startswith("affect") for key in data):
        raise ValueError("it has no `affected`")


def _time(text: Any) -> datetime:
    try:
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, TypeError, OverflowError):
        return _NEVER


def _not_a_record(place: str, error: Exception) -> InputError:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        why = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    elif isinstance(error, KeyError):
        why = "it has no id"
    else:
        why = str(error) if isinstance(error, ValueError) else "a field has the wrong type"
    remedy = "download the dump again, or take this file out of it"
    return InputError(Problem(f"not an OSV record: {why}", place, remedy=remedy))
