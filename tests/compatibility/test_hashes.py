"""A hash that changes rebuilds a whole centre, so each stored form is pinned here."""

import dataclasses
import json

import pytest
from pydantic import BaseModel

from stackgen import load
from stackgen.building.encoding import COUNTED, NOT_COUNTED
from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.legacy import late_hash
from stackgen.tools import backend
from tests.compatibility.released import LATE
from tests.deploy.cluster import TALLY
from tests.helpers.archives import files_of

FORMAT_1 = {
    "easybuild Tally/1.10": ["ad50a51a17d6abad", "modules-85f07b42d0f7a536"],
    "easybuild top/1.0": ["b1d5da9c57ea2d89", "modules-a0f2433f326fe115"],
    "spack tally/1.10": ["9bdd6f00db3ce47a", "modules-8cf440a12cd00fe0"],
    "spack top/1.0": ["2a41bde1f2b123f9", "modules-76d36881bf4a4fbf"],
}
FORMAT_2 = {
    "easybuild tally": ["db97f70bfe29450a", "modules-9d1ed81428799bc4"],
    "easybuild top": ["c9826cb7a550c445", "modules-be6e017b0606c41b"],
    "spack tally": ["701a8203d55b3ff1", "modules-3db18a939c9112b4"],
    "spack top": ["98b307aa86f10e0e", "modules-78ae44383507ed43"],
}
SYSTEM = BuildPlatform("an-image", False, "zen2")
_SITE = """
compiler: gcc@12.2.0
target: x86_64_v2
provided: {gcc: {version: 12.2.0, prefix: /usr}, cmake: {version: 3.25.1, prefix: /usr}}
"""
_TOP = """
dependencies: [tally]
variants: {fast: {description: Faster, default: true}}
build:
  system: autotools
  options: {enable-fast: {variant: fast}}
  env: {CFLAGS: -O1}
  steps: {after_install: 'touch {prefix}/done'}
module: {env: {TOP_HOME: '{prefix}'}}
"""
# It prints what 3f34f1e itself makes of each build: its key, identity and module's folder.
_AS_RELEASED = """
import json, sys
from pathlib import Path
from stackgen import load
from stackgen.install import Store, make_installer, open_runtime
runtime, found = open_runtime("host"), {}
runtime.image_id = "an-image"
for partition, stack in load(*sys.argv[1:]).matrix().stacks.items():
    for tool in ("easybuild", "spack"):
        installer = make_installer(tool, stack, runtime, Store(Path("/nowhere")))
        for build in installer.builds:
            key, folder = installer.key(build), installer._module_folder(build)
            found[f"{partition} {tool} {installer.module(build)}".strip()] = [key[-16:], folder]
print(json.dumps(found))
"""


@pytest.fixture
def pinned(workspace):
    for name, content in files_of(TALLY / "recipe").items():
        text = content.replace(b"1.10: {}", b"1.10: {sha256: " + b"a" * 64 + b"}")
        workspace.write(f"recipes/tally/{name}", text)
    workspace.recipe("top", _TOP)
    workspace.site("top", text=_SITE)
    return workspace


def identities(project):
    for partition, stack in project.matrix().stacks.items():
        for tool in ("easybuild", "spack"):
            yield partition, backend(tool).identity()(stack, SYSTEM, BuilderSettings())


def as_late_format_1(project):
    found = {}
    for partition, identity in identities(project):
        keys = {}
        for build in identity.builds:
            own = late_hash.identity_of(identity, build, None, keys)
            keys[build] = f"{build.name}-{build.version}-{own}"
            label = f"{partition} {identity.tool} {identity.module(build)}".strip()
            found[label] = [own, late_hash.module_folder(identity, build)]
    return found


def test_the_hashes_of_format_1(pinned):
    assert as_late_format_1(load(pinned.root)) == FORMAT_1


def test_those_of_format_2(pinned):
    found = {
        f"{identity.tool} {build.name}": [identity.hash(build), identity.module_folder(build)]
        for _, identity in identities(load(pinned.root))
        for build in identity.builds
    }
    assert found == FORMAT_2


@pytest.mark.parametrize("released", [LATE], indirect=True)
def test_format_1_is_hashed_as_its_release_hashed_it(released, pinned):
    projects = [(released.root, site) for site in sorted(released.root.glob("site/*.yaml"))]
    for arguments in [(pinned.root,), *projects]:
        theirs = json.loads(released.python("-c", _AS_RELEASED, *arguments).stdout)
        assert as_late_format_1(load(*arguments)) == theirs != {}


@pytest.mark.parametrize("kind", COUNTED, ids=lambda kind: kind.__name__)
def test_every_field_of_the_model_either_counts_or_does_not(kind):
    is_model = issubclass(kind, BaseModel)
    fields = kind.model_fields if is_model else [each.name for each in dataclasses.fields(kind)]
    named = f"{COUNTED[kind]} {NOT_COUNTED.get(kind, '')}".split()
    assert sorted(each.rpartition(":")[2] for each in named) == sorted(fields)
