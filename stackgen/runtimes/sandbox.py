"""What all container runtimes share: the user, the environment, the mounts and the GPUs."""

import os
import shlex
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from stackgen.runtimes import gpus
from stackgen.runtimes.base import Runtime
from stackgen.runtimes.command import PRIVATE, Mount, RuntimeCommand
from stackgen.runtimes.environment import EVERYWHERE, GPU_CHOICES, named
from stackgen.runtimes.images import Image, ImageKind
from stackgen.runtimes.online import with_network_settings
from stackgen.support.processes import Launch, ask

_ENTRY = PRIVATE / "enter"


@dataclass(frozen=True)
class ContainerRequest:
    """A command in the terms that every container runtime has a flag for."""

    argv: Sequence[str]
    mounts: Sequence[Mount]
    """Outer ones first."""
    devices: Sequence[Path]
    network: bool
    interactive: bool
    scratch: Path
    """A private folder that lasts as long as the container."""


class Sandbox(Runtime):
    """A container runtime, bound to one image."""

    isolated = True
    program: ClassVar[str]
    self_test: ClassVar[Sequence[str]]
    """Arguments with which the program fails if it cannot work for this user."""
    remedy: ClassVar[str]
    kinds: ClassVar[frozenset[ImageKind]]

    def __init__(self, image: Image) -> None:
        super().__init__()
        self.image = image
        self.image_id = image.identify(self._adopt())

    @classmethod
    def fault(cls) -> str:
        """Why this runtime cannot be used here, or nothing."""
        if not shutil.which(cls.program):
            return "not installed"
        works, complaint = ask(cls.program, *cls.self_test)
        return "" if works else complaint.rpartition("\n")[2] or "does not start"

    @abstractmethod
    def _adopt(self) -> str:
        """Build, pull or import the image where that is needed; return its content's identity."""

    @abstractmethod
    def _translate(self, request: ContainerRequest) -> Launch: ...

    @contextmanager
    def _launch(self, command: RuntimeCommand, interactive: bool) -> Iterator[Launch]:
        if command.network:
            command = with_network_settings(command)
        with tempfile.TemporaryDirectory(prefix="stackgen-", ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            found = gpus.gpus_for_container() if command.gpu else gpus.GpuDevices()
            files = {_ENTRY: self._entry_script(command, found), **_accounts(command.group)}
            mounts = [*map(Mount, self.image.mounts), *command.mounts]
            if found.nvidia:
                files[Path("/etc/OpenCL/vendors/nvidia.icd")] = gpus.NVIDIA_ICD
                mounts += gpus.nvidia_driver()
            for target, text in files.items():
                (scratch / target.name).write_bytes(os.fsencode(text))
                mounts.append(Mount(scratch / target.name, target))
            by_target = {mount.inside: mount for mount in mounts}
            yield self._translate(
                ContainerRequest(
                    argv=["/bin/sh", str(_ENTRY), *command.argv],
                    mounts=[by_target[target] for target in sorted(by_target)],
                    devices=found.devices,
                    network=command.network,
                    interactive=interactive,
                    scratch=scratch,
                )
            )

    def _entry_script(self, command: RuntimeCommand, found: gpus.GpuDevices) -> str:
        # A file, so that values reach the container as typed and never show in `ps`.
        env = {"HOME": "/tmp", "USER": _user_name(), **EVERYWHERE}
        if found:
            env |= named(GPU_CHOICES)
        env |= {**self.image.env, **named(command.pass_env), **command.env}
        lines = [f"export {name}={shlex.quote(value)}" for name, value in env.items()]
        if found.nvidia:
            rest = "${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
            lines.append(f'export LD_LIBRARY_PATH="{gpus.DRIVER_FOLDER}{rest}"')
        lines.append(f"umask {_umask()}")
        lines.append(f'cd {shlex.quote(str(command.cwd))} && exec "$@"')
        return "\n".join(lines) + "\n"


def _user_name() -> str:
    return "builder" if os.getuid() else "root"


def _accounts(group: str | None) -> dict[Path, str]:
    """Both tools look their user up, and an image does not know the caller's number."""
    name, uid, gid = _user_name(), os.getuid(), os.getgid()
    return {
        Path("/etc/passwd"): f"{name}:x:{uid}:{gid}::/tmp:/bin/bash\n",
        Path("/etc/group"): f"{group or name}:x:{gid}:\n",
    }


def _umask() -> str:
    # `os.umask` reads it only by setting it, which other threads would see.
    _, found, rest = Path("/proc/self/status").read_text().partition("Umask:")
    return rest.split()[0] if found else "022"


def mount_flag(mount: Mount) -> str:
    """`--mount` as podman, docker and apptainer read it: one row of CSV."""
    fields = ["type=bind", f"source={mount.source}", f"destination={mount.inside}"]
    if not mount.writable:
        fields.append("readonly")
    return "--mount=" + ",".join('"' + field.replace('"', '""') + '"' for field in fields)
