"""The checksum of the `.tar.xz` that EasyBuild makes of a git source, which an easyconfig pins."""

import lzma
import tarfile
from pathlib import Path

from stackgen.sources.cache import checksum_of


def easybuild_checksums(checkout: Path, name: str, algorithms: set[str]) -> dict[str, str]:
    """By algorithm, for a working tree that EasyBuild would have cloned into the folder `name`."""
    archive = checkout.with_name("easybuild.tar.xz")
    paths = (path.relative_to(checkout) for path in checkout.rglob("*"))
    with (
        lzma.open(archive, "wb", preset=6) as stream,
        tarfile.open(fileobj=stream, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as tar,
    ):
        for path in ["", *sorted(str(each) for each in paths if ".git" not in each.parts)]:
            tar.add(checkout / path, str(Path(name, path)), recursive=False, filter=_normalized)
    return {algorithm: checksum_of(archive, algorithm) for algorithm in algorithms}


def _normalized(info: tarfile.TarInfo) -> tarfile.TarInfo:
    info.mode = 0o755 if info.mode & 0o100 else 0o644
    info.mtime = info.uid = info.gid = 0
    info.uname = info.gname = ""
    return info
