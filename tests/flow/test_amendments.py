import subprocess
import sys

import pytest
import snakemake

from gatewright.errors import GatewrightError
from gatewright.flow.amendments import amend

CANCELLING = """
import logging, threading
from types import SimpleNamespace as Mock
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
from gatewright.flow.amendments import cancel_jobs_on_signals

class Cluster(RemoteExecutor):
    __init__ = shutdown = run_job = check_active_jobs = lambda self: None
    cancel_jobs = staticmethod(print)
    lock, active_jobs = threading.Lock(), []
    workflow = Mock(scheduler=Mock(running=[Mock(is_local=False)]))

cancel_jobs_on_signals(logging.getLogger())
threading.Timer(0.3, Cluster.active_jobs.append, ["job 7"]).start()
Cluster().cancel()
"""


def test_a_method_that_is_gone_is_named():
    with pytest.raises(GatewrightError, match=r"no dict\.schedule.*pip install"):
        amend(dict, "schedule")(print)


def test_another_version_is_refused(monkeypatch):
    monkeypatch.setattr(snakemake, "__version__", "10.0")
    with pytest.raises(GatewrightError, match=r"This is Snakemake 10\.0"):
        amend(dict, "get")(print)


def test_a_cluster_job_is_cancelled_even_while_its_status_is_being_checked():
    assert subprocess.check_output([sys.executable, "-c", CANCELLING], text=True) == "['job 7']\n"
