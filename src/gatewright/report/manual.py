"""`make manual`: rewrites the parts of the docs that are made from settings and register maps.

Such a part lies between the lines `<!-- KIND: NAME -->` and `<!-- end -->`.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gatewright.config import Section
from gatewright.files import write_text
from gatewright.hdl.registers import register_map
from gatewright.paths import ROOT
from gatewright.settings import Caps, EngineSettings, Settings

_PART = re.compile(r"(<!-- (\w+): (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SECTIONS: dict[str, type[Section]] = {"build": Settings, "caps": Caps, "engine": EngineSettings}


def settings_table(section: type[Section]) -> str:
    rows = ["| setting | option | default | meaning |", "| --- | --- | --- | --- |"]
    for name, field in section.model_fields.items():
        extra = field.json_schema_extra
        option = f"`{extra['option']}`" if isinstance(extra, dict) else ""
        rows.append(f"| `{name}` | {option} | {_shown(field.default)} | {field.description} |")
    return "\n".join(rows)


def _shown(default: Any) -> str:
    if isinstance(default, str):
        return f"`{default}`"
    return json.dumps(default) if isinstance(default, int | float) else ""


_KINDS: dict[str, Callable[[str], str]] = {
    "registers": lambda name: register_map(name).markdown(),
    "settings": lambda name: settings_table(_SECTIONS[name]),
}


def current_texts() -> dict[Path, str]:
    """What each file of the docs should hold."""

    def rewritten(part: re.Match[str]) -> str:
        start, kind, name, end = part.groups()
        return f"{start}{_KINDS[kind](name)}\n{end}"

    docs = ROOT / "docs"
    texts = {page: _PART.sub(rewritten, page.read_text(encoding="utf-8")) for page in docs.rglob("*.md")}
    schema = json.dumps(Settings.model_json_schema(), indent=1)
    return texts | {docs / "reference" / "build.schema.json": f"{schema}\n"}


if __name__ == "__main__":
    for path, text in current_texts().items():
        write_text(path, text)
