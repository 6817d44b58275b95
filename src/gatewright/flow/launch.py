"""Starting Snakemake on the package's workflow, in any folder."""

import json
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError
from gatewright.files import digest, write_text
from gatewright.paths import ROOT
from gatewright.processes import supervising

SNAKEFILE = ROOT / "Snakefile"
PROFILES = ROOT / "workflow" / "profiles"
_PROFILE = "--workflow-profile"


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
    options = _with_own_profiles([_PROFILE, "default", *extra_args])
    if config:
        config_file = _store(config, Path(workdir or ".").absolute())
        # Snakemake heeds only the last --configfile, so this file joins the user's, which win.
        given = [index for index, word in enumerate(options) if word in ("--configfile", "--configfiles")]
        if given:
            options.insert(given[-1] + 1, str(config_file))
        else:
            command += ["--configfile", str(config_file)]
    if workdir is not None:
        command += ["--directory", str(workdir)]
    with supervising([*command, "--snakefile", str(snakefile), *options]) as snakemake:
        try:
            return snakemake.wait()
        except KeyboardInterrupt:
            # The terminal has interrupted Snakemake too: let it clear away unfinished outputs.
            snakemake.wait()
            return 128 + signal.SIGINT


def _with_own_profiles(options: list[str]) -> list[str]:
    """Snakemake finds the package's profiles by name only in a checkout."""
    own = {path.name: str(path) for path in PROFILES.iterdir()}
    words: list[str] = []
    for option in options:
        for word in option.split("=", 1) if option.startswith(f"{_PROFILE}=") else [option]:
            names_profile = words and words[-1] == _PROFILE
            words.append(own.get(word, word) if names_profile else word)
    return words


def _store(config: Mapping[str, Any], workdir: Path) -> Path:
    """In the working folder, where a cluster's nodes can read it, and named so that runs do not collide."""
    text = json.dumps(config, default=os.fspath)
    path = workdir / ".snakemake" / "configs" / f"{digest(text)}.json"
    try:
        write_text(path, text)
    except OSError as error:
        raise GatewrightError(f"Cannot write into {workdir}: {error.strerror}.") from None
    return path
