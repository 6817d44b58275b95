"""config/claims/NAME.yaml: what a paper claims, what we aim at, and how a measured figure is judged."""

from typing import Any, Literal, Self

from pydantic import model_validator

from gatewright.config import Section, read_yaml
from gatewright.paths import ROOT

CLAIMS = ROOT / "config" / "claims"
# A figure within this share of the paper's reproduces it.
TOLERANCE = 0.05

Verdict = Literal["exceeded", "reproduced", "missed", "not comparable", "not measurable here"]


class Target(Section):
    """A bound that a row of metrics.csv should keep at the paper's scale."""

    metric: str
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError(f"the target for {self.metric} needs `at_least` or `at_most`")
        return self

    def met_by(self, value: float) -> bool:
        return (self.at_least is None or value >= self.at_least) and (
            self.at_most is None or value <= self.at_most
        )


class Claim(Section):
    """One statement of a paper. With `better` its verdict is computed; `verdict` says why it cannot be."""

    claim: str
    value: float | str | None = None
    metric: str | None = None
    better: Literal["higher", "lower"] | None = None
    verdict: Verdict | None = None
    on_data: bool = False
    """The figure says how good a model is, so a stand-in's is never set beside it."""
    note: str = ""
    headline: str = ""
    """Its label in the picture of all speeds, if it belongs there."""

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if not self.verdict and not (self.metric and self.better and isinstance(self.value, float)):
            raise ValueError(f"`{self.claim}` needs a `verdict`, or a `metric`, a number and `better`")
        if self.verdict == "exceeded":
            raise ValueError(f"`{self.claim}` can be exceeded only by a measured figure: give `better`")
        return self

    def judge(self, ours: float | None) -> Verdict:
        """The verdict on our figure, which is None if none may stand beside the paper's."""
        if self.verdict:
            return self.verdict
        if ours is None:
            return "not comparable"
        assert isinstance(self.value, float)
        if abs(ours - self.value) <= TOLERANCE * abs(self.value):
            return "reproduced"
        return "exceeded" if (ours > self.value) == (self.better == "higher") else "missed"

    def gain(self, ours: float) -> float:
        """How many times better than the paper's figure ours is."""
        assert isinstance(self.value, float)
        return ours / self.value if self.better == "higher" else self.value / ours


class Claims(Section):
    title: str
    source: str = ""
    method: str = ""
    """Markdown: how the figures are taken."""
    targets: list[Target] = []
    tables: list[str] = []
    """The stems of the tables that docs/reference/results.md shows."""
    claims: list[Claim] = []
    figures: dict[str, Any] = {}
    """Further published figures, laid out as the experiment's own tables need them."""


def load_claims(name: str) -> Claims:
    """Read an experiment's claims. One without a file, such as a user's, claims nothing."""
    path = CLAIMS / f"{name}.yaml"
    return Claims.model_validate(read_yaml(path)) if path.is_file() else Claims(title=name)


def published(name: str) -> dict[str, float | str]:
    """The paper's value for each metric that has one; the first, where it claims several."""
    claims = reversed(load_claims(name).claims)
    return {claim.metric: claim.value for claim in claims if claim.metric and claim.value is not None}
