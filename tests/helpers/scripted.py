"""A builder that runs a line of shell for each build, to test all that is around the tools."""

from stackgen.building.builder import Builder, BuildOutcome
from stackgen.building.identity import BuildIdentity
from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.install import open_runtime
from stackgen.install.finder import InstallationFinder, ReusePolicy
from stackgen.install.installer import Installer
from stackgen.store import Store

_PATHS = {"PATH": "bin", "CPATH": "include", "LIBRARY_PATH": "lib", "LD_LIBRARY_PATH": "lib"}


class ScriptedIdentity(BuildIdentity):
    tool = "easybuild"

    def module(self, build):
        return build.module

    def _tool_settings(self, build):
        return {"script": self.scripts.get(build.name)}

    def _module_settings(self, build):
        return None


class ScriptedBuilder(Builder):
    """Each script runs on this machine, in the new prefix."""

    def prepare(self, keys, prefixes):
        pass

    def command(self, job, lines):
        return self.script(job, lines)

    def install(self, job):
        prefix = job.folder / "prefix"
        prefix.mkdir()
        lines = [f"cd '{prefix}'", "touch installed", self.identity.scripts.get(job.build.name, "")]
        self._run(job, self.command(job, lines), "the script failed")
        return self.write_module(job, prefix)

    def adopt(self, job):
        raise AssertionError("only the real tools adopt")

    def write_module(self, job, prefix):
        module = job.modules / job.build.module
        module.parent.mkdir(parents=True)
        paths = "".join(f"prepend-path {name} {{{prefix}/{sub}}}\n" for name, sub in _PATHS.items())
        module.write_text(f"#%Module\nsetenv ROOT {{{prefix}}}\n{paths}")
        return BuildOutcome(prefix, job.modules, "1")


class Scripted(Installer):
    tool, builder_kind = "easybuild", ScriptedBuilder

    def __init__(self, stack, folder, scripts=None, rebuild=False, deep=False, lower=None, **how):
        runtime, store = open_runtime("host"), Store(folder, lower=lower)
        identity = ScriptedIdentity(stack, BuildPlatform.of(runtime), BuilderSettings(**how))
        identity.tool, identity.scripts = self.tool, scripts or {}
        reuse = ReusePolicy(rebuild=stack.packages.keys() if rebuild else (), deep=deep)
        builder = self.builder_kind(identity, runtime, store)
        super().__init__(InstallationFinder(identity, store, reuse), builder)
        self.scripts, self.prepared = identity.scripts, []

    def prepare(self, builds):
        self.prepared.append([build.name for build in builds])


class ScriptedAsSpack(Scripted):
    tool = "spack"
