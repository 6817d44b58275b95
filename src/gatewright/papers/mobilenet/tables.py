"""The experiment's metrics and tables, from its measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.papers.mobilenet import speed
from gatewright.papers.mobilenet.figures import draw_roofline
from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.estimates import Estimate, estimate_mean
from gatewright.report.metrics import interval_rows, metric_rows, write_metrics
from gatewright.report.resources import RESOURCES
from gatewright.report.tables import write_table
from gatewright.targets.devices import ZYNQ_DRAM_BYTES_PER_SECOND

_MIB = 2**20


@dataclass(frozen=True)
class _Model:
    """A float network, its int8 form, and that form's run on the RTL."""

    facts: dict[str, Any]
    run: dict[str, Any]
    dataset: str
    labels: NDArray
    float_scores: NDArray
    int8_scores: NDArray

    @property
    def float_right(self) -> NDArray:
        return self.float_scores.argmax(axis=1) == self.labels

    @property
    def int8_right(self) -> NDArray:
        return self.int8_scores.argmax(axis=1) == self.labels

    @property
    def agreement(self) -> float:
        return float(np.mean(self.float_scores.argmax(axis=1) == self.int8_scores.argmax(axis=1)))

    def points_lost(self, baseline: NDArray) -> Estimate:
        """How far its int8 form is behind `baseline`, another model's right answers on the same photos."""
        lost = 100 * (baseline.astype(float) - self.int8_right)
        return estimate_mean(lost, np.arange(len(lost)).astype(str))


def write_tables(
    folder: Path,
    built: Path,
    synthesis: Path,
    outputs: Path,
    unpacked: Path,
    runs: Sequence[Path],
    ablations: Sequence[Path],
    models: Sequence[Path],
    floats: Sequence[Path],
    scores: Sequence[Path],
    second: Mapping[str, Any],
    comparable: bool,
) -> None:
    """The models are the general one at each size, then the farm's two. `runs` end in the ResNet's."""
    main, *others, resnet = map(read_record, [built, *runs])
    loaded = []
    for record, run, floating, stored in zip(
        models, [main, *others], floats, map(np.load, scores), strict=True
    ):
        arrays = stored["labels"], np.load(floating), stored["outputs"]
        loaded.append(_Model(read_record(record), run, str(stored["dataset"]), *arrays))
    *sizes, farm, pruned = loaded
    general, simulated, clock = sizes[0], np.load(outputs), main["clock_mhz"]
    if not np.array_equal(simulated, general.int8_scores[: len(simulated)]):
        raise GatewrightError("The engine's fast model differs from its RTL. Please report this fault.")

    def ms(run: Mapping[str, Any]) -> float:
        return run["latency_cycles"] / clock / 1e3

    def bandwidth(run: Mapping[str, Any]) -> float:
        return run["dram_bytes_per_frame"] / ms(run) * 1e3 / ZYNQ_DRAM_BYTES_PER_SECOND

    rows: list[dict[str, Any]] = []
    for prefix, model, unpruned in (
        ("", general, general),
        ("farm, ", farm, farm),
        ("farm, pruned, ", pruned, farm),
    ):
        lost = model.points_lost(unpruned.float_right)
        rows.append(_model_row(f"{prefix}float", model, model.facts["float_bytes"], model.float_right))
        rows.append(
            _model_row(f"{prefix}int8", model, model.facts["int8_bytes"], model.int8_right)
            | {"points lost": lost.value, "95% from": lost.low, "95% to": lost.high, "ms": ms(model.run)}
        )
    name, resnet_macs = f"{second['name']} at {second['size']}, int8", sum(map(speed.macs, resnet["layers"]))
    write_table([*rows, {"model": name, "M MAC": resnet_macs / 1e6, "ms": ms(resnet)}], folder / "models")
    resolutions = [
        {
            "input": f"{model.facts['size']}x{model.facts['size']}",
            "M MAC": model.facts["macs"] / 1e6,
            "ms": ms(model.run),
            "DRAM MB a frame": model.run["dram_bytes_per_frame"] / 1e6,
            "share of 2 GB/s": bandwidth(model.run),
            "float accuracy": model.float_right.mean(),
            "int8 accuracy": model.int8_right.mean(),
        }
        for model in sizes
    ]
    write_table(resolutions, folder / "resolution")

    paper = published("mobilenet") if comparable else {}
    stages = speed.stage_times(main, general.facts["size"])
    without = {path.name.partition(".")[0]: read_record(path) for path in ablations}
    speed.write_speed_tables(
        folder, main, read_record(synthesis), stages, without | {"packing": read_record(unpacked)}, paper
    )
    draw_roofline(folder / "roofline.png", main, without["fusion"])

    smaller, data, facts, cycles = sizes[-1], general.dataset, general.facts, main["latency_cycles"]
    metrics = metric_rows(
        "simulated",
        data,
        latency_ms=(ms(main), "ms"),
        latency_cycles=(cycles, "cycles"),
        frames_per_second=(main["frames_per_second"], "frames/s"),
        macs_per_cycle=(facts["macs"] / cycles, "MAC/cycle"),
        gops=(2 * facts["macs"] / ms(main) / 1e6, "GOPS"),
        **{f"{stage}_ms": (time, "ms") for stage, time in stages.items()},
        photos_on_rtl=(main["frames"], "photos"),
        bandwidth_use=(bandwidth(main), "share"),
        smaller_input_bandwidth_use=(bandwidth(smaller.run), "share"),
        smaller_input_latency_ms=(ms(smaller.run), "ms"),
        second_network_ms=(ms(resnet), "ms"),
        second_network_photos_on_rtl=(resnet["frames"], "photos"),
        dsp_use=(speed.dsp_use(main["layers"], cycles, main), "share"),
    )
    metrics += metric_rows(
        "software",
        data,
        float_accuracy=(general.float_right.mean(), "share"),
        int8_accuracy=(general.int8_right.mean(), "share"),
        top1_agreement=(general.agreement, "share"),
        smaller_input_loss_points=(smaller.points_lost(general.int8_right).value, "points"),
    )
    metrics += interval_rows(
        "accuracy_loss_points", general.points_lost(general.float_right), "points", "software", data
    )
    metrics += metric_rows(
        "software",
        float_mib=(facts["float_bytes"] / _MIB, "MiB"),
        int8_mib=(facts["int8_bytes"] / _MIB, "MiB"),
        mmacs=(facts["macs"] / 1e6, "M MAC"),
    )
    metrics += metric_rows(
        "software",
        farm.dataset,
        farm_accuracy=(pruned.int8_right.mean(), "share"),
        pruned_loss_points=(pruned.points_lost(farm.float_right).value, "points"),
        pruned_mib=(pruned.facts["int8_bytes"] / _MIB, "MiB"),
        pruned_mmacs=(pruned.facts["macs"] / 1e6, "M MAC"),
    )
    metrics += metric_rows("simulated", farm.dataset, pruned_latency_ms=(ms(pruned.run), "ms"))
    metrics += metric_rows(
        "synthesised",
        **{name: (main[name], name) for name in RESOURCES},
        fits=(int(main["fits"]), "yes or no"),
        logic_ns=(main["logic_ns"], "ns"),
        clock_mhz=(clock, "MHz, nominal"),
    )
    write_metrics(metrics, folder / "metrics.csv", paper)


def _model_row(name: str, model: _Model, size_bytes: int, right: NDArray) -> dict[str, Any]:
    return {
        "model": name,
        "data set": model.dataset,
        "photos": len(right),
        "MiB": size_bytes / _MIB,
        "M MAC": model.facts["macs"] / 1e6,
        "accuracy": right.mean(),
    }
