"""A builder of a few lines of Python, for tests of all that comes after installing.

Each package's program prints what it is and what it was built with, as in "top 1 on base 2".
"""

from stackgen.building.builder import Builder, BuildOutcome
from stackgen.tools.interface import Backend


class QuickBuilder(Builder):
    def fetch(self, builds, fill):
        pass

    def prepare(self, keys, prefixes):
        pass

    def command(self, job, lines):
        return self.script(job, lines)

    def install(self, job):
        build, prefix = job.build, job.folder / "software"
        edition = next(each.plain for each in build.steps.arguments if "EDITION" in each.plain)
        said = [f"{build.name} {edition.rpartition('=')[2]}"]
        said += [_output(job.needs[each].prefix, each.name) for each in build.dependencies]
        program = prefix / "bin" / build.name
        program.parent.mkdir(parents=True)
        program.write_text(f"#!/bin/sh\necho {' on '.join(said)}\n")
        program.chmod(0o755)
        (prefix / "data").write_text("some data\n")
        return self.write_module(job, prefix)

    def adopt(self, job):
        raise AssertionError("only the real tools adopt")

    def write_module(self, job, prefix):
        loaded = [link.build for link in job.build.links if link.build and link.at_run_time]
        lines = ["#%Module", *(f"depends-on {self.module(each)}" for each in loaded)]
        module = job.modules / self.module(job.build)
        module.parent.mkdir(parents=True)
        module.write_text("\n".join([*lines, f"prepend-path PATH {prefix}/bin", ""]))
        return BuildOutcome(prefix, job.modules, "1")


def use_quick_builder(set_attribute=setattr):
    """Put it in the place of both tools."""
    for tool in Backend.__subclasses__():
        set_attribute(tool, "builder", lambda self: QuickBuilder)


def _output(prefix, name):
    return (prefix / "bin" / name).read_text().rpartition("echo ")[2].strip()
