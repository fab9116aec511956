"""A site's `deploy:` and `slurm:` sections."""

import re
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from stackgen.model.fields import AbsolutePath, Key, Many, Model, Scalar, Table, Tool, matching
from stackgen.model.spec import Spec

# stackgen sets these itself: the chain of jobs and its logs depend on them.
_OWN_OPTIONS = (
    *("--array", "--chdir", "--clusters", "--comment", "--dependency", "--error", "--hold"),
    *("--job-name", "--kill-on-invalid-dep", "--output", "--test-only", "--wait", "--wrap"),
)
_UNITS = {"s": "seconds", "h": "hours", "d": "days", "w": "weeks"}


def _not_ours(option: str) -> str:
    if (name := option.partition("=")[0]) in _OWN_OPTIONS:
        raise ValueError(f"{name} cannot be set: stackgen needs it to chain and follow the jobs")
    return option


def _version_and_variants(text: str) -> str:
    spec = Spec.parse(f"@{text}")
    if not (spec.versions and spec.versions.single) or spec != Spec(
        versions=spec.versions, variants=spec.variants
    ):
        raise ValueError("give one version, and any variants, as in 4.7.01 +cuda")
    return text


def parse_age(text: str) -> timedelta:
    if not (match := re.fullmatch(r"([0-9]{1,4})([shdw])", text)):
        raise ValueError("give up to 9999 seconds, hours, days or weeks, as in 90d or 12h")
    return timedelta(**{_UNITS[match[2]]: int(match[1])})


def _age(text: str) -> str:
    parse_age(text)
    return text


Age = Annotated[Scalar, AfterValidator(_age)]
GroupName = Annotated[Scalar, matching(r"\w[\w.@ \\-]*", "a group's name or number")]
_Option = Annotated[str, matching(r"--[a-z][\w-]*(=[^\0\n]*)?", "an option such as --name=value")]
_SlurmName = Annotated[Scalar, matching(r"\w[\w.,@+-]*", "a name that Slurm knows")]
_Time = Annotated[
    Scalar, matching(r"(\d+-)?\d+(:\d\d?){0,2}", "a time limit: minutes, HH:MM:SS or D-HH:MM:SS")
]


class DeploySettings(Model):
    """How modules are published."""

    prefix: AbsolutePath | None = None
    """The deployed tree, unless `--prefix` names one."""
    tool: Tool | None = None
    """The tool that installs, unless `--tool` names one."""
    runtime: Literal["host", "container"] | None = None
    """Where builds run, unless `--runtime` says. By default, in the site's container if the site
    has that section, and else on the host."""
    group: GroupName | None = None
    """The group that owns the tree, so that several admins can deploy into it."""
    umask: Annotated[Scalar, matching(r"0?0[0-7][2367]", "a umask such as 022 or 002")] | None = (
        None
    )
    """The umask of deployed files: `022`, or `002` where there is a `group`. The
    admin's own umask plays no part, and files are never writable by everyone."""
    defaults: Table[Key, Annotated[Scalar, AfterValidator(_version_and_variants)]] = {}
    """The version that `module load NAME` gives, by package, as in `kokkos: 4.7.01 +cuda`."""
    revision: Scalar = ""
    """Any text. Change it to have everything built anew, as after an update of the OS."""
    network: Many[Key] = ()
    """The packages whose builds and tests may use the network, as for a licence; or `all`."""
    writable: Many[AbsolutePath] = ()
    """Folders outside the tree that builds on the host may write to, such as a compiler's cache."""
    keep_unused: Age = "30d"
    """How long `remove --unused` keeps an installation after it was last published."""
    run_tests: bool = False
    """Whether each build also runs its recipe's `test_suite`, as with `--run-tests`."""
    tool_config: bool = True
    """Whether your own EasyBuild and Spack configuration applies."""
    easybuild_options: Many[_Option] = ()
    """More options for `eb`, such as `--accept-eula-for=CUDA`."""
    spack_options: Many[_Option] = ()
    """More options for `spack install`, such as `--no-cache`."""

    def allows_network(self, package: str) -> bool:
        return "all" in self.network or package in self.network


class SlurmJob(Model):
    """What a job asks of Slurm. What is left out is Slurm's own default."""

    partition: _SlurmName | None = None
    """The partition."""
    account: _SlurmName | None = None
    """The account that is charged."""
    time: _Time | None = None
    """The time limit of one job, as `sbatch --time` reads it."""
    cpus: Annotated[int, Field(gt=0)] | None = None
    """The cores of one job, all of which its build uses."""
    memory: Annotated[Scalar, matching(r"\d+[KMGT]?", "a size such as 16G")] | None = None
    """The memory of one job, as in `16G`."""
    gpus: Annotated[Scalar, matching(r"([\w.-]+:)?\d+", "a count, or TYPE:COUNT")] | None = None
    """The GPUs of one job: a count, or as in `h100:1`."""
    options: Many[Annotated[_Option, AfterValidator(_not_ours)]] = ()
    """More options for `sbatch`, such as `--qos=short`."""


class SlurmSettings(SlurmJob):
    """How builds are handed to Slurm."""

    test: SlurmJob | None = None
    """What differs for smoke tests, which then get jobs of their own: usually a GPU `partition`
    and `gpus`. Without it, each build's job also tests it."""

    max_jobs: Annotated[int, Field(ge=3)] | None = None
    """How many jobs a deploy may queue for one tool on one partition, where Slurm limits that.
    Several builds then share a job, and its time limit."""

    @property
    def for_tests(self) -> SlurmJob:
        changes = self.test.model_dump(exclude_unset=True) if self.test else {}
        return SlurmJob(**self.model_dump(exclude={"test", "max_jobs"}) | changes)
