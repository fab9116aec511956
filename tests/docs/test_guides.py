"""The commands that the guides show, typed into a shell one after the other.

Small programs on a loopback server stand in for the software that the guides name, and EasyBuild
for both tools. Each test ends with the commands of its guide that cannot run here.
"""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from tests.audit.records import by_tags, record, write_dump
from tests.deploy.cluster import module_init
from tests.helpers.archives import make_archive, sha256
from tests.helpers.containers import default_container, need_runtime, share_images
from tests.helpers.docs import ROOT, examples
from tests.helpers.git import Repository
from tests.helpers.network import plain_network, server  # noqa: F401
from tests.helpers.projects import Workspace
from tests.helpers.tools import OFFLINE, PATH, provided_here

long = pytest.mark.long

NEED_A_CLUSTER = {"admin", "operating"}
"""These guides are run by tests/deploy/test_guides.py."""
MAKEFILE = "all:\n\techo 'echo {0}' >{0}\ninstall:\n\tinstall -D {0} $(PREFIX)/bin/{0}\n"
EASYCONFIG = """
easyblock = 'ConfigureMake'
name, version = 'Prims', '{version}'
homepage = description = 'https://example.org'
toolchain = {{'name': 'GCC', 'version': '14.3.0'}}
source_urls = ['{url}']
sources = [SOURCELOWER_TAR_GZ]
checksums = ['{sha256}']
"""
USERS_EASYCONFIG = """
easyblock = 'Bundle'
name, version = 'CGNS', '1.0'
homepage = description = 'https://example.org'
"""


class Reader:
    """Somebody with a project, who types what a page shows."""

    def __init__(self, folder, server):  # noqa: F811
        module_init("lmod")
        self.folder, self.server, self.project = folder, server, Workspace(folder / "project")
        self.typed = []
        self.words = {
            "--tool both": "--tool easybuild",
            "/apps/stack": "/apps",
            "/apps": f"{folder}/apps",
            "https://example.org": server.url,
        }

    def release(self, name, *versions):
        """Put archives on the server, with a page that lists them. Returns the first one's pin."""
        pins = {}
        for version in versions:
            archive = make_archive({"Makefile": MAKEFILE.format(name)}, f"{name}-{version}")
            self.server.serve(f"/{name}-{version}.tar.gz", archive)
            pins[version] = {"sha256": sha256(archive)}
        links = (f'<a href="{path}">{path}</a>' for path in self.server.routes)
        self.server.serve("/", "".join(links).encode())
        return {versions[0]: pins[versions[0]]}

    def recipe(self, name, *versions, **keys):
        recipe = {
            "source": {"url": f"{self.server.url}/{name}-{{version}}.tar.gz"},
            "versions": self.release(name, *versions or ["1.0"]),
            "build": {"system": "make"},
            "sanity": {"files": [f"bin/{name}"]},
            "smoke": {"speak": {"run": name, "expect": name}},
        }
        self.project.recipe(name, yaml.safe_dump(recipe | keys))

    def site(self, *builds, **keys):
        self.project.site(*builds, text=yaml.safe_dump({"provided": provided_here("gmake")} | keys))

    def type(self, line, code=0, before=()):
        self.typed.append(line)
        for shown, here in self.words.items():
            line = line.replace(shown, here)
        env = {"PATH": f"{PATH}:{os.environ['PATH']}", "HOME": str(self.folder), "LANG": "C.UTF-8"}
        env |= {name: os.environ[name] for name in ("DOCKER_HOST", "SLURM_CONF")}
        argv = [*before, "bash", "-eo", "pipefail", "-c", line]
        done = subprocess.run(argv, cwd=self.project.root, env=env, capture_output=True, text=True)
        assert code in (None, done.returncode), f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout

    def follow(self, lines):
        return [self.type(line) for line in lines]

    def with_modules(self, *lines):
        start = f". {module_init('lmod')}; . /apps/init.sh"
        return self.type("\n".join([start, *lines]), before=OFFLINE)

    def left_out(self, guide):
        return [each for each in commands(guide) if not any(each in line for line in self.typed)]


def commands(guide):
    """The commands of a guide's shell blocks, without comments. A loop is one command."""
    text = re.sub(r" +#.*", "", "".join(examples(f"docs/guides/{guide}.md", "sh")))
    return re.findall(r"^for .*?^done$|^[^\n]+", text, re.MULTILINE | re.DOTALL)


@pytest.fixture
def reader(tmp_path, server):  # noqa: F811
    return Reader(tmp_path, server)


def test_every_guide_has_a_test():
    guides = {page.stem for page in ROOT.glob("docs/guides/*.md")} - NEED_A_CLUSTER
    tests = {name.removeprefix("test_the_guide_").replace("_", "-") for name in globals()}
    assert guides <= tests


