"""The CPU time that each experiment takes at the scale `paper`."""

import yaml

from gatewright.config import read_yaml
from gatewright.files import write_text
from gatewright.paths import ROOT

_FILE = ROOT / "config" / "durations.yaml"


def read_minutes() -> dict[str, int]:
    return read_yaml(_FILE)["cpu_minutes"]


def write_minutes(minutes: dict[str, int]) -> None:
    header = "# Written by `make results`: the CPU time of each experiment at the scale `paper`.\n"
    write_text(_FILE, header + yaml.safe_dump({"cpu_minutes": minutes}))
