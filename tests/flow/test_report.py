import numpy as np
import pandas as pd
import pytest

from gatewright.files import atomic_path
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.style import figure
from gatewright.report.tables import write_table


def test_a_table_keeps_text_as_text_in_every_format(tmp_path):
    table = pd.DataFrame(
        {"class": ["=SUM(A1)", r"[a|b] 5% \input{x}"], "mean_recall": [-0.123456, np.nan], "n": [12345, 7]}
    )
    write_table(table.set_index("class"), tmp_path / "v1.2")
    assert (tmp_path / "v1.2.csv").read_text().splitlines() == [
        "class,mean_recall,n",
        "'=SUM(A1),-0.123456,12345",
        r"[a|b] 5% \input{x},,7",
    ]
    assert (tmp_path / "v1.2.md").read_text().splitlines() == [
        "| class | mean_recall | n |",
        "| --- | ---: | ---: |",
        "| =SUM(A1) | -0.1235 | 12,345 |",
        r"| \[a\|b\] 5% \\input{x} |  | 7 |",
    ]
    latex = (tmp_path / "v1.2.tex").read_text().splitlines()
    assert latex[0] == r"\begin{tabular}{lrr}"
    assert latex[2] == r"class & mean\_recall & n \\"
    assert latex[5] == r"{[}a\textbar{}b] 5\% \textbackslash{}input\{x\} &  & 7 \\"


def test_metrics_have_the_fixed_columns_and_a_known_basis(tmp_path):
    rows = [Metric("lut", np.int64(12), "LUT", "synthesised"), Metric("a", -0.5, "", "software", "@x", 0.9)]
    write_metrics(rows, tmp_path / "metrics.csv")
    assert (tmp_path / "metrics.csv").read_text().splitlines() == [
        "metric,value,unit,basis,dataset,paper",
        "lut,12,LUT,synthesised,,",
        "a,-0.5,,software,'@x,0.9",
    ]
    with pytest.raises(ValueError, match="guessed"):
        Metric("lut", 1, "", "guessed")


def test_a_figure_does_not_read_a_name_as_mathematics(tmp_path):
    with figure(tmp_path / "bars.png") as axes:
        axes.bar([r"$\nonsense$"], [1])
    assert (tmp_path / "bars.png").read_bytes().startswith(b"\x89PNG")


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(OSError, match="disk full"), atomic_path(tmp_path / "a.txt") as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("old", "new"):
        with atomic_path(tmp_path / "rtl") as scratch:
            scratch.mkdir()
            (scratch / name).touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["new", "rtl"]