@long
def test_the_guide_auditing(reader):
    repo = Repository(reader.folder / "prims.git")
    flawed, fixed = (
        repo.commit({"Makefile": MAKEFILE.format("prims"), "VERSION": each}, tag=f"v{each}")
        for each in ("1.9", "1.10")
    )
    pin = {"1.9": {"tag": "v1.9", "commit": flawed}}
    reader.recipe("prims", source={"git": repo.url}, versions=pin)
    reader.site("prims")
    advisory = by_tags("v1.9", repo=repo.url, span=["introduced 0", f"fixed {fixed}"])
    write_dump(dump := reader.folder / "dump.zip", record("T-1", advisory))
    for ecosystem in ("GIT", "PyPI"):
        reader.server.serve(f"/osv-vulnerabilities/{ecosystem}/all.zip", dump.read_bytes())
    reader.words["https://storage.googleapis.com"] = reader.server.url
    reader.type("stackgen deploy --prefix /apps")
    of_tree, with_service, of_site, bill, download, fix, *mending = commands("auditing")
    reader.follow([download])
    assert "T-1" in reader.type(of_tree, 1)
    reader.type(f"{with_service} --service https://example.org/no-answer", 3)
    assert "T-1" in reader.type(of_site, 1)
    reader.follow([bill])
    assert "1.10" in reader.type(fix, None)
    reader.follow(mending)
    assert "T-1" not in reader.type(of_tree)
    assert reader.left_out("auditing") == []


@long
def test_the_guide_building(reader):
    need_runtime("bubblewrap")
    share_images(reader.folder / ".cache/stackgen")
    for name in ("hipcub", "clblast"):
        reader.recipe(name)
    container = default_container().model_dump(mode="json", exclude_defaults=True)
    reader.site("hipcub", "clblast", partitions={"gpu": {}}, container=container)
    doctor, whole_site, both_tools, with_gpu, *others = commands("building")
    assert "easybuild" in reader.type(doctor, None)
    assert all("ran-on-cpu" in said for said in reader.follow([whole_site, both_tools, *others]))
    assert "GPU" in reader.type(f"{with_gpu} 2>&1", 1)
    assert reader.left_out("building") == []


@long
def test_the_guide_catalog(reader):
    reader.recipe("prims")
    reader.site("prims")
    reader.type("stackgen deploy --prefix /apps")
    shutil.copytree(reader.folder / ".cache/stackgen/records", reader.project.root / "records")
    write, from_another_machine, with_records, query = commands("catalog")
    reader.follow([write, with_records])
    assert reader.type(query) == "prims/1.0\n"
    assert reader.left_out("catalog") == [from_another_machine]


@long
def test_the_guide_editing(reader):
    for version in ("1.0", "2.0"):
        pins = reader.release("prims", version)
        reader.project.write(
            f"Prims-{version}-GCC-14.3.0.eb",
            EASYCONFIG.format(version=version, url=reader.server.url, **pins[version]),
        )
    reader.site()
    reader.type("stackgen import --rebase Prims-1.0-GCC-14.3.0.eb --out .")
    recipe = reader.project.root / "recipes/prims/recipe.yaml"
    edited = recipe.read_text() + "maintainers: [alice]\n"
    recipe.write_text(edited)
    dry_run, merge = commands("editing")
    assert "2.0" in reader.type(dry_run)
    assert recipe.read_text() == edited
    reader.follow([merge, "stackgen lint"])
    merged = yaml.load(recipe.read_text(), yaml.BaseLoader)
    assert (set(merged["versions"]), merged["maintainers"]) == ({"1.0", "2.0"}, ["alice"])
    assert reader.left_out("editing") == []


@long
def test_the_guide_exporting(reader):
    if not (shutil.which("apptainer") and shutil.which("mksquashfs")):
        pytest.skip("apptainer or mksquashfs is not installed")
    reader.recipe("fftw")
    reader.site("fftw", partitions={"gpu": {}})
    reader.type("stackgen deploy --prefix /apps")
    as_tar, as_sif, dry_run, unpack, with_gpu = commands("exporting")
    # The tests of `export` make a real image, from a base that needs no registry.
    reader.follow([as_tar, f"{as_sif} --dry-run", dry_run])
    reader.follow(["chmod -R u+w /apps; rm -r /apps", unpack])
    assert "ran-on-cpu" in reader.type(with_gpu, 1)
    assert reader.left_out("exporting") == []


@long
def test_the_guide_gpu_recipe(reader):
    reader.release("eigensolver", "2.1")
    recipe, site = examples("docs/guides/gpu-recipe.md", "yaml")
    recipe = recipe.replace("https://example.org", reader.server.url)
    reader.project.write("recipes/eigensolver/recipe.yaml", recipe)
    reader.project.write("site/default.yaml", site)
    _, _, shown, _ = reader.follow(commands("gpu-recipe"))
    assert "Eigensolver/2.1-foss-2025b-CUDA-12.9.1" in shown
    [easyconfig] = reader.project.root.glob("out/easybuild/e/*/*.eb")
    assert all(each in easyconfig.read_text() for each in ("80;90", "sm_80 sm_90", "checksums"))
    assert reader.left_out("gpu-recipe") == []


