"""`make results`: copies what runs have measured into the checkout's docs, durations and SLURM profile."""

import math
import shutil
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from gatewright.files import write_text
from gatewright.paths import ROOT
from gatewright.report.durations import read_minutes, write_minutes
from gatewright.report.provenance import cpu_minutes, job_usages

_RESULTS_MARK = "<!-- `make results` writes the rest from results/paper/report.md. -->\n"
_PROFILE_MARK = "# `make results` writes the rest from measurements.\n"
# A node may be slower than the measuring machine, and a job's tools run beside its own process.
_TIME_MARGIN, _MEMORY_MARGIN, _LEAST_MINUTES, _OWN_MB = 3, 1.5, 5, 500


def publish(results: Path) -> None:
    _rewrite_after(
        ROOT / "docs/reference/results.md", _RESULTS_MARK, (results / "paper" / "report.md").read_text()
    )
    shutil.copyfile(results / "paper" / "headline.png", ROOT / "docs/reference/headline.png")
    minutes = read_minutes()
    for folder in (path.parent for path in results.glob("paper/*/metrics.csv")):
        if used := cpu_minutes(folder):
            minutes[folder.name] = math.ceil(used)
    write_minutes(minutes)
    requests = profile_text(cluster_requests(job_usages(results)))
    _rewrite_after(ROOT / "workflow" / "profiles" / "slurm" / "config.yaml", _PROFILE_MARK, requests)


def cluster_requests(usages: list[dict[str, Any]]) -> dict[str, Any]:
    """Each rule's threads, memory and time, from the most that any of its jobs took."""
    threads, resources = {}, {}
    for rule, most in pd.DataFrame(usages).groupby("rule").max().iterrows():
        threads[rule] = int(most["threads"])
        mem_mb = 100 * math.ceil((_OWN_MB + _MEMORY_MARGIN * most["mem_mb"] * most["threads"]) / 100)
        minutes = max(_LEAST_MINUTES, math.ceil(_TIME_MARGIN * most["cpu_seconds"] / 60))
        resources[rule] = {
            # Users' data sets and models may be larger than those measured.
            "mem_mb": f"attempt * ({mem_mb} + 3 * int(input.size_mb))",
            "runtime": f"attempt * ({minutes} + int(input.size_mb) // 4)",
        }
    return {"set-threads": threads, "set-resources": resources}


def profile_text(requests: dict[str, Any]) -> str:
    """The requests as YAML, with a line for each rule's resources."""
    return yaml.safe_dump(requests, default_flow_style=None, width=130)


def _rewrite_after(path: Path, mark: str, text: str) -> None:
    kept, found, _ = path.read_text(encoding="utf-8").partition(mark)
    assert found, f"{path} lacks the line {mark}"
    write_text(path, f"{kept}{mark}{text.rstrip()}\n")


if __name__ == "__main__":
    publish(Path("results"))
