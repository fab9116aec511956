"""The system that builds run in: found, bootstrapped or described, as the site asks."""

import logging
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from stackgen.errors import InputError, UnavailableError
from stackgen.model.container import Container
from stackgen.paths import cache_dir, shipped
from stackgen.support.digests import digest
from stackgen.support.files import staging
from stackgen.support.locks import locked
from stackgen.support.processes import Launch, supervise

_log = logging.getLogger(__name__)


_FIRST_ESSENTIALS = (
    *("ca-certificates", "g++", "make", "cmake", "meson", "ninja-build", "pkgconf", "lmod"),
    *("python3", "python-is-python3", "python3-pip", "python3-venv", "python3-setuptools"),
    *("python3-wheel", "bzip2", "file", "git", "patch", "patchelf", "unzip", "xz-utils"),
)
ESSENTIALS = (
    *_FIRST_ESSENTIALS,
    *("autoconf", "automake", "libtool", "m4", "gfortran", "python3-dev", "zstd"),
)
"""What every image that stackgen makes has: enough for both tools and all build systems."""
EASYBUILD = "easybuild>=5.1,<6"
CLINGO = "clingo>=5.7"

_FORMAT = 1
_SYSTEM_FOLDERS = ("bin", "etc", "lib", "lib64", "opt", "sbin", "usr")
# Unpacking the archive ourselves leaves every file the user's own, so that it can be deleted.
_BOOTSTRAP = 'root=$1; shift; mmdebstrap "$@" | tar -C "$root" --no-same-owner --exclude=./dev/* -x'


class ImageKind(Enum):
    FOLDER = "a root folder"
    SIF = "a SIF file"
    REFERENCE = "an image from a registry"
    DEFINITION = "an image that is built on a base image"


@dataclass(frozen=True)
class Image:
    """A system for a container, with what the site adds to it at each start."""

    kind: ImageKind
    location: str
    fingerprint: str
    """Names the content of a folder or file, and otherwise the instructions for making it."""
    mounts: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    definitions: Mapping[str, str] = field(default_factory=dict)

    def identify(self, content: str) -> str:
        return digest(content, self.mounts, sorted(self.env.items()))


def images_folder() -> Path:
    return cache_dir() / f"images-v{_FORMAT}"


def image_kind(container: Container) -> ImageKind:
    """What `find_image` will return, without making anything."""
    if container.image:
        return ImageKind.SIF if container.image.endswith(".sif") else ImageKind.REFERENCE
    if container.root:
        return ImageKind.FOLDER
    if container.bootstraps and (shutil.which("mmdebstrap") or debian_root(container).is_dir()):
        return ImageKind.FOLDER
    return ImageKind.DEFINITION


def find_image(container: Container, base: Path) -> Image:
    """The site's image. A Debian root is bootstrapped here; the runtimes make the other kinds."""
    kind = image_kind(container)
    mounts = [_existing(base, mount, "mounts") for mount in container.mounts]
    texts: Mapping[str, str] = {}
    if container.root:
        root = _existing(base, container.root, "root")
        if not any(os.path.lexists(root / shell) for shell in ("bin/sh", "usr/bin/sh")):
            raise InputError(f"container.root: {root} is not a system's root: it has no bin/sh")
        stamps = [each for name in _SYSTEM_FOLDERS for each in _stamps(root, name)]
        location, fingerprint = str(root), digest(stamps)
    elif kind is ImageKind.SIF:
        file = _existing(base, str(container.image), "image")
        location, fingerprint = str(file), digest(*stamp(file))
    elif container.image:
        location, fingerprint = container.image, digest(container.image)
    elif kind is ImageKind.FOLDER:
        root = _bootstrap(container)
        packages = (root / "var/lib/dpkg/status").read_bytes()
        location, fingerprint = str(root), digest(root.name, packages)
    else:
        texts = definitions(container)
        location, fingerprint = _base_image(container), digest(texts)
    return Image(kind, location, fingerprint, mounts, container.env, texts)


def definitions(container: Container) -> dict[str, str]:
    """A Containerfile and an Apptainer definition of the site's image, by file name."""
    import jinja2

    if container.image or container.root:
        raise InputError("the site's container is a ready image or root, so it has no definition")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped() / "templates" / "container"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    base = _base_image(container)
    context = {
        "base": base,
        "local": base.endswith(".sif") or base.startswith("/"),
        "packages": _packages(container),
        "tools": shlex.join([EASYBUILD, CLINGO]),
        "setup": [["sh", "-ec", command] for command in container.setup],
    }
    templates.filters["shell"] = shlex.join
    names = ("Containerfile", "apptainer.def")
    return {name: templates.get_template(f"{name}.j2").render(context) for name in names}


def debian_root(container: Container) -> Path:
    """Where the bootstrapped root of this section is kept.

    A cache may have one with fewer packages. That stays in use, with all that was built in it,
    until it is deleted or the section changes.
    """

    def root(essentials: Sequence[str]) -> Path:
        packages = sorted({*essentials, *container.packages})
        recipe = digest(packages, container.setup, container.apt_sources, os.uname().machine)
        return images_folder() / f"debian-{container.debian}-{recipe}"

    return first if (first := root(_FIRST_ESSENTIALS)).is_dir() else root(ESSENTIALS)


def make(what: str, argv: Sequence[str], env: Mapping[str, str] | None = None) -> None:
    """Run a command that makes an image; a failure is the machine's, or the network's."""
    _log.info("making %s", what)
    with tempfile.TemporaryFile() as output:
        if supervise(Launch(argv, env), output):
            output.seek(0)
            ending = output.read().decode(errors="replace").splitlines()[-15:]
            raise UnavailableError("\n    ".join([f"could not make {what}:", *ending]))


def stamp(path: Path | os.DirEntry[str]) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _stamps(root: Path, name: str) -> Iterator[tuple[str, int, int]]:
    """Name, size and time of each file: enough to see a change, without reading a gigabyte."""
    if (root / name).is_symlink():
        return
    for parent, folders, files in os.walk(root / name):
        folders.sort()
        for file in sorted(files):
            status = os.lstat(f"{parent}/{file}")
            yield file, status.st_size, status.st_mtime_ns


def _existing(base: Path, typed: str, key: str) -> Path:
    path = Path(os.path.abspath(base / os.path.expanduser(typed)))
    if not path.exists():
        raise InputError(f"container.{key}: {path} does not exist")
    return path


def _packages(container: Container) -> list[str]:
    return sorted({*ESSENTIALS, *container.packages})


def _base_image(container: Container) -> str:
    return container.base or f"docker.io/library/debian:{container.debian}"


def _bootstrap(container: Container) -> Path:
    root = debian_root(container)
    if root.is_dir():
        return root
    # Without a namespace, root's mounts of /dev and /proc would outlive a killed run.
    flags = ["--mode=auto" if os.getuid() else "--mode=unshare", "--variant=apt", "--format=tar"]
    flags.append("--include=" + ",".join(_packages(container)))
    flags += [
        f'--customize-hook=chroot "$1" sh -ec {shlex.quote(each)}' for each in container.setup
    ]
    with locked(root):
        if not root.is_dir():
            with staging(root) as partial:
                script = ["bash", "-f", "-o", "pipefail", "-c", _BOOTSTRAP, "bootstrap"]
                argv = [*script, str(partial), *flags, container.debian, "-"]
                make(f"a Debian {container.debian} root", [*argv, *container.apt_sources])
    return root
