"""What a mirror first got for each source that has no pin, to which later runs hold it."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field

from stackgen.errors import UnavailableError
from stackgen.sources.pins import pin_of_file
from stackgen.sources.placing import writing
from stackgen.sources.refs import SourceRef
from stackgen.support.digests import sha256


class _FirstPin(BaseModel):
    source: str
    version: str
    pin: str = Field(pattern="^([0-9a-f]{40}|[0-9a-f]{64})$")
    files: list[str]


class FirstPins:
    """One file in the mirror for each URL and version. A branch's is its latest commit."""

    def __init__(self, mirror: Path) -> None:
        self._mirror, self._folder = mirror, mirror / "_first-pins"

    def path(self, ref: SourceRef) -> Path:
        # A parameter that is hidden as a secret may be all that tells two packages' URLs apart.
        key = (ref.label, ref.version, ref.package if "***" in ref.label else "")
        return self._folder / f"{sha256(json.dumps(key).encode())[:32]}.json"

    def recorded(self, ref: SourceRef) -> str:
        """The checksum or commit that a source is held to; empty where there is none."""
        if ref.pin or ref.follows_branch:
            return ""
        try:
            return _read(self.path(ref)).pin
        except FileNotFoundError:
            return ""
        except (OSError, ValueError):
            raise UnavailableError(
                f"{self.path(ref)}: this record of the first download of {ref.label} cannot be "
                f"read; pin the source with `stackgen pin {ref.package}`"
            ) from None

    def unrecorded(self, ref: SourceRef, name: str) -> str:
        """The checksum or commit of the mirror's file `name`, unless a record says whose it is."""
        pin = "" if ref.pin or ref.follows_branch else pin_of_file(ref, self._mirror / name)
        return "" if not pin or (name, pin) in self._known else pin

    def record(self, ref: SourceRef, name: str, pin: str, groups: set[str]) -> None:
        """Note that the source has `pin`, and lies in the mirror as `name`."""
        record = _FirstPin(source=ref.label, version=ref.version, pin=pin, files=[name])
        with suppress(OSError, ValueError):
            earlier = _read(self.path(ref))
            record.files = sorted({name, *earlier.files})
            if record == earlier:
                return
        with writing(self.path(ref), groups) as draft:
            draft.write_text(record.model_dump_json() + "\n")

    @cached_property
    def _known(self) -> set[tuple[str, str]]:
        known: set[tuple[str, str]] = set()
        for path in self._folder.glob("*.json"):
            with suppress(OSError, ValueError):
                record = _read(path)
                known.update((name, record.pin) for name in record.files)
        return known


def _read(path: Path) -> _FirstPin:
    return _FirstPin.model_validate_json(path.read_bytes())
