"""The workflow's own settings, whose defaults are in config/config.yaml."""

import os
from typing import Annotated, Literal

from pydantic import Field

from gatewright.config import Section

_Program = Annotated[str | None, Field(description="Give a program's path, or its name on the PATH.")]


class Tools(Section):
    verilator: _Program
    yosys: _Program
    cxx: _Program
    clang: _Program
    lld: _Program

    def programs(self) -> list[str]:
        """The user's own, from these settings or else from the environment."""
        given = (path or os.environ.get(f"GATEWRIGHT_{name.upper()}") for name, path in self)
        return [os.path.expanduser(path) for path in given if path]


class WorkflowSettings(Section):
    format: Literal[1] = Field(description="This version of Gatewright reads settings of format 1.")
    scale: Literal["quick", "paper"]
    experiments: list[str] = Field(description="List YAML files, as in [leaves.yaml].")
    max_loss: float | None = Field(ge=0, description="Give a percentage.")
    tools: Tools
