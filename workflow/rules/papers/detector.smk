# The event-camera detector: trained in stages that each add a technique, all run on one RTL design.

from gatewright.papers.detector import stages as detector_stages
from gatewright.papers.detector.settings import DataSettings, DetectorSettings, Recordings

DETECTOR, DETECTOR_DIR = experiment("detector", DetectorSettings)

DETECTOR_STAGE = f"{DETECTOR_DIR}/stages/{{stage}}"
DETECTOR_RTL = f"{DETECTOR_DIR}/rtl"
if DETECTOR["recordings"]:
    DETECTOR_DATA = [f"{DETECTOR_DIR}/windows"]
elif DETECTOR["scenes"]["digits_from"] == "nmnist":
    DETECTOR_DATA = ["data/nmnist"]
else:
    DETECTOR_DATA = []


def detector_settings(*keys):
    return {key: DETECTOR[key] for key in keys}


def detector_weights(role):
    """The weights of a stage's `parent` or `teacher`, if it has one."""

    def paths(wildcards):
        stage = getattr(detector_stages.STAGES[wildcards.stage], role)
        return [f"{DETECTOR_DIR}/stages/{stage}/weights.safetensors"] if stage else []

    return paths


def detector_stamp(wildcards):
    from gatewright.papers.detector.folders import stamp

    return stamp(Recordings(**DETECTOR["recordings"])) if DETECTOR["recordings"] else ""


DETECTOR_SOURCE = detector_settings(*DataSettings.model_fields)


rule detector_windows:
    """A user's recordings, checked and cut into labelled windows."""
    output:
        folder=directory(f"{DETECTOR_DIR}/windows"),
    log:
        f"{DETECTOR_DIR}/logs/windows.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/windows.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        "gatewright.papers.detector.studies:write_windows",
        detector_stamp,
        **detector_settings("sensor", "window_us", "recordings"),
    script:
        JOB


# The RTL is sized for the sensor and for the unpruned network.
add_design(
    "detector",
    DETECTOR_DIR,
    "gatewright.papers.detector.studies:write_rtl",
    ["detector", "snn"],
    DETECTOR["device"],
    params={
        **detector_settings("sensor", "lanes", "layers", "steps"),
        "classes": len(DETECTOR["recordings"]["classes"]) if DETECTOR["recordings"] else 10,
    },
    synthesis=f"{DETECTOR_DIR}/synthesis/synthesis.json",
)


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
        "gatewright.papers.detector.studies:train_stage",
        settings=DETECTOR_SOURCE | detector_settings("layers", "steps", "density", "training"),
    script:
        JOB


rule detector_score:
    """mAP on whole scenes: of the float twin in PyTorch, and of the others by the integer model."""
    input:
        **rules.detector_train.output,
        data=DETECTOR_DATA,
        rtl=DETECTOR_RTL,
    output:
        record=f"{DETECTOR_STAGE}/scores.json",
    log:
        f"{DETECTOR_DIR}/logs/score/{{stage}}.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/score/{{stage}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        "gatewright.papers.detector.studies:score_stage",
        settings=DETECTOR_SOURCE | detector_settings("layers", "steps"),
    script:
        JOB


rule detector_simulate:
    """Test scenes through the RTL, checked bit for bit against the integer model."""
    input:
        data=DETECTOR_DATA,
        model=rules.detector_train.output.model,
        rtl=DETECTOR_RTL,
        simulator=f"{DETECTOR_DIR}/simulator",
    output:
        record=f"{DETECTOR_STAGE}/simulated.json",
        pictures=f"{DETECTOR_STAGE}/pictures.npz",
        image=f"{DETECTOR_STAGE}/network.bin",
    log:
        f"{DETECTOR_DIR}/logs/simulate/{{stage}}.log",
    benchmark:
        f"{DETECTOR_DIR}/benchmarks/simulate/{{stage}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        "gatewright.papers.detector.studies:simulate_stage",
        settings=DETECTOR_SOURCE,
        frames=lambda wildcards: DETECTOR["frames"]["final" if wildcards.stage == "mixed" else "compared"],
        stalled=DETECTOR["frames"]["stalled"],
    script:
        JOB


add_tables(
    "detector",
    "gatewright.papers.detector.tables:write_tables",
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
