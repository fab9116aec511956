"""The commands that the guides show, typed into a shell one after the other.

Small programs on a loopback server stand in for the software that the guides name, and EasyBuild
for both tools. The tutorial, the admin's guide and the page on a live tree have tests of their own.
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
from tests.helpers.docs import PAGES, examples
from tests.helpers.git import Repository
from tests.helpers.network import plain_network, server  # noqa: F401
from tests.helpers.projects import Workspace
from tests.helpers.tools import OFFLINE, PATH, provided_here

pytestmark = pytest.mark.long

COVERED_ELSEWHERE = {"admin", "operating", "tutorial", "commands"}
MAKEFILE = "all:\n\techo 'echo {0}' >{0}\ninstall:\n\tinstall -D {0} $(PREFIX)/bin/{0}\n"


class Reader:
    """Somebody with a project, who types what a page shows."""

    def __init__(self, folder, server):  # noqa: F811
        module_init("lmod")
        self.folder, self.server, self.project = folder, server, Workspace(folder / "project")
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


def commands(page):
    [file] = (each for each in PAGES if each.stem == page)
    lines = "".join(examples(file, "sh")).splitlines()
    return [re.sub(r" +#.*", "", line) for line in lines if line.startswith("stackgen ")]


@pytest.fixture
def reader(tmp_path, server):  # noqa: F811
    return Reader(tmp_path, server)


def test_every_page_with_a_command_has_a_test():
    pages = {page.stem for page in PAGES[2:] if commands(page.stem)}
    assert all(f"test_the_page_{page}" in globals() for page in pages - COVERED_ELSEWHERE)


def test_the_page_audit(reader):
    repo = Repository(reader.folder / "prims.git")
    flawed, fixed = (
        repo.commit({"Makefile": MAKEFILE.format("prims"), "VERSION": each}, tag=f"v{each}")
        for each in ("1.9", "1.10")
    )
    pin = {"1.9": {"tag": "v1.9", "commit": flawed}}
    reader.recipe("prims", source={"git": repo.url}, versions=pin)
    reader.site("prims")
    advisory = by_tags("v1.9", repo=repo.url, span=["introduced 0", f"fixed {fixed}"])
    write_dump(reader.project.root / "osv/GIT.zip", record("T-1", advisory))
    reader.type("stackgen deploy --prefix /apps")
    of_tree, with_service, of_site, bill, fix, *mending = commands("audit")
    assert "T-1" in reader.type(of_tree, 1)
    reader.type(with_service, 3, before=OFFLINE)
    assert "T-1" in reader.type(of_site, 1)
    reader.follow([bill])
    assert "1.10" in reader.type(fix, None)
    reader.follow(mending)
    assert "T-1" not in reader.type(of_tree)


def test_the_page_building(reader):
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


def test_the_page_catalog(reader):
    reader.recipe("prims")
    reader.site("prims")
    reader.type("stackgen deploy --prefix /apps")
    shutil.copytree(reader.folder / ".cache/stackgen/records", reader.project.root / "records")
    reader.follow(commands("catalog"))
    assert reader.type(examples("docs/reference/catalog.md", "sh")[-1]) == "prims/1.0\n"


def test_the_page_exporting(reader):
    if not (shutil.which("apptainer") and shutil.which("mksquashfs")):
        pytest.skip("apptainer or mksquashfs is not installed")
    reader.recipe("fftw")
    reader.site("fftw", partitions={"gpu": {}})
    reader.type("stackgen deploy --prefix /apps")
    as_tar, as_sif, dry_run, with_gpu = commands("exporting")
    # The tests of `export` make a real image, from a base that needs no registry.
    reader.follow([as_tar, f"{as_sif} --dry-run", dry_run])
    reader.type("chmod -R u+w /apps; rm -r /apps; tar -C / -xf stack.tar")
    assert "ran-on-cpu" in reader.type(with_gpu, 1)


def test_the_page_importing(reader):
    reader.recipe("zopfli", "1.0.3")
    reader.recipe("prims")
    reader.site("zopfli", "prims")
    reader.type(
        "stackgen render --out ~/out; rm -r recipes/* site; mkdir ~/easyconfigs ~/spack-repo\n"
        "cp ~/out/easybuild/z/*/*.eb Zopfli-1.0.3-GCCcore-13.3.0.eb\n"
        "cp ~/out/easybuild/p/*/*.eb ~/easyconfigs; cp -r ~/out/spack/*/*/*/zopfli ~/spack-repo"
    )
    start, rebase, deploy, *others = commands("importing")
    reader.follow([start])
    assert "zopfli/1.0.3" in reader.follow([rebase, deploy])[-1]
    reader.type("chmod -R u+w /apps; rm -r /apps")
    assert "prims/1.0" in reader.follow(others)[1]


def test_the_page_site(reader):
    start, lint, release = commands("site")
    reader.follow([start, lint])
    reader.recipe("prims")
    site = "format: 1\neasybuild: {toolchain: GCC/13.3.0}\nbuilds: [prims]\n"
    reader.project.write("site/2024a.yaml", site)
    reader.type(release)
    assert "GCC/14.3.0" in (reader.project.root / "site/2025b.yaml").read_text()


def test_the_page_sources(reader):
    reader.recipe("prims")
    reader.site("prims")
    reader.type("stackgen render --out ~/out; cp -r ~/out/easybuild easyconfigs")
    reader.type("cp -r ~/out/spack repo")
    reader.follow(commands("sources"))
    assert list(reader.project.root.glob("mirror/_source-cache/archive/*/*.tar.gz"))


def test_the_page_upkeep(reader):
    reader.release("prims", "1.9", "1.10")
    archive = make_archive({"CMakeLists.txt": "project(clblast CXX)\n"}, "CLBlast-1.6.3")
    reader.server.serve("/CNugteren/CLBlast/archive/refs/tags/1.6.3.tar.gz", archive)
    reader.words["https://github.com"] = reader.server.url
    *first, from_forge, in_step, with_other = commands("upkeep")
    assert "1.10" in reader.follow([*first, from_forge])[1]
    reader.recipe("rocprim", "6.4.2", "6.4.3")
    reader.recipe("hipcub", "6.4.2", "6.4.3", dependencies=["rocprim@{version}"])
    reader.recipe("rocrand", "6.4.2", "6.4.3")
    reader.follow([in_step, with_other])
    for name in ("rocprim", "hipcub", "rocrand"):
        assert "6.4.3" in (reader.project.root / f"recipes/{name}/recipe.yaml").read_text()


def test_the_page_upstream(reader):
    opencl = {"opencl": {"version": "3.0", "prefix": "/usr"}}
    reader.site("clblast", provided=provided_here("cmake") | opencl)
    reader.follow(commands("upstream"))
    assert list(reader.project.root.glob("contribution/easybuild/c/CLBlast/*.eb"))
