"""One recipe, really installed by both tools: every build system, from local archives."""

import json
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.helpers.archives import Executable, files_of, make_archive, sha256
from tests.helpers.projects import Workspace
from tests.helpers.tools import provided_here

TALLY = Path(__file__).parent.parent / "data" / "tally"
BANNER = """it's "1.10", 99% %(name)s $HOME ${PATH} `id` {x} a;b \\n café"""

# For each build system: the source, the recipe, and the lines that the build must have seen.
SYSTEMS = {
    "autotools": (
        {
            "configure": Executable(
                '#!/bin/sh\nprefix=${1#--prefix=}\nprintf "%s\\n" "$@" "$MOOD" > seen\n'
                'printf "all:\\nput:\\n\\tinstall -D seen $prefix/share/seen\\n" > Makefile\n'
            )
        },
        """
        build:
          system: autotools
          install_targets: put
          env: {MOOD: "calm & 'quiet'"}
          options:
            fast: {variant: fast}
            with-{value}: {each: types}
            with-note: two words
            with-tally: "{tally.prefix}"
        dependencies: [tally]
        """,
        [
            "--enable-fast",
            "--with-int",
            "--without-float",
            "--with-note=two words",
            "calm & 'quiet'",
        ],
    ),
    "make": (
        {
            "lib/Makefile": "all:\n\techo '$(FAST) $(TYPES) $(NOTE)' > seen\n"
            "install:\n\tinstall -D seen $(PREFIX)/share/seen\n"
            "\tinstall -D seen $(PREFIX)/lib64/libmade.a\n"
        },
        """
        build:
          system: make
          options: {FAST: {variant: fast}, TYPES: {variant: types}, NOTE: two words}
        """,
        ["1 int two words"],
    ),
    "meson": (
        {
            "meson.build": "project('m')\n"
            "values = {'FAST': get_option('fast').to_string(), 'NOTE': get_option('note')}\n"
            "configure_file(input: 'seen.in', output: 'seen', configuration: values,"
            " install_dir: 'share')\n",
            "meson_options.txt": "option('fast', type: 'boolean', value: false)\n"
            "option('note', type: 'string')\n",
            "seen.in": "@FAST@ @NOTE@\n",
        },
        """
        build:
          system: meson
          options: {fast: {variant: fast}, note: two words}
        """,
        ["true two words"],
    ),
    "python": (
        {
            "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\n'
            'backend-path = ["."]\n',
            "backend.py": "from pathlib import Path\nfrom setuptools import build_meta\n"
            "def build_wheel(folder, settings, metadata_directory=None):\n"
            "    Path('seen').write_text(f\"{settings['fast']} {settings['note']}\")\n"
            "    return build_meta.build_wheel(folder)\n",
            "setup.cfg": "[metadata]\nname = bypython\nversion = 1.0\n"
            "[options]\npy_modules = mine\n"
            "[options.data_files]\nshare = seen\n",
            "mine.py": "",
        },
        """
        build:
          system: python
          options: {fast: {variant: fast}, note: two words}
        """,
        ["true two words"],
    ),
    "copy": (
        {"include/a.h": "", "doc/seen": "copied", "doc/other.txt": "", "private/b.h": ""},
        """
        build:
          system: copy
          copy: [include, {files: doc/s*, to: share}, {dir: private, when: ~fast}]
        """,
        ["copied"],
    ),
}
COMMON = """
        source:
          url: {url}
          subdir: "{subdir}"
        versions:
          1.0: {{sha256: {sha256}}}
        variants:
          fast: {{default: true}}
          types: {{values: [int, float], multi: true, default: int}}
        sanity:
          files: {files}"""


