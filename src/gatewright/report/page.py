"""report.html, one page that needs no other file, and report.md, its claims and main tables."""

import base64
from pathlib import Path
from typing import Any, get_args

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from markdown_it import MarkdownIt
from markupsafe import Markup

from gatewright.files import write_text
from gatewright.paths import ROOT
from gatewright.report.claims import TOLERANCE, Target, Verdict
from gatewright.report.findings import Findings
from gatewright.report.headline import draw_headline
from gatewright.report.tables import shown
from gatewright.text import markdown_text

# Without HTML, links or images, nothing in a table can run or load anything.
_MARKDOWN = MarkdownIt("zero").enable(["table", "escape", "backticks", "emphasis", "list"])


def write_report(experiments: list[dict[str, Any]]) -> None:
    """Each experiment is the record that `add_tables` in common.smk keeps of it."""
    findings = [Findings(Path(each["folder"]), each["tables"], each["figures"]) for each in experiments]
    results = findings[0].folder.parent
    templates = Environment(
        loader=FileSystemLoader(ROOT / "workflow" / "report"),
        autoescape=select_autoescape(["html.j2"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "shown": shown,
        "figure": lambda metric: f"{shown(metric.value)} {metric.spoken_unit}".strip() if metric else "",
        "bound": _bound,
        "heading": lambda name: Path(name).with_suffix("").as_posix().replace("_", " ").capitalize(),
        "as_html": lambda text: Markup(_MARKDOWN.render(text)),
        "as_inline_html": lambda text: Markup(_MARKDOWN.renderInline(text)),
        "as_markdown": lambda value: markdown_text(shown(value)),
        "as_yaml": lambda settings: yaml.safe_dump(settings, sort_keys=False, default_flow_style=None),
        "as_data": lambda path: f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}",
    }
    content = dict(experiments=findings, scale=results.name, verdicts=get_args(Verdict), tolerance=TOLERANCE)
    headline = results / "headline.png"
    content["headline"] = headline if draw_headline(findings, headline) else None
    for name in ("report.html", "report.md"):
        write_text(results / name, templates.get_template(f"{name}.j2").render(content))


def _bound(target: Target) -> str:
    bounds = (("at least", target.at_least), ("at most", target.at_most))
    return ", ".join(f"{words} {shown(value)}" for words, value in bounds if value is not None)
