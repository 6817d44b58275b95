"""Starting Snakemake on the package's workflow, in any folder."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gatewright.paths import ROOT

SNAKEFILE = ROOT / "Snakefile"
PROFILE = ROOT / "workflow" / "profiles" / "default"


def run_workflow(
    targets: Sequence[str | os.PathLike[str]] = (),
    *,
    workdir: str | os.PathLike[str] | None = None,
    config: Mapping[str, Any] | None = None,
    extra_args: Sequence[str] = (),
    snakefile: str | os.PathLike[str] = SNAKEFILE,
) -> int:
    """Make `targets` (rules, or files relative to `workdir`) and return Snakemake's exit status.

    `workdir` is created if need be and defaults to the current folder. Paths in `config` become text.
    `extra_args` are Snakemake's options, and override the default profile.
    """
    # -P keeps a file in the user's folder from standing in for a library of the same name.
    command = [sys.executable, "-P", "-m", "snakemake", *map(str, targets)]
    options = list(extra_args)
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch:
        if config:
            config_file = Path(scratch, "config.json")
            config_file.write_text(json.dumps(config, default=os.fspath), encoding="utf-8")
            # Snakemake heeds only the last --configfile, so this file joins the user's, which win.
            given = [index for index, word in enumerate(options) if word in ("--configfile", "--configfiles")]
            if given:
                options.insert(given[-1] + 1, str(config_file))
            else:
                command += ["--configfile", str(config_file)]
        if workdir is not None:
            command += ["--directory", str(workdir)]
        command += ["--snakefile", str(snakefile), "--workflow-profile", str(PROFILE), *options]
        with subprocess.Popen(command) as snakemake:
            try:
                return snakemake.wait()
            except KeyboardInterrupt:
                # The terminal has interrupted Snakemake too: let it clear away unfinished outputs.
                snakemake.wait()
                return 128 + signal.SIGINT
