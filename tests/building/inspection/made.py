"""An installation that a line of shell makes, with a module, for the inspection to look at."""

import os
import subprocess
from datetime import UTC, datetime

from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.building.usability import check_installed, inspect
from stackgen.runtimes import HostRuntime
from stackgen.store import Installation, Store
from stackgen.tools import backend
from tests.helpers.projects import Workspace

_PATHS = {
    "PATH": "bin",
    "LD_LIBRARY_PATH": "lib",
    "PKG_CONFIG_PATH": "lib/pkgconfig",
    "PYTHONPATH": "lib/python3/site-packages",
}
# `library FILE FLAGS` defines `answer`, and `program FILE FLAGS` calls it.
_FUNCTIONS = """
put() { mkdir -p "$(dirname "$1")"; cat >"$1"; }
script() { put "$1"; chmod +x "$1"; }
compile() { mkdir -p "$(dirname "$1")"; gcc -Wl,--no-as-needed -xc - -xnone -o "$@"; }
library() { echo 'int answer(void) { return 42; }' | compile "$@" -shared -fPIC; }
program() { echo 'int answer(void); int main(void) { return answer() != 42; }' | compile "$@"; }
"""


class Made:
    """Scripts run in the build's folder `$W`. `$P` is the prefix, and `$D` a dependency's."""

    def __init__(self, folder, runtime=None, seen_at=None):
        self.project, self.runtime = Workspace(folder / "project"), runtime or HostRuntime()
        self.store = Store(folder / "tree", seen_at)
        self.prefix, self.work = self.store.folder("small") / "software", self.store.work / "small"
        self.dependency, self.log = self.store.folder("other") / "software", folder / "log"
        self.modules = self.store.folder("small") / "modules"
        for each in (self.prefix, self.work, self.dependency, self.modules / "small"):
            each.mkdir(parents=True)
        self.recipe, self.site, self.module = "", "", ""

    def run(self, script):
        places = {"P": self.prefix, "W": self.work, "D": self.dependency}
        seen = {f"SEEN_{name}": self.store.inside(path) for name, path in places.items()}
        env = os.environ | places | seen
        subprocess.run(["bash", "-ec", _FUNCTIONS + script], cwd=self.work, env=env, check=True)

    def findings(self, script=""):
        """Each finding's text."""
        self.run(script)
        return list(map(str, inspect(*self.arguments())))

    def check(self, script=""):
        self.run(script)
        check_installed(*self.arguments(), self.log, True)

    def stack(self):
        self.project.recipe("small", self.recipe)
        provided = "provided: {cmake: {version: 3.25, prefix: /usr}, "
        provided += "python: {version: 3.11, prefix: /usr}}\n"
        self.project.site("small", text=provided + self.site)
        return self.project.resolve()

    def arguments(self):
        """Those of `inspect`."""
        inside = self.store.inside
        roots = [inside(self.dependency), inside(self.prefix)]
        lines = [
            f"prepend-path {v} {{{root}/{sub}}}" for root in roots for v, sub in _PATHS.items()
        ]
        (self.modules / "small/1.0").write_text("\n".join(["#%Module", *lines, self.module, ""]))
        stack = self.stack()
        identity = backend("easybuild").identity()(
            stack, BuildPlatform.of(self.runtime), BuilderSettings()
        )
        installation = Installation(
            **dict(identity.describe(stack.builds[-1], {})),
            key="small",
            identity="",
            tool_version="1",
            module="small/1.0",
            created=datetime.now(UTC),
            prefix=inside(self.prefix),
            modules=inside(self.modules),
            module_path=(inside(self.modules),),
            dependencies=(),
        )
        return stack.builds[-1], installation, stack.site, self.runtime, self.store, self.work
