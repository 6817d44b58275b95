"""One experiment's results, set beside its paper's claims and its own targets."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gatewright.report.claims import Claim, Target, Verdict, load_claims
from gatewright.report.metrics import Metric, read_metrics
from gatewright.report.provenance import cpu_minutes, read_provenance


@dataclass(frozen=True)
class JudgedClaim:
    claim: Claim
    ours: Metric | None
    verdict: Verdict


@dataclass(frozen=True)
class CheckedTarget:
    target: Target
    ours: Metric | None

    @property
    def outcome(self) -> str:
        if self.ours is None:
            return "not measured"
        return "met" if self.target.met_by(self.ours.value) else "missed"


class Findings:
    """`folder` is results/<scale>/<experiment>; `tables` (stems) and `figures` (files) lie in it."""

    def __init__(self, folder: Path, tables: list[str], figures: list[str]) -> None:
        self.folder, self.name, self.tables, self.figures = folder, folder.name, tables, figures
        self.paper = load_claims(self.name)
        self.metrics = read_metrics(folder / "metrics.csv")
        self.provenance = read_provenance(folder)
        self.cpu_minutes = cpu_minutes(folder)
        self.full_size = folder.parent.name == "paper"
        # Only the experiment's own full-size settings make the design that its paper is compared with.
        self.comparable = self.full_size and not (self.provenance or {}).get("overridden")

    @cached_property
    def claims(self) -> list[JudgedClaim]:
        judged = []
        for claim in self.paper.claims:
            ours = self._measured(claim.metric) if self.full_size or not claim.on_data else None
            judged.append(
                JudgedClaim(claim, ours, claim.judge(ours.value if ours and self.comparable else None))
            )
        return judged

    @cached_property
    def targets(self) -> list[CheckedTarget]:
        """Targets are set for the full size alone."""
        return [
            CheckedTarget(target, self._measured(target.metric))
            for target in self.paper.targets
            if self.full_size
        ]

    def table(self, stem: str) -> str:
        return (self.folder / f"{stem}.md").read_text(encoding="utf-8")

    def _measured(self, name: str | None) -> Metric | None:
        metric = self.metrics.get(name or "")
        return metric if metric and not math.isnan(metric.value) else None
