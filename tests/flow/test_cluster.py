"""The SLURM profile on a private one-node cluster. It needs root, and slurmctld, slurmd and munge."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    os.geteuid() or not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged"])),
    reason="needs root and SLURM",
)

# Memory is only counted, so the node may claim more than the machine has.
CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge.socket
SlurmUser=root
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=43200
ReturnToService=2
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=node Default=YES
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture
def cluster(monkeypatch):
    with ExitStack() as stack:
        # A socket's path must be short.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def daemon(*command):
            log = stack.enter_context((home / f"{command[0]}.out").open("w"))
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.terminate)

        (home / "munge.key").write_bytes(os.urandom(64))
        (home / "slurm.conf").write_text(
            CONFIG.format(home=home, host="localhost", ports=[free_port(), free_port()])
        )
        monkeypatch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        # The executor drops that variable, and srun would then ask DNS for a cluster.
        (home / "srun").write_text(
            f'#!/bin/sh\nSLURM_CONF={home}/slurm.conf exec {shutil.which("srun")} "$@"\n'
        )
        (home / "srun").chmod(0o755)
        monkeypatch.setenv("PATH", str(home), prepend=os.pathsep)
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        daemon("munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files)
        wait_for((home / "munge.socket").exists)
        daemon("slurmctld", "-D")
        daemon("slurmd", "-D", "-N", "node")
        wait_for(lambda: "idle" in subprocess.getoutput("sinfo --noheader --format=%T"))
        yield


def test_each_rule_is_a_job_with_its_own_memory_and_time(cluster, folder, run):
    polling = ["--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"]
    options = ["--workflow-profile", "slurm", "--retries=0", *polling]
    result = run("demo", *options, "--config", "demo={frames: 3}")
    assert result.returncode == 0, result.stdout
    assert "frames,3," in (folder / "results/quick/demo/metrics.csv").read_text()
    jobs = subprocess.getoutput("squeue --noheader --states=all --format='%k %T %m %l'")
    assert re.search(r"^rule_demo_measure COMPLETED 2000M 1:00:00$", jobs, re.MULTILINE), jobs
    assert "rule_demo_tables COMPLETED" in jobs
