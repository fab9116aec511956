"""bubblewrap: no daemon, no set-up, and a start in a tenth of a second."""

import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from stackgen.runtimes.command import Mount
from stackgen.runtimes.images import ImageKind
from stackgen.runtimes.sandbox import ContainerRequest, Sandbox
from stackgen.support.processes import Launch

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_NOT_FROM_THE_IMAGE = [
    Path("/", name) for name in ["dev", "home", "proc", "root", "run", "sys", "tmp"]
]
_NAME_SERVICE = (Path("/etc/resolv.conf"), Path("/etc/hosts"))


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    program = "bwrap"
    self_test = ("--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true")
    remedy = (
        "install the bubblewrap package, and allow user namespaces "
        "(sysctl user.max_user_namespaces; on Ubuntu, an AppArmor profile for bwrap)"
    )
    kinds = frozenset({ImageKind.FOLDER})

    def _adopt(self) -> str:
        return self.image.fingerprint

    def _translate(self, request: ContainerRequest) -> Launch:
        mounts = list(request.mounts)
        argv = [shutil.which(self.program) or self.program]
        argv += ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        if request.network:
            argv.append("--share-net")
            mounts += [Mount(file) for file in _NAME_SERVICE if file.exists()]
        targets = {*_NOT_FROM_THE_IMAGE, *(mount.inside for mount in mounts)}
        argv += _root(Path(self.image.location), Path("/"), targets)
        argv += ["--proc", "/proc", "--dev", "/dev", "--ro-bind-try", "/sys", "/sys"]
        argv += ["--tmpfs", "/tmp"]
        for device in map(str, request.devices):
            argv += ["--dev-bind", device, device]
        for mount in mounts:
            argv += ["--bind" if mount.writable else "--ro-bind", str(mount.source)]
            argv.append(str(mount.inside))
        argv += ["--remount-ro", "/", "--chdir", "/", *request.argv]
        # bwrap is process 1 inside, where its own environment could be read: it gets none.
        return Launch(argv, env={"PATH": _PATH})


def _root(folder: Path, inside: Path, targets: Collection[Path]) -> Iterator[str]:
    """Bind an image entry by entry, since no mount point can be made in a read-only folder."""
    for entry in sorted(folder.iterdir()):
        path = inside / entry.name
        below = [target.relative_to(path) for target in targets if path in target.parents]
        if path in targets:
            continue
        if entry.is_symlink():
            yield from ("--symlink", str(entry.readlink()), str(path))
        elif all((entry / each).exists() and not (entry / each).is_symlink() for each in below):
            yield from ("--ro-bind", str(entry), str(path))
        else:
            yield from ("--dir", str(path))
            yield from _root(entry, path, targets)
