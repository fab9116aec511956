"""A real Slurm on one node, with a `build` partition and a `gpu` partition."""

import json
import shutil
import socket
import subprocess

import pytest

from tests.deploy.node import wait_until

_CONFIG = """\
ClusterName=tests
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MinJobAge=7200
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000 Gres=gpu:1
PartitionName=build Nodes=node Default=YES
PartitionName=gpu Nodes=node
"""


class Slurm:
    """Its daemons end with the node."""

    def __init__(self, cluster):
        programs = {
            name: shutil.which(name, path="/usr/sbin:/usr/bin")
            for name in ("munged", "mungekey", "slurmctld", "slurmd", "sbatch", "ip")
        }
        if missing := [name for name, path in programs.items() if not path]:
            pytest.skip(f"not installed: {', '.join(missing)}")
        self.cluster, self.node = cluster, cluster.node
        folder = cluster.folder / "slurm"
        folder.mkdir()
        host = socket.gethostname().partition(".")[0]
        (folder / "slurm.conf").write_text(_CONFIG.format(host=host, folder=folder))
        # Slurm only counts GPUs and names their devices, so any device will do.
        (folder / "gres.conf").write_text("Name=gpu File=/dev/full\n")
        self.env = {"SLURM_CONF": folder / "slurm.conf"}
        if int(self.run("sbatch", "--version").split()[1][:2]) >= 24:
            (folder / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
        cluster.env |= self.env
        self.run(programs["ip"], "link", "set", "lo", "up")
        # With only 127.0.0.1, the daemons fail in getaddrinfo.
        self.run(programs["ip"], "address", "add", "127.0.0.2/8", "dev", "lo")
        self.run(programs["mungekey"], f"--keyfile={folder}/munge.key")
        files = ("key-file=key", "socket=socket", "pid-file=pid", "seed-file=seed")
        flags = [f"--{each.replace('=', f'={folder}/munge.')}" for each in files]
        self._daemon(programs["munged"], "--foreground", "--force", *flags)
        wait_until((folder / "munge.socket").exists)
        self._daemon(programs["slurmctld"], "-D")
        self._daemon(programs["slurmd"], "-D", "-N", "node")
        wait_until(lambda: "idle" in self.run("sinfo", "--noheader", "--format=%T", code=None))

    def run(self, *argv, code=0):
        return self.node.run("root", *argv, env=self.env, code=code).stdout

    def jobs(self, fields="%T"):
        """What Slurm itself says of each job, by name without our prefix."""
        text = self.run("squeue", "--noheader", "--states=all", "--sort=i", f"--format=%j {fields}")
        rows = (line.removeprefix("stackgen-").partition(" ") for line in text.splitlines())
        return {name: rest for name, _, rest in rows}

    def reported(self):
        """What `stackgen status` says of each job, to another admin."""
        jobs = json.loads(self.cluster.run("status", "--format=json", user="bob").stdout)["jobs"]
        return {job["name"].removeprefix("stackgen-"): job["state"] for job in jobs}

    def partition(self, name, state):
        self.run("scontrol", "update", f"PartitionName={name}", f"State={state}")

    def configure(self, line):
        with self.env["SLURM_CONF"].open("a") as file:
            file.write(f"{line}\n")
        self.run("scontrol", "reconfigure")
        wait_until(lambda: "idle" in self.run("sinfo", "--noheader", "--format=%T", code=None))

    def wait(self, partitions="build,gpu"):
        wait_until(lambda: not self.run("squeue", "--noheader", f"--partition={partitions}"))

    def stop(self):
        for partition in ("build", "gpu"):
            self.run("scancel", f"--partition={partition}")
        self.wait()

    def _daemon(self, *argv):
        self.node.start("root", *argv, env=self.env, output=subprocess.DEVNULL)
