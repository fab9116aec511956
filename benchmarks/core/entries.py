"""What the benchmark builds: the files in `packages/`, and the archives that stand in for some."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict

from stackgen.support.digests import digest, sha256
from stackgen.support.files import ensure_dir

_SAME_BYTES = ("--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mtime=2025-01-01Z")


class Entry(BaseModel):
    """One package of the benchmark's site."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    spec: str
    repack: str = ""
    """The checksum of Debian's archive, where that is not upstream's."""
    mend: str = ""
    """Shell commands that make the repack buildable. They start in its top folder, with $MIRROR."""
    optimised: bool = False
    """Whether it keeps its own flags under `--unoptimised`."""
    site: dict[str, Any] = {}
    """More keys of its entry under `builds`, such as `options`."""

    @property
    def source(self) -> str:
        repack = "Debian's repack, mended" if self.mend else "Debian's repack"
        return repack if self.repack else "upstream"


def read_entries() -> dict[str, Entry]:
    entries = {}
    for file in sorted(Path(__file__).with_name("packages").glob("*.yaml")):
        for name, keys in (yaml.safe_load(file.read_text(encoding="utf-8")) or {}).items():
            entries[name] = Entry(**keys)
    return entries


def chain_of(entries: dict[str, Entry]) -> dict[str, Entry]:
    """From zlib to netCDF-C, with their default variants."""
    chain = {name: entries[name] for name in ("zlib", "libaec", "hdf5", "netcdf-c")}
    return {n: each.model_copy(update={"spec": each.spec.split()[0]}) for n, each in chain.items()}


def site_build(entry: Entry, mirror: Path, mended: Path) -> dict[str, Any]:
    """The entry under `builds`, with a repack in place of the recipe's source."""
    build = {"spec": entry.spec, **entry.site}
    if not entry.repack:
        return build
    stem = mirror / "_source-cache/archive" / entry.repack[:2] / entry.repack
    # One that the mirror lacks fails only the deploys that need it.
    archive = min(stem.parent.glob(f"{stem.name}.tar.*"), default=stem.with_suffix(".tar.gz"))
    checksum = entry.repack
    if entry.mend and archive.exists():
        archive = _mend(archive, entry.mend, mirror, mended)
        checksum = sha256(archive.read_bytes())
    return build | {"source": {"url": archive.as_uri(), "sha256": checksum}}


def _mend(archive: Path, commands: str, mirror: Path, folder: Path) -> Path:
    """A mended copy, made once. Its files all have one time, so make regenerates none of them."""
    result = ensure_dir(folder) / f"{digest(archive.name, commands)}.tar.gz"
    if not result.exists():
        with tempfile.TemporaryDirectory(dir=folder) as work:
            subprocess.run(["tar", "--no-same-owner", "-xf", archive], cwd=work, check=True)
            [top] = Path(work).iterdir()
            env = os.environ | {"MIRROR": str(mirror)}
            subprocess.run(["bash", "-ec", commands], cwd=top, env=env, stdout=2, check=True)
            pack = ["tar", *_SAME_BYTES, "-I", "gzip -1n", "-cf", "mended.part", top.name]
            subprocess.run(pack, cwd=work, check=True)
            Path(work, "mended.part").replace(result)
    return result
