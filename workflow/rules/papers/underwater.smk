# Chen et al.'s underwater recogniser: camera raster -> tiles -> CNN -> labels with a safe or dangerous flag.

from gatewright.papers.underwater import stages as underwater_stages
from gatewright.papers.underwater.settings import Underwater

UNDERWATER, UNDERWATER_DIR = experiment("underwater", Underwater)
_uses_suim = UNDERWATER["data"]["source"] == "suim"
_is_1080p = (UNDERWATER["raster"]["width"], UNDERWATER["raster"]["height"]) == (1920, 1080)


rule underwater_tiles:
    """Label and split the tiles, made exactly as the RTL makes them, and store the test frames."""
    input:
        **({"suim": "data/suim"} if _uses_suim else {}),
    output:
        samples=f"{UNDERWATER_DIR}/data/samples.npz",
        frames=f"{UNDERWATER_DIR}/data/frames.npy",
        truth=f"{UNDERWATER_DIR}/data/truth.npz",
    log:
        f"{UNDERWATER_DIR}/logs/tiles.log",
    benchmark:
        f"{UNDERWATER_DIR}/benchmarks/tiles.tsv"
    threads: 1
    resources:
        mem_mb=2000 if _is_1080p else 500,
    params:
        "gatewright.papers.underwater.studies:write_tiles",
        **{key: value for key, value in UNDERWATER["data"].items() if key != "source"},
        **{key: UNDERWATER["raster"][key] for key in ("width", "height", "cell")},
    script:
        JOB


_underwater_stages = dict(
    before=underwater_stages.tiler(UNDERWATER["raster"]), top_k=1, after=underwater_stages.hazard_flag()
)
_underwater_measurements = add_classifier(
    UNDERWATER_DIR,
    f"{UNDERWATER_DIR}/data/samples.npz",
    UNDERWATER["training"],
    UNDERWATER["hardware"] | _underwater_stages,
    bits=UNDERWATER["bits"],
    seeds=UNDERWATER["seeds"],
    sweep=UNDERWATER["sweep"],
    inputs=f"{UNDERWATER_DIR}/data/frames.npy",
    synthesise_sweep=UNDERWATER["synthesise_sweep"],
)


rule underwater_board_frames:
    """The test frames that the board's design is simulated on: it takes more cycles for each."""
    input:
        frames=rules.underwater_tiles.output.frames,
    output:
        chosen=f"{UNDERWATER_DIR}/data/board_frames.npy",
    log:
        f"{UNDERWATER_DIR}/logs/board_frames.log",
    benchmark:
        f"{UNDERWATER_DIR}/benchmarks/board_frames.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.papers.underwater.studies:write_board_frames",
        most=UNDERWATER["board"]["frames"],
    script:
        JOB


_underwater_tables = [*CLASSIFIER_TABLES, "flags", "comparison"]
if UNDERWATER["board"]["route"]:
    _underwater_tables.append("board")
    _underwater_board = f"{UNDERWATER_DIR}/ulx3s/build"
    add_build(
        _underwater_board,
        model=Path(_underwater_measurements["quantised"][0]).with_name("model.onnx"),
        inputs=rules.underwater_board_frames.output.chosen,
        settings=_underwater_stages
        | underwater_stages.board_settings(UNDERWATER["raster"], UNDERWATER["board"]),
        route=True,
    )
    _underwater_measurements["board"] = f"{_underwater_board}/metrics.json"
add_tables(
    "underwater",
    "gatewright.papers.underwater.tables:write_tables",
    inputs=dict(_underwater_measurements, truth=rules.underwater_tiles.output.truth),
    tables=_underwater_tables,
    figures=[*CLASSIFIER_FIGURES, "overlay.png"],
    params={"comparable": _uses_suim and _is_1080p},
)
