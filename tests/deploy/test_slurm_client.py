from stackgen.deploy.slurm import client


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
