"""The docs say what the code does, and lead somewhere."""

import re

import pytest

from gatewright.paths import ROOT
from gatewright.report.manual import current_texts

pytestmark = pytest.mark.fast
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_generated_tables_are_current():
    stale = [path.name for path, text in current_texts().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run `make manual`."


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_has_a_target():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
