"""Apptainer, the runtime that most clusters already have."""

import os
import re
from pathlib import Path

from stackgen.runtimes.command import Mount
from stackgen.runtimes.images import ImageKind, images_folder, make, stamp
from stackgen.runtimes.sandbox import ContainerRequest, Sandbox, mount_flag
from stackgen.support.digests import digest
from stackgen.support.files import remove_dir, staging
from stackgen.support.locks import locked
from stackgen.support.processes import Launch

# Through these, the user's shell would add mounts and variables to every container and image.
_LEAKS = re.compile(r"(APPTAINER|SINGULARITY)(ENV_|_BIND|_MOUNT|_HOME|_OVERLAY)")


def apptainer_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _LEAKS.match(name)}


class Apptainer(Sandbox):
    name = program = "apptainer"
    self_test = ("--version",)
    remedy = "install apptainer or load its module; it needs user namespaces, or its setuid package"
    kinds = frozenset(ImageKind)
    path: Path
    """The image, as a folder or a SIF file."""

    def _adopt(self) -> str:
        self.path = Path(self.image.location)
        if self.image.kind in (ImageKind.FOLDER, ImageKind.SIF):
            return self.image.fingerprint
        # A folder runs without FUSE, which a SIF file needs.
        self.path = images_folder() / f"apptainer-{self.image.fingerprint}"
        with locked(self.path):
            if not self.path.is_dir():
                self._build()
        return digest(*stamp(self.path))

    def _build(self) -> None:
        with staging(self.path) as partial:
            remove_dir(partial)
            source = self.image.location
            if self.image.kind is ImageKind.DEFINITION:
                source = str(self.path.with_suffix(".def"))
                Path(source).write_text(self.image.definitions["apptainer.def"], encoding="utf-8")
            elif "://" not in source:
                source = f"docker://{source}"
            argv = [self.program, "build", "--sandbox", "--fix-perms", str(partial), source]
            make(f"an Apptainer image from {self.image.location}", argv, apptainer_environment())

    def _translate(self, request: ContainerRequest) -> Launch:
        argv = [self.program, "--silent", "exec", "--containall", "--no-eval", "--pwd=/"]
        argv += ["--no-mount=home,cwd,hostfs,bind-paths", f"--workdir={request.scratch}"]
        argv.append("--no-privs")
        mounts = [*request.mounts, *(Mount(device, writable=True) for device in request.devices)]
        if request.network:
            mounts.append(Mount(Path("/etc/hosts")))
        else:
            argv += ["--net", "--network=none"]
        argv += map(mount_flag, mounts)
        inherited = apptainer_environment().items()
        env = {name: value for name, value in inherited if not name.lower().endswith("_proxy")}
        return Launch([*argv, str(self.path), *request.argv], env)
