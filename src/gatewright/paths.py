"""Where the project's own files and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries Snakefile, workflow/, config/ and rtl/ inside the package; a checkout has them at its root.
ROOT = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parents[1]
RTL = ROOT / "rtl"


def cache_dir() -> Path:
    """Tools and reusable build products, shared by all of the user's projects."""
    return Path(os.environ.get("GATEWRIGHT_CACHE") or user_cache_path("gatewright"))
