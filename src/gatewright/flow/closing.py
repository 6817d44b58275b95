"""What the target `all` prints last."""

import logging
from collections.abc import Callable, Collection

from gatewright.report.durations import read_minutes


class ClosingWords(logging.Filter):
    """Also a filter for Snakemake's logger, since a run with nothing to do skips `onsuccess`."""

    def __init__(self, report: str, scale: str, targets: Callable[[], Collection[str]]) -> None:
        super().__init__()
        self._report, self._scale, self._targets = report, scale, targets

    def filter(self, record: logging.LogRecord) -> bool:
        if str(record.msg).startswith("Nothing to be done"):
            record.msg = f"{record.msg}\n{self.text()}".rstrip()
        return True

    def text(self) -> str:
        targets = set(self._targets() or ["all"])
        text = f"\nThe report is {self._report}\n" if targets & {"all", "tables"} else ""
        if "all" in targets and self._scale == "quick":
            hours = sum(read_minutes().values()) / 60
            text += (
                "These are small designs. For the papers' sizes on public data, run\n"
                "    gatewright run --config scale=paper\n"
                f"which takes {hours:.1f} hours of CPU time, or about {hours / 2:.1f} hours on 2 cores.\n"
            )
        return text
