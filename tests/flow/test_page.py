"""The report: verdicts, what is withheld, and text that stays text."""

import re

import pandas as pd
import pytest

from gatewright.records import write_record
from gatewright.report import claims
from gatewright.report.claims import Claim, load_claims
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.page import write_report
from gatewright.report.publish import cluster_requests
from gatewright.report.style import figure
from gatewright.report.tables import write_table

HOSTILE = "<script>x</script> ![a](b.png) | {{ 7 * 7 }}"
CLAIMS = """
title: Demo
targets: [{metric: ms, at_most: 3}, {metric: accuracy, at_least: 0.5}, {metric: lut, at_most: 9}]
tables: [classes]
claims:
  - {claim: Time, value: 8, metric: ms, better: lower, headline: Demo}
  - {claim: Accuracy, value: 0.9, metric: accuracy, better: higher, on_data: true}
  - {claim: Power, value: 2 W, verdict: not measurable here}
"""


@pytest.fixture
def report(tmp_path, monkeypatch):
    (tmp_path / "demo.yaml").write_text(CLAIMS)
    monkeypatch.setattr(claims, "CLAIMS", tmp_path)

    def report(scale, overridden=False):
        folder = tmp_path / scale / "demo"
        rows = [Metric("ms", 4, "ms", "simulated", HOSTILE), Metric("accuracy", 0.625, "", "software")]
        write_metrics(rows, folder / "metrics.csv")
        write_table(pd.DataFrame({HOSTILE: [HOSTILE]}), folder / "classes")
        with figure(folder / "line.png", size=(1, 1)) as axes:
            axes.plot([0, 1])
        settings = {"versions": {"yosys": "0.69"}, "seeds": {"seed": 5}, "settings": {"name": HOSTILE}}
        write_record(folder / "provenance.json", settings | {"overridden": overridden})
        write_report([{"folder": folder, "tables": ["classes"], "figures": ["line.png"]}])
        return tuple((folder.parent / name).read_text() for name in ("report.html", "report.md"))

    return report


def test_the_full_size_is_judged(report):
    page, text = report("paper")
    assert "| Time | 8 | 4 ms | simulated | exceeded |" in text
    assert "| Accuracy | 0.9 | 0.625 | software | missed |" in text
    assert "| Power | 2 W |  |  | not measurable here |" in text
    assert "| `ms` | at most 3 | 4 ms | simulated | missed |" in text
    assert "1 of 3" in page
    assert "seed: 5" in page


def test_a_stand_in_or_a_changed_design_is_not_judged(report):
    _, text = report("quick")
    assert "| Time | 8 | 4 ms | simulated | not comparable |" in text
    assert "| Accuracy | 0.9 |  |  | not comparable |" in text
    assert "exceeded" not in report("paper", overridden=True)[1]


def test_the_page_needs_no_other_file_and_keeps_text_as_text(report):
    page, _ = report("paper")
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert sum(source.startswith("data:image/png") for source in sources) == 2
    assert all(source.startswith(("#", "data:")) for source in sources)
    assert "<script" not in page
    assert page.count("&lt;script&gt;x&lt;/script&gt; ![a](b.png) | {{ 7 * 7 }}") == 5


@pytest.mark.parametrize(
    ("better", "ours", "verdict"),
    [
        ("higher", 106, "exceeded"),
        ("lower", 106, "missed"),
        ("lower", 104, "reproduced"),
        ("lower", 94, "exceeded"),
    ],
)
def test_a_verdict_allows_five_percent(better, ours, verdict):
    assert Claim(claim="", value=100, metric="m", better=better).judge(ours) == verdict


@pytest.mark.parametrize("path", sorted(claims.CLAIMS.iterdir()), ids=lambda path: path.stem)
def test_each_experiment_states_its_method_and_targets(path):
    loaded = load_claims(path.stem)
    assert loaded.method
    assert loaded.targets


def test_a_rule_asks_the_cluster_for_more_than_its_largest_job_took():
    jobs = [(1, 600, 100), (2, 20, 1000)]
    asked = cluster_requests([dict(rule="r", threads=t, cpu_seconds=s, mem_mb=m) for t, s, m in jobs])
    assert asked["set-threads"] == {"r": 2}
    assert asked["set-resources"]["r"]["mem_mb"].startswith("attempt * (3500 ")
    assert asked["set-resources"]["r"]["runtime"].startswith("attempt * (30 ")
