# The event-camera detector: trained in stages that each add a technique, all run on one RTL design.

from gatewright.blocks.detector import stages as detector_stages

DETECTOR, DETECTOR_DIR = experiment("detector")
detector_stages.check_network(DETECTOR)

DETECTOR_STAGE = f"{DETECTOR_DIR}/stages/{{stage}}"
DETECTOR_RTL = f"{DETECTOR_DIR}/rtl"
if DETECTOR["recordings"]:
    DETECTOR_DATA = [f"{DETECTOR_DIR}/windows"]
else:
    DETECTOR_DATA = ["data/nmnist"] * (DETECTOR["scenes"]["digits_from"] == "nmnist")


def detector_settings(*keys):
    return {key: DETECTOR[key] for key in keys}


def detector_weights(role):
    """The weights of a stage's `parent` or `teacher`, if it has one."""

    def paths(wildcards):
        stage = getattr(detector_stages.STAGES[wildcards.stage], role)
        return [f"{DETECTOR_DIR}/stages/{stage}/weights.safetensors"] if stage else []

    return paths


def detector_stamp(wildcards):
    from gatewright.blocks.detector.folders import stamp

    return stamp(DETECTOR["recordings"]) if DETECTOR["recordings"] else ""


DETECTOR_SOURCE = detector_settings("sensor", "window_us", "recordings", "scenes")


rule detector_windows:
    """A user's recordings, checked and cut into labelled windows."""
    output:
        directory(f"{DETECTOR_DIR}/windows"),
    log:
        f"{DETECTOR_DIR}/logs/windows.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/windows.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        **detector_settings("sensor", "window_us", "recordings"),
        stamp=detector_stamp,
    script:
        "../../scripts/detector_windows.py"


rule detector_design:
    """The RTL, sized for the sensor and for the unpruned network."""
    input:
        rtl_files("detector", "common"),
        [str(RTL / "snn" / f"gw_{name}.sv") for name in ("leak", "fire", "lif")],
    output:
        directory(DETECTOR_RTL),
    log:
        f"{DETECTOR_DIR}/logs/design.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/design.tsv"
    threads: 1
    resources:
        mem_mb=200,
    params:
        settings=detector_settings("sensor", "lanes", "layers", "steps"),
        classes=len(DETECTOR["recordings"]["classes"]) if DETECTOR["recordings"] else 10,
    script:
        "../../scripts/detector_design.py"


rule detector_train:
    """One stage, as weights to train on and as whole numbers for the hardware."""
    input:
        data=DETECTOR_DATA,
        parent=detector_weights("parent"),
        teacher=detector_weights("teacher"),
    output:
        weights=f"{DETECTOR_STAGE}/weights.safetensors",
        model=f"{DETECTOR_STAGE}/model.npz",
    log:
        f"{DETECTOR_DIR}/logs/train/{{stage}}.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/train/{{stage}}.tsv"
    wildcard_constraints:
        stage="|".join(detector_stages.STAGES),
    threads: 1
    resources:
        mem_mb=1200,
    params:
        settings=DETECTOR_SOURCE | detector_settings("layers", "steps", "density", "training"),
    script:
        "../../scripts/detector_train.py"


rule detector_score:
    """mAP on whole scenes: of the float twin in PyTorch, and of the others by the integer model."""
    input:
        **rules.detector_train.output,
        data=DETECTOR_DATA,
        geometry=DETECTOR_RTL,
    output:
        f"{DETECTOR_STAGE}/scores.json",
    log:
        f"{DETECTOR_DIR}/logs/score/{{stage}}.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/score/{{stage}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        settings=DETECTOR_SOURCE | detector_settings("layers", "steps"),
    script:
        "../../scripts/detector_score.py"


rule detector_simulator:
    input:
        rtl=DETECTOR_RTL,
    output:
        directory(f"{DETECTOR_DIR}/simulator"),
    log:
        f"{DETECTOR_DIR}/logs/simulator.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/simulator.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    script:
        "../../scripts/design_simulator.py"


rule detector_simulate:
    """Test scenes through the RTL, checked bit for bit against the integer model."""
    input:
        data=DETECTOR_DATA,
        model=rules.detector_train.output.model,
        rtl=DETECTOR_RTL,
        simulator=rules.detector_simulator.output[0],
    output:
        multiext(f"{DETECTOR_STAGE}/", "simulated.json", "pictures.npz", "network.bin"),
    log:
        f"{DETECTOR_DIR}/logs/simulate/{{stage}}.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/simulate/{{stage}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        settings=DETECTOR_SOURCE,
        frames=lambda wildcards: DETECTOR["frames"]["final" if wildcards.stage == "mixed" else "compared"],
        stalled=DETECTOR["frames"]["stalled"],
    script:
        "../../scripts/detector_simulate.py"


rule detector_synthesise:
    input:
        rtl=DETECTOR_RTL,
    output:
        f"{DETECTOR_DIR}/synthesis/synthesis.json",
    log:
        f"{DETECTOR_DIR}/logs/synthesise.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/synthesise.tsv"
    threads: min(4, max(1, CORES // 2))
    resources:
        mem_mb=2000,
    params:
        device=DETECTOR["device"],
    script:
        "../../scripts/design_synthesise.py"


add_tables(
    "detector",
    "gatewright.blocks.detector.tables:write_tables",
    inputs={
        "scores": expand(f"{DETECTOR_STAGE}/scores.json", stage=detector_stages.SCORED),
        "simulated": expand(f"{DETECTOR_STAGE}/simulated.json", stage=detector_stages.ON_HARDWARE),
        "pictures": f"{DETECTOR_DIR}/stages/mixed/pictures.npz",
        "synthesis": str(rules.detector_synthesise.output),
    },
    tables=["techniques", "layers", "classes", "resources"],
    figures=["boxes.png", "techniques.png"],
    params=detector_settings("device", "clock_mhz"),
)
