"""What a run prints last."""

import logging
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from gatewright.report.durations import read_minutes
from gatewright.report.metrics import read_metrics


class ClosingWords(logging.Filter):
    """Also a filter for Snakemake's logger, since a run with nothing to do skips `onsuccess`."""

    def __init__(
        self, results: Path, experiments: Collection[str], targets: Callable[[], Collection[str]]
    ) -> None:
        """`results` is the folder of one scale."""
        super().__init__()
        self._results, self._experiments, self._targets = results, experiments, targets

    def filter(self, record: logging.LogRecord) -> bool:
        if str(record.msg).startswith("Nothing to be done"):
            record.msg = f"{record.msg}\n{self.text()}".rstrip()
        return True

    def text(self) -> str:
        return "".join(f"\n{paragraph}\n" for paragraph in self._paragraphs())

    def _paragraphs(self) -> Iterator[str]:
        targets = set(self._targets() or ["all"])
        for name in self._experiments:
            if targets & {name, "all"}:
                yield from _accuracy(self._results / name / "metrics.csv")
        if targets & {"all", "tables"}:
            yield f"The report is {self._results / 'report.html'}"
        if "all" in targets and self._results.name == "quick":
            hours = sum(read_minutes().values()) / 60
            yield (
                "These are small designs. For the papers' sizes on public data, run\n"
                "    gatewright run --config scale=paper\n"
                f"which takes {hours:.1f} hours of CPU time, or about {hours / 2:.1f} hours on 2 cores."
            )


def _accuracy(path: Path) -> Iterator[str]:
    """A classifier's."""
    metrics = read_metrics(path) if path.is_file() else {}
    if {"accuracy", "float_accuracy", "test_samples"} <= metrics.keys():
        yield (
            f"{path.parent.name}: on {metrics['test_samples'].value:,.0f} test samples of "
            f"{metrics['accuracy'].dataset}, float accuracy is {metrics['float_accuracy'].value:.1%} and "
            f"RTL accuracy {metrics['accuracy'].value:.1%}. The tables are in {path.parent}/"
        )
