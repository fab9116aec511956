"""Projects that a careless build gets wrong, each built by the tool's own class and by a script."""

import json
import subprocess

from tests.helpers.archives import make_archive, sha256
from tests.helpers.projects import Workspace
from tests.helpers.tools import provided_here

WAYS = {"usual": {}, "scripted": {"passes": [{}]}}

CMAKE = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p C)\n"
    "add_executable(driver main.c)\n"
    "target_link_libraries(driver ${CUDA}/lib64/stubs/libcuda.so)\n"
    "set_target_properties(driver PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)\n"
    # It reads the variable, though no option() declares it.
    "if(WITH_KNOWN)\n  install(TARGETS driver)\nendif()\n",
    "main.c": "int version(void);\nint main(void) { return version(); }\n",
}
NO_COMPILER = {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\n"}
AUTOTOOLS = {
    "configure.ac": "AC_INIT([p], [1.0])\nAC_ARG_ENABLE([known])\n"
    "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.in": "all:\ninstall:\n\tinstall -D Makefile @prefix@/share/made\n",
}
MESON = {"meson.build": "project('p')\n"}
MAKE = {
    "Makefile": "PREFIX = /usr/local\np.pc:\n\techo prefix=$(PREFIX) > p.pc\n"
    "install: p.pc\n\tinstall -D p.pc $(PREFIX)/lib/pkgconfig/p.pc\n"
    "\tinstall -D code $(PREFIX)/share/code\n",
    "code": "int kept(void)\n{\n  a();\n  return 0;\n}\nend\nof file\n",
}
# It was made for a function that is gone.
PATCH = (
    "--- a/code\n+++ b/code\n@@ -1,7 +1,7 @@\n int gone(void)\n {\n   a();\n"
    "-  return 0;\n+  return 1;\n }\n end\n of file\n"
)
VARIANTS = {"fast": {"default": True}, "slow": {"default": False}}


class Hazards:
    """`built` names the packages that must install. `refused` has what the others must say."""

    def __init__(self, folder):
        self.folder, self.workspace = folder, Workspace(folder / "project")
        self.built, self.refused = [], {}
        for name, answer in (("lib64/stubs", 1), ("driver", 0)):
            library = folder / "cuda" / name / "libcuda.so"
            library.parent.mkdir(parents=True)
            command = ["gcc", "-shared", "-Wl,-soname,libcuda.so", "-o", library, "-xc", "-"]
            subprocess.run(command, input=b"int version(void) { return %d; }" % answer, check=True)
        for way, more in WAYS.items():
            self._sound(way, more)
            self._flawed(way, more)
        part = {"version": "1", "system": "make", "patches": "component.patch", **self._pin(MAKE)}
        self._add("bundle", MAKE, {"system": "make"}, "component.patch", components={"part": part})
        self.workspace.write("recipes/bundle/component.patch", PATCH)

    def _sound(self, way, more):
        options = {"WITH_KNOWN": {"variant": "fast"}, "WITH_ABSENT": {"variant": "slow"}}
        options |= {"CUDA": str(self.folder / "cuda"), "LEFT_OVER": "ON"}
        self._add(f"stubs-{way}", CMAKE, {"system": "cmake", "options": options, **more}, c=True)
        options = {"known": {"variant": "fast"}, "absent": {"variant": "slow"}}
        self._add(f"off-{way}", AUTOTOOLS, {"system": "autotools", "options": options, **more})
        build = {"system": "make", "arguments": {"install": "PREFIX={prefix}"}, **more}
        self._add(f"pc-{way}", MAKE, build, patches="a.patch", tolerate={"fuzz": "1.0"})
        self.workspace.write(f"recipes/pc-{way}/a.patch", PATCH)

    def _flawed(self, way, more):
        for system, files, option, said in (
            ("cmake", NO_COMPILER, f"WITH_{way}", f"does not have the option WITH_{way}"),
            ("autotools", AUTOTOOLS, way, f"does not have the option --enable-{way}"),
            ("meson", MESON, way, f'Unknown options: "{way}"'),
        ):
            build = {"system": system, "options": {option: {"variant": "fast"}}, **more}
            self._add(f"{system}-{way}", files, build, said)
        patch = {"file": f"{way}.patch", "guess_level": bool(more)}
        self._add(f"fuzzy-{way}", MAKE, {"system": "make", **more}, patch["file"], patches=patch)
        self.workspace.write(f"recipes/fuzzy-{way}/{way}.patch", PATCH)

    def _pin(self, files):
        content = make_archive(files, "p")
        archive = self.folder / f"{sha256(content)[:8]}-1.0.tar.gz"
        archive.write_bytes(content)
        return {"url": archive.as_uri(), "sha256": sha256(content)}

    def _add(self, name, files, build, refusal="", c=False, **keys):
        keys |= {"versions": {"1.0": self._pin(files)}, "variants": VARIANTS, "build": build}
        keys["languages"] = ["c"] if c else []
        self.workspace.recipe(name, "".join(f"{k}: {json.dumps(v)}\n" for k, v in keys.items()))
        if refusal:
            self.refused[name] = refusal
        else:
            self.built.append(name)

    def render(self, spack="1"):
        provided_here("autoconf")
        provided = provided_here("gcc", "cmake", "gmake", "meson", "ninja", "pkgconf", "python")
        site = f"spack: {{version: '{spack}'}}\nprovided: {json.dumps(provided)}"
        self.workspace.site(*self.built, *self.refused, text=site)
        done = self.workspace.run("render", "--out", self.folder / "out")
        assert done.exit_code == 0, done.output
        return self.folder / "out"

    def check(self, prefixes):
        assert sorted(prefixes) == sorted(self.built)
        for way in WAYS:
            driver = {"LD_LIBRARY_PATH": str(self.folder / "cuda" / "driver")}
            program = prefixes[f"stubs-{way}"] / "bin" / "driver"
            subprocess.run([program], env=driver, check=True)
            prefix = prefixes[f"pc-{way}"]
            assert (prefix / "lib" / "pkgconfig" / "p.pc").read_text() == f"prefix={prefix}\n"
            assert "return 1" in (prefix / "share" / "code").read_text()