@long
def test_the_guide_importing(reader):
    reader.recipe("zopfli", "1.0.3")
    reader.recipe("prims")
    reader.site("zopfli", "prims")
    reader.type(
        "stackgen render --out ~/out; rm -r recipes/* site; mkdir ~/easyconfigs ~/spack-repo\n"
        "cp ~/out/easybuild/z/*/*.eb Zopfli-1.0.3-GCCcore-13.3.0.eb\n"
        "cp ~/out/easybuild/p/*/*.eb ~/easyconfigs; cp -r ~/out/spack/*/*/*/zopfli ~/spack-repo"
    )
    start, rebase, deploy, move, deploy_moved, *lists, verify, lint = commands("importing")
    reader.follow([start])
    assert "zopfli/1.0.3" in reader.follow([rebase, deploy])[-1]
    reader.type("chmod -R u+w /apps; rm -r /apps")
    assert "prims/1.0" in reader.follow([move, deploy_moved, verify, lint])[1]
    reader.project.write("spack.yaml", "spack: {specs: [petsc +hypre]}")
    reader.project.write("easystack.yaml", "easyconfigs: [prims-1.0.eb]")
    reader.follow(lists)
    site = (reader.project.root / "site/default.yaml").read_text()
    assert site.count("collection: ") == 2
    assert reader.left_out("importing") == []


def test_the_guide_release(reader):
    reader.recipe("prims")
    site = "format: 1\neasybuild: {toolchain: GCC/13.3.0}\nbuilds: [prims]\n"
    reader.project.write("site/2024a.yaml", site)
    reader.follow(commands("release"))
    assert "GCC/14.3.0" in (reader.project.root / "site/2025b.yaml").read_text()
    assert reader.left_out("release") == []


@long
def test_the_guide_sources(reader):
    reader.recipe("prims")
    reader.site("prims")
    reader.type("stackgen render --out ~/out; cp -r ~/out/easybuild easyconfigs")
    reader.type("cp -r ~/out/spack repo")
    *checks, for_stackgen, for_easybuild, needs_spack = commands("sources")
    reader.follow(checks)
    reader.words["/srv/mirror"] = "$PWD/mirror"
    reader.server.routes.clear()
    reader.type(f"rm -r ~/.cache; {for_stackgen}; stackgen deploy --prefix /apps")
    fetch = "eb --fetch --prefix ~/easybuild easyconfigs/p/*/*.eb"
    reader.with_modules(for_easybuild, fetch)
    assert reader.left_out("sources") == [needs_spack]


@long
def test_the_guide_upkeep(reader):
    reader.release("prims", "1.9", "1.10")
    archive = make_archive({"CMakeLists.txt": "project(clblast CXX)\n"}, "CLBlast-1.6.3")
    reader.server.serve("/CNugteren/CLBlast/archive/refs/tags/1.6.3.tar.gz", archive)
    reader.words["https://github.com"] = reader.server.url
    new, sanity, outdated, bump, pin, from_forge, in_step, with_other = commands("upkeep")
    reader.site("prims", deploy={"prefix": f"{reader.folder}/apps"})
    reader.follow([new, "stackgen deploy", sanity])
    assert "bin/prims" in (reader.project.root / "recipes/prims/recipe.yaml").read_text()
    assert "1.10" in reader.follow([outdated, bump, pin, from_forge])[0]
    reader.recipe("rocprim", "6.4.2", "6.4.3")
    reader.recipe("hipcub", "6.4.2", "6.4.3", dependencies=["rocprim@{version}"])
    reader.recipe("rocrand", "6.4.2", "6.4.3")
    reader.follow([in_step, with_other])
    for name in ("rocprim", "hipcub", "rocrand"):
        assert "6.4.3" in (reader.project.root / f"recipes/{name}/recipe.yaml").read_text()
    assert reader.left_out("upkeep") == []


@long
def test_the_guide_upstream(reader):
    opencl = {"opencl": {"version": "3.0", "prefix": "/usr"}}
    reader.site("clblast", provided=provided_here("cmake") | opencl)
    reader.follow(commands("upstream"))
    assert list(reader.project.root.glob("contribution/easybuild/c/CLBlast/*.eb"))
    assert reader.left_out("upstream") == []


@long
def test_the_guide_users(reader):
    reader.recipe("hdf5", "1.14.5", easybuild={"name": "HDF5"})
    reader.site({"spec": "hdf5", "suffix": "-fortran"})
    reader.type("stackgen deploy --prefix /apps")
    [on_the_centres_library] = examples("docs/guides/users.md", "python")
    reader.project.write("CGNS.eb", USERS_EASYCONFIG + on_the_centres_library)
    for_spack, *needs_spacks_sources, for_easybuild, build, load = commands("users")
    reader.with_modules(for_spack)
    assert reader.with_modules(for_easybuild, build, load, "hdf5").endswith("\nhdf5\n")
    assert list(reader.folder.glob("stackgen/easybuild/software/CGNS"))
    assert reader.left_out("users") == needs_spacks_sources