class Everything:
    """A project with Tally and one package of each other build system."""

    def __init__(self, folder):
        self.workspace = Workspace(folder / "project")
        self.downloads, self.out = folder / "downloads", folder / "out"
        self.downloads.mkdir()
        self._tally()
        for system, (files, text, _) in SYSTEMS.items():
            url, digest = self._archive(system, files, "zip" if system == "copy" else "tar.gz")
            made = system == "make"
            sanity = '[share/seen, "{libdir}/libmade.a"]' if made else "[share/seen]"
            common = COMMON.format(url=url, sha256=digest, subdir="lib" * made, files=sanity)
            self.workspace.recipe(f"by{system}", common + text)

    def _archive(self, name, files, kind="tar.gz"):
        content = make_archive(files, f"{name}-src", kind)
        (self.downloads / f"{name}.{kind}").write_bytes(content)
        return (self.downloads / f"{name}.{kind}").as_uri(), sha256(content)

    def _tally(self):
        folder = self.workspace.root / "recipes" / "tally"
        shutil.copytree(TALLY / "recipe", folder)
        # The folder for the extra source is there already, as a submodule's would be.
        url, digest = self._archive("tally", files_of(TALLY / "source") | {"notes/extra/.keep": ""})
        extra, extra_digest = self._archive("extra", {"more.txt": "more\n"}, "zip")
        patch = self.downloads / "second.diff"
        patch.write_text(
            "--- a/notes/extra/more.txt\n+++ b/notes/extra/more.txt\n@@ -1 +1 @@\n-more\n+most\n"
        )
        remote = {"url": patch.as_uri(), "sha256": sha256(patch.read_bytes())}
        text = (folder / "recipe.yaml").read_text()
        text = text.replace("1.10: {}", f"1.10: {json.dumps({'url': url, 'sha256': digest})}")
        text = text.replace("[patched.patch]", f"[patched.patch, {json.dumps(remote)}]")
        more = {"url": extra, "sha256": extra_digest, "path": "notes/extra"}
        text += f"extra_sources:\n  more: {json.dumps(more)}\n"
        (folder / "recipe.yaml").write_text(text)

    def render(self, spack="1"):
        provided = provided_here("gcc", "cmake", "gmake", "meson", "ninja", "pkgconf")
        python = ".".join(map(str, sys.version_info[:3]))
        provided["python"] = {"version": python, "prefix": sys.prefix}
        for name in ("pip", "setuptools", "wheel"):
            provided[f"py-{name}"] = {"version": version(name), "prefix": sys.prefix}
        site = {"compiler": f"gcc@{provided['gcc']['version']}", "spack": {"version": spack}}
        text = "".join(f"{k}: {json.dumps(v)}\n" for k, v in {**site, "provided": provided}.items())
        builds = ["tally types=int,double operators=sum", *(f"by{system}" for system in SYSTEMS)]
        self.workspace.site(*builds, text=text)
        done = self.workspace.run("render", "--out", self.out)
        assert done.exit_code == 0, done.output

    def check(self, prefix_of):
        tally = prefix_of("Tally")
        symbols = subprocess.check_output(["nm", "-D", tally / "lib" / "libtally.so"], text=True)
        functions = {word for word in symbols.split() if word.startswith("tally_")}
        assert functions == {"tally_sum_int", "tally_sum_double"}
        share = tally / "share" / "tally"
        assert (share / "banner").read_text() == BANNER
        assert (share / "notes" / "state.txt").read_text() == "patched\n"
        assert (share / "notes" / "extra" / "more.txt").read_text() == "most\n"
        for system, (_, _, expected) in SYSTEMS.items():
            seen = (prefix_of(f"by{system}") / "share" / "seen").read_text().splitlines()
            assert set(expected) <= set(seen), system
        assert (
            f"--with-tally={tally}\n" in (prefix_of("byautotools") / "share" / "seen").read_text()
        )
        copied = prefix_of("bycopy")
        assert (copied / "include" / "a.h").exists()
        assert not [*copied.rglob("b.h"), *copied.rglob("other.txt")]


SHOW_ENVIRONMENT = 'printf "<%s>" "$TALLY_HOME" "$TALLY_MOTTO" "${TALLY_PATH%%:*}"'


def expected_environment(tally):
    return f'<{tally}/share/tally><[exit 1] "$HOME" \\ %(name)s in {tally}><{tally}/share/tally>'


@pytest.mark.long
@pytest.mark.parametrize("syntax", ["Lua", "Tcl"])
def test_easybuild_installs_every_build_system(tmp_path, real_easybuild, syntax):
    everything = Everything(tmp_path)
    everything.render()
    folder = everything.out / "easybuild"
    real_easybuild(
        "--easystack", folder / "easystack.yaml", "--robot", folder, "--module-syntax", syntax
    )

    def prefix_of(name):
        [prefix] = (real_easybuild.prefix / "software" / name).iterdir()
        return prefix

    everything.check(prefix_of)
    module = "Tally/1.10-types-int-double-operators-sum"
    shown = real_easybuild.with_module(module, f"{SHOW_ENVIRONMENT}; $LMOD_CMD bash help {module}")
    assert expected_environment(prefix_of("Tally")) in shown
    assert "99% of which is switches. In %(name)s, " in shown


def test_spack_installs_every_build_system(tmp_path, real_spack):
    everything = Everything(tmp_path)
    everything.render(real_spack.series)
    environment = ("-e", everything.out / "spack")
    real_spack(*environment, "install")
    found = real_spack(*environment, "find", "--format", "{name}={prefix}")
    prefixes = dict(line.split("=", 1) for line in found.splitlines() if "=/" in line)
    everything.check(lambda name: Path(prefixes[name.lower()]))
    loading = real_spack(*environment, "load", "--sh", "tally")
    shown = subprocess.check_output(["bash", "-c", f"{loading}\n{SHOW_ENVIRONMENT}"], text=True)
    assert shown == expected_environment(prefixes["tally"])
    real_spack(*environment, "test", "run", "--alias", "smoke", "tally")
    assert "PASSED: Tally::test_sum" in real_spack(*environment, "test", "results", "-l", "smoke")
