"""Running a study's cases through the RTL."""

from pathlib import Path

from gatewright.blocks.knn.design import write_design
from gatewright.blocks.knn.grid import fit_grid
from gatewright.blocks.knn.host import Rig
from gatewright.blocks.knn.measure import Search, measure
from gatewright.blocks.knn.settings import Settings, named_shape
from gatewright.papers.knn.cases import Case
from gatewright.papers.knn.scans import load_pair
from gatewright.records import Record


class Trial(Search):
    label: str
    design: str
    pair: str


class Study(Record):
    rows: list[Trial]


def write_named_design(folder: Path, design: str) -> None:
    write_design(folder, named_shape(design))


def run_study(record: Path, rtl: list[Path], cases: list[Case], seed: int) -> None:
    """Each of `rtl` lies in a folder of its design's name, beside its simulator/."""
    rigs = {
        path.parent.name: Rig.load(path, path.with_name("simulator"), named_shape(path.parent.name))
        for path in rtl
    }
    rows = []
    for case in cases:
        clouds = load_pair(case["scans"], case["count"], seed)
        _, search = measure(rigs[case["design"]], *clouds, Settings(**case["settings"]), fit_grid(*clouds))
        rows.append(Trial(label=case["label"], design=case["design"], pair=case["pair"], **dict(search)))
    Study(rows=rows).save(record)
