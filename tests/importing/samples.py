"""Small easyconfigs and packages of our own, and a way to import and render them."""

import hashlib
import textwrap

import stackgen
from stackgen.importing import import_paths
from stackgen.render import render

PATCH = "--- a/main.c\n+++ b/main.c\n@@ -1 +1 @@\n-old\n+new\n"


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def easyconfig(folder, more="", name="Prims", version="1.0", file=None):
    """`more` comes last, so it can set any parameter again."""
    path = folder / (file or f"{name}-{version}.eb")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f"""easyblock = 'CMakeMake'
name = {name!r}
version = {version!r}
homepage = 'https://example.org/prims'
description = "Scan and reduce"
toolchain = SYSTEM
source_urls = ['https://example.org/releases']
sources = [SOURCELOWER_TAR_GZ]
checksums = [{sha(version)!r}]
{textwrap.dedent(more).strip()}
"""
    )
    return path


def package(folder, body="", name="prims", base="CMakePackage", head=""):
    path = folder / "spack_repo" / "site" / "packages" / name.replace("-", "_") / "package.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    module = base.removesuffix("Package").lower() or "generic"
    path.write_text(
        f"""from spack_repo.builtin.build_systems.{module} import {base}

from spack.package import *
{head}

class {name.title().replace("-", "")}({base}):
    \"\"\"Scan and reduce\"\"\"

    homepage = "https://example.org/prims"
    url = "https://example.org/releases/prims-1.0.tar.gz"

    version("1.0", sha256="{sha("1.0")}")
{textwrap.indent(textwrap.dedent(body), "    ")}
"""
    )
    return path


class Imported:
    """The outcome of importing `paths` into `out`, loaded and rendered."""

    def __init__(self, out, *paths, **options):
        self.reports = import_paths(paths, out, **{"variables": {}, **options}).reports
        self.report = self.reports[0]
        if any(report.package for report in self.reports):
            self.project = stackgen.load(out)
            self.stack = self.project.resolve()
            self.files = render(self.stack).files

    @property
    def recipe(self):
        return self.project[self.report.package].recipe

    def text(self, ending):
        [content] = [content for path, content in self.files.items() if path.endswith(ending)]
        return content.decode()

    def has(self, ending):
        return any(path.endswith(ending) for path in self.files)
