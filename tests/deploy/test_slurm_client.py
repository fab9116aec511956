import sys

import pytest

from stackgen import load
from stackgen.deploy.slurm import client
from stackgen.errors import InputError, UnavailableError

POLICY = (
    "Batch job submission failed: Job violates accounting/QOS policy "
    "(job submit limit, user's size and/or time limits)"
)
SUBMIT = """
from stackgen.deploy.slurm import client
job, _ = client.sbatch(["--hold", "--job-name=held", "--output=job.log"], ["env"])
print(job, *client.queue([61001])[job, "held"])
"""


def test_jobs_on_another_cluster_are_followed_there(tmp_path, monkeypatch):
    """A second cluster needs Slurm's accounting database, so scripts record what is asked."""
    for program in ("sbatch", "scontrol", "scancel", "squeue"):
        answer = "echo 'Welcome'; echo '42;north'; echo 'Charged to support'"
        (tmp_path / program).write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/asked\n{answer}\n')
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    job, cluster = client.sbatch([], ["true"])
    assert (job, cluster) == ("42", "north")
    client.release([job], cluster)
    client.queue([0], cluster)
    client.cancel([job], cluster)
    asked = (tmp_path / "asked").read_text().splitlines()
    assert [line.split()[0] for line in asked] == ["--parsable", *["--clusters=north"] * 3]


@pytest.mark.parametrize(
    ("limit", "kind", "remedy"),
    [
        ("QOSMaxSubmitJobPerUserLimit", UnavailableError, "`slurm.max_jobs`"),
        ("AssocGrpSubmitJobsLimit", UnavailableError, "`slurm.max_jobs`"),
        ("QOSMaxWallDurationPerJobLimit", InputError, "`slurm.time`"),
        ("AssocMaxCpuPerJobLimit", InputError, "`slurm.cpus`"),
        ("QOSMaxMemoryPerNode", InputError, "`slurm.memory`"),
        ("QOSMinGRES", InputError, "`slurm.gpus`"),
        ("AssocGrpBillingMinutes", UnavailableError, "allocation is used up"),
        ("", UnavailableError, "does not say which limit"),
    ],
)
def test_a_refusal_by_policy_names_its_cause(tmp_path, monkeypatch, limit, kind, remedy):
    """Limits need the accounting database too. The words are those in Slurm's own library."""
    (tmp_path / "complaint").write_text(f"sbatch: error: {limit}\nsbatch: error: {POLICY}\n")
    (tmp_path / "sbatch").write_text(f"#!/bin/sh\ncat {tmp_path}/complaint >&2; exit 1\n")
    (tmp_path / "sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    with pytest.raises(kind, match=remedy) as caught:
        client.sbatch([], ["true"])
    assert ("max_jobs" in str(caught.value)) == ("Submit" in limit)


@pytest.mark.long
def test_a_users_habits_do_not_reach_slurm_and_the_sites_settings_do(cluster, slurm):
    habits = {
        "SBATCH_WAIT": "1",
        "SBATCH_ARRAY_INX": "1-3",
        "SBATCH_GRES": "gpu:9",
        "SQUEUE_PARTITION": "gpu",
        "SINFO_PARTITION": "build",
        "SLURM_CPUS_PER_TASK": "64",
        "XDG_RUNTIME_DIR": "/run/user/61001",
    }
    env, home = slurm.env | habits | {"SBATCH_ACCOUNT": "support"}, cluster.node.home("alice")

    def python(*arguments):
        command = ["timeout", "120", sys.executable, *arguments]
        return cluster.node.run("alice", *command, env=env, cwd=home).stdout

    job, state, _ = python("-c", SUBMIT).split()
    assert (state, slurm.jobs("%a %K")) == ("PENDING", {"held": "support N/A"})
    slurm.run("scontrol", "release", job)
    slurm.wait()
    inherited = {line.partition("=")[0] for line in (home / "job.log").read_text().splitlines()}
    assert ("SLURM_CONF" in inherited, inherited & habits.keys()) == (True, set())

    python("-m", "stackgen", "init", "project")
    assert load(home / "project").site.slurm.test.partition == "build"
    assert "#   gpu: {" in (home / "project/site/default.yaml").read_text()
