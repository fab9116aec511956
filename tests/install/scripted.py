"""An installer that runs a line of shell for each build, to test all that is around the tools."""

from stackgen.install import Installer, Settings, Store, open_runtime
from stackgen.install.installer import Outcome

_PATHS = {"PATH": "bin", "CPATH": "include", "LIBRARY_PATH": "lib", "LD_LIBRARY_PATH": "lib"}


class Scripted(Installer):
    """Each script runs on this machine, in the new prefix."""

    tool = "easybuild"

    def __init__(self, stack, folder, scripts=None, **settings):
        super().__init__(stack, open_runtime("host"), Store(folder), Settings(**settings))
        self.scripts = scripts or {}
        self.prepared = []

    def module(self, build):
        return build.module

    def prepare(self, builds):
        self.prepared.append([build.name for build in builds])

    def _inputs(self, build):
        return [self.scripts.get(build.name)]

    def _module_inputs(self, build):
        return []

    def _command(self, job, lines):
        return self._script(job, lines, [])

    def _install(self, job):
        prefix = job.folder / "prefix"
        prefix.mkdir()
        lines = [f"cd '{prefix}'", "touch installed", self.scripts.get(job.build.name, "")]
        self._run(job, self._command(job, lines), "the script failed")
        return self._write_module(job, prefix)

    def _write_module(self, job, prefix):
        module = job.modules / job.build.module
        module.parent.mkdir(parents=True)
        paths = "".join(f"prepend-path {name} {{{prefix}/{sub}}}\n" for name, sub in _PATHS.items())
        module.write_text(f"#%Module\nsetenv ROOT {{{prefix}}}\n{paths}")
        return Outcome(prefix, job.modules, "1")


class ScriptedAsSpack(Scripted):
    tool = "spack"
