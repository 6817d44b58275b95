"""Running a study's cases through the RTL."""

from pathlib import Path
from typing import Any

from gatewright.blocks.knn.cases import Case
from gatewright.blocks.knn.host import Rig
from gatewright.blocks.knn.measure import measure
from gatewright.blocks.knn.scans import load_pair
from gatewright.blocks.knn.settings import Settings, named_shape


def run_cases(cases: list[Case], designs: Path, seed: int) -> list[dict[str, Any]]:
    """`designs` has a folder for each design, with its rtl/ and simulator/."""
    names = {case["design"] for case in cases}
    rigs = {
        name: Rig.load(designs / name / "rtl", designs / name / "simulator", named_shape(name))
        for name in names
    }
    rows = []
    for case in cases:
        clouds = load_pair(case["scans"], case["count"], seed)
        _, figures = measure(rigs[case["design"]], *clouds, Settings(**case["settings"]))
        rows.append({key: case[key] for key in ("label", "design", "pair")} | figures)
    return rows
