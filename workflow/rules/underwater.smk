# Chen et al.'s underwater recogniser: camera raster -> tiles -> CNN -> labels with a safe or dangerous flag.

from gatewright.underwater import stages as underwater_stages

UNDERWATER, UNDERWATER_DIR = experiment("underwater")
_uses_suim = UNDERWATER["data"]["source"] == "suim"
_is_1080p = (UNDERWATER["raster"]["width"], UNDERWATER["raster"]["height"]) == (1920, 1080)


rule underwater_tiles:
    """Label and split the tiles, made exactly as the RTL makes them, and store the test frames."""
    input:
        ["data/suim"] * _uses_suim,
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
        data=UNDERWATER["data"],
        raster={key: UNDERWATER["raster"][key] for key in ("width", "height", "cell")},
    script:
        "../scripts/underwater_tiles.py"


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
add_tables(
    "underwater",
    "gatewright.underwater.tables:write_tables",
    inputs=dict(
        _underwater_measurements,
        truth=f"{UNDERWATER_DIR}/data/truth.npz",
        claims=ROOT / "config" / "claims" / "underwater.yaml",
    ),
    tables=[*CLASSIFIER_TABLES, "flags", "comparison"],
    figures=[*CLASSIFIER_FIGURES, "overlay.png"],
    params={"comparable": _uses_suim and _is_1080p},
)
