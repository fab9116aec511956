"""podman and docker, which take nearly the same flags."""

import os
import resource
import sys
import tempfile
from abc import abstractmethod
from functools import cached_property
from pathlib import Path

from stackgen.runtimes.images import ImageKind, make
from stackgen.runtimes.podman_session import podman_command
from stackgen.runtimes.sandbox import ContainerRequest, Sandbox, mount_flag
from stackgen.support.processes import Launch, ask

_IMPORT = 'tar -C "$1" --exclude=./dev/* --ignore-failed-read -c . | "${@:3}" import - "$2"'


class _Engine(Sandbox):
    self_test = ("info",)
    kinds = frozenset({ImageKind.FOLDER, ImageKind.REFERENCE, ImageKind.DEFINITION})

    @cached_property
    def command(self) -> list[str]:
        """What starts the engine."""
        return [self.program]

    @abstractmethod
    def _flags(self, request: ContainerRequest) -> list[str]:
        """What this engine alone needs; the image comes last."""

    @property
    def _tag(self) -> str:
        if self.image.kind is ImageKind.REFERENCE:
            return self.image.location.removeprefix("docker://")
        return f"localhost/stackgen:{self.image.fingerprint}"

    def _inspect(self) -> str:
        found, identity = ask(*self.command, "image", "inspect", "--format={{.Id}}", self._tag)
        return identity if found else ""

    def stored_image(self) -> str:
        """The image's name in the engine's storage, where it is put if need be."""
        if not self._inspect():
            with tempfile.TemporaryDirectory() as context:
                make(f"the image {self._tag}", self._making(Path(context)))
        return self._tag

    def _adopt(self) -> str:
        self.stored_image()
        return self.image.fingerprint if self.image.kind is ImageKind.FOLDER else self._inspect()

    def _making(self, context: Path) -> list[str]:
        if self.image.kind is ImageKind.REFERENCE:
            return [*self.command, "pull", self._tag]
        if self.image.kind is ImageKind.FOLDER:
            script = ["bash", "-f", "-o", "pipefail", "-c", _IMPORT, "import"]
            return [*script, self.image.location, self._tag, *self.command]
        file = context / "Containerfile"
        file.write_text(self.image.definitions[file.name], encoding="utf-8")
        flags = ["--network=host", *_limits(), f"--tag={self._tag}", f"--file={file}"]
        return [*self.command, "build", *flags, str(context)]

    def _translate(self, request: ContainerRequest) -> Launch:
        name = request.scratch.name
        argv = [*self.command, "run", "--rm", f"--name={name}", "--entrypoint=", "--cap-drop=ALL"]
        argv.append("--network=host" if request.network else "--network=none")
        # Relabelling the user's folders for SELinux would change them for good.
        argv += ["--security-opt=label=disable", "--tmpfs=/tmp:exec,mode=1777", *_limits()]
        if request.interactive:
            argv += ["--interactive", f"--tty={sys.stdin.isatty()}".lower()]
        else:
            argv.append("--sig-proxy=false")
        argv += [f"--device={device}" for device in request.devices]
        argv += map(mount_flag, request.mounts)
        argv += [*self._flags(request), *request.argv]
        return Launch(argv, cleanup=[*self.command, "rm", "--force", name])


def _limits() -> list[str]:
    """The caller's own limits: an engine's defaults can be more than it is allowed to set."""
    # podman lowers its own limits to these as it starts, and may not be able to raise them again.
    pid_max = int(Path("/proc/sys/kernel/pid_max").read_text())
    limits = {"nofile": (resource.RLIMIT_NOFILE, 2**20), "nproc": (resource.RLIMIT_NPROC, pid_max)}
    flags = []
    for name, (limit, most) in limits.items():
        soft, hard = (each if 0 <= each < most else most for each in resource.getrlimit(limit))
        flags.append(f"--ulimit={name}={soft}:{hard}")
    return flags


class Podman(_Engine):
    name = program = "podman"
    remedy = (
        "install podman, and give this user a range in /etc/subuid and /etc/subgid; "
        'under hybrid cgroups, set runtime = "runc" in containers.conf'
    )

    @classmethod
    def fault(cls) -> str:
        fault = super().fault()
        return "" if fault and ask(*podman_command(), *cls.self_test)[0] else fault

    @cached_property
    def command(self) -> list[str]:
        return podman_command()

    @property
    def _folder(self) -> Path | None:
        """The image's folder if podman can put an overlay on it, which saves a minute's import."""
        if self.image.kind is not ImageKind.FOLDER:
            return None
        folder = Path(self.image.location).resolve()
        # An overlay's options have no quoting.
        plain = not set(str(folder)) & set(",:\\")
        return folder if plain and os.getuid() in (0, folder.stat().st_uid) else None

    def _adopt(self) -> str:
        return self.image.fingerprint if self._folder else super()._adopt()

    def _flags(self, request: ContainerRequest) -> list[str]:
        flags = ["--http-proxy=false", "--stop-timeout=0", "--log-driver=none"]
        # Rootless under cgroups v1 there is no such limit, and podman warns of the flag.
        if os.getuid() == 0 or Path("/sys/fs/cgroup/cgroup.controllers").exists():
            flags.append("--pids-limit=-1")
        if os.getuid():
            flags.append("--userns=keep-id")
            # AMD's devices belong to a group, which the user would otherwise leave behind.
            flags += ["--group-add=keep-groups"] if request.devices else []
        if folder := self._folder:
            return [*flags, "--rootfs", f"{folder}:O"]
        return [*flags, self._tag]


class Docker(_Engine):
    name = program = "docker"
    remedy = "install docker, start its daemon, and add this user to the docker group"

    def _flags(self, request: ContainerRequest) -> list[str]:
        # A rootless daemon already maps root to the caller.
        rootless = "rootless" in ask(*self.command, "info", "--format={{.SecurityOptions}}")[1]
        user = "0:0" if rootless else f"{os.getuid()}:{os.getgid()}"
        groups = sorted({device.stat().st_gid for device in request.devices})
        return [f"--user={user}", *(f"--group-add={group}" for group in groups), self._tag]
