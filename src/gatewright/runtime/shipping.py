"""The files that go with every network's RTL."""

import shutil
from pathlib import Path

from gatewright.files import write_text
from gatewright.frontend.report import LoweringReport
from gatewright.paths import ROOT

_HERE = Path(__file__).parent


def write_host(network: Path, folder: Path) -> None:
    """Make `folder` the host's: host.py, and what it needs from a build's `network` folder."""
    shutil.copytree(network / "host", folder)
    shutil.copyfile(_HERE / "host.py", folder / "host.py")


def host_notes(network: Path) -> list[str]:
    """The host's share of the model, in words."""
    return LoweringReport.load(network / "report.json").host


def write_papers(rtl: Path, sheet: str, *further_notices: str) -> None:
    """The interface sheet, the licence and the notice."""
    notices = [
        "gw_*.sv and host/*.py are from Gatewright, under the Apache License 2.0 in LICENSE.",
        "The files that were generated from your model are under its terms.",
        *further_notices,
    ]
    write_text(rtl / "README.md", sheet)
    write_text(rtl / "NOTICE", "".join(f"{line}\n" for line in notices))
    shutil.copyfile(ROOT / "LICENSE", rtl / "LICENSE")
