"""The files that a package's page offers: its recipe, and what is generated from it."""

import posixpath
from dataclasses import dataclass
from pathlib import Path

import yaml

from stackgen.catalog.content import File
from stackgen.loading import RECIPE_FILE
from stackgen.loading.document import read_bytes
from stackgen.model import Package, Stack
from stackgen.render import easybuild_files, easyconfig_path, spack_package_files
from stackgen.sources import redact

# A recipe can bring files of any kind, and a web server would show or run some of those.
_PATCHES = (".patch", ".diff")


@dataclass(frozen=True)
class Download:
    file: File
    content: bytes

    @property
    def text(self) -> str:
        if self.file.kind == "recipe":
            return str(yaml.reader.Reader(self.content).buffer).strip("\0\ufeff")
        return self.content.decode(errors="replace")

    def redacted(self) -> "Download":
        """Without the credentials in its URLs. A patch has to keep its checksum."""
        return (
            self if self.file.kind == "patch" else Download(self.file, redact(self.text).encode())
        )


def downloads_of(package: Package, stack: Stack) -> list[Download]:
    found = {File("recipe", RECIPE_FILE): read_bytes(Path(package.file))}
    beside: dict[str, bytes] = {}
    for build in stack.builds_of(package.name):
        if "easybuild" not in build.skipped:
            folder, name = posixpath.split(easyconfig_path(build))
            files = easybuild_files(build, stack.site).files
            found[File("easyconfig", f"easybuild/{name}")] = files.pop(f"{folder}/{name}")
            beside |= {"easybuild" + path.removeprefix(folder): files[path] for path in files}
    if "spack" not in package.recipe.skipped:
        files = spack_package_files(package, stack).files
        found[File("spack-package", "spack/package.py")] = files.pop("package.py")
        beside |= {f"spack/{path}": content for path, content in files.items()}
    found |= {File("patch", path): beside[path] for path in beside if path.endswith(_PATCHES)}
    return [Download(file, content) for file, content in found.items()]
