# The time-of-flight ISP: one RTL design, run on modelled sensors, real captures and users' recordings.

from gatewright.papers.isp.settings import IspExperiment, recording_files, sensor_file

ISP, ISP_DIR = experiment("isp", IspExperiment)
ISP_PROFILES = {Path(sensor).stem: sensor_file(sensor) for sensor in ISP["profiles"]}
ISP_RECORDINGS = recording_files(list(ISP_PROFILES), ISP["recordings"], f"{ISP_DIR}/modelled")
ISP_FIRST_PROFILE = next(iter(ISP_PROFILES))
ISP_RIG = {"rtl": f"{ISP_DIR}/rtl", "simulator": f"{ISP_DIR}/simulator"}


def isp_inputs(name):
    """A recording's frames and sensor file."""
    return {key: ISP_RECORDINGS[name][key] for key in ("frames", "sensor")}


def isp_patterns(*names):
    """The patterns that these recordings' sensor files name."""
    return [ISP_RECORDINGS[name]["pattern"] for name in names if "pattern" in ISP_RECORDINGS[name]]


add_design(
    "isp",
    ISP_DIR,
    "gatewright.blocks.isp.design:write_design",
    ["isp"],
    ISP["device"],
    synthesis=f"{ISP_DIR}/synthesis/synthesis.json",
)


rule isp_model_sensor:
    """Raw frames, with their calibration, from the sensor model."""
    input:
        profile=lambda wildcards: ISP_PROFILES[wildcards.name],
    output:
        frames=f"{ISP_DIR}/modelled/{{name}}/frames.npy",
        sensor=f"{ISP_DIR}/modelled/{{name}}/sensor.yaml",
        pattern=f"{ISP_DIR}/modelled/{{name}}/pattern.npy",
    log:
        f"{ISP_DIR}/logs/model_sensor/{{name}}.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/model_sensor/{{name}}.tsv"
    threads: 1
    resources:
        mem_mb=800,
    params:
        "gatewright.papers.isp.studies:model_sensor",
        shrink=ISP["shrink"],
        frame_count=ISP["frames"],
        seed=ISP["seed"],
    script:
        JOB


rule isp_process:
    """A recording through the RTL to depth images, point clouds and metrics.json."""
    input:
        lambda wildcards: isp_patterns(wildcards.name),
        unpack(lambda wildcards: isp_inputs(wildcards.name)),
        **ISP_RIG,
    output:
        folder=directory(f"{ISP_DIR}/frames/{{name}}"),
    log:
        f"{ISP_DIR}/logs/process/{{name}}.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/process/{{name}}.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        "gatewright.papers.isp.studies:process_recording",
        clock_mhz=ISP["clock_mhz"],
    script:
        JOB


rule isp_accuracy:
    """What each frequency, correction and filter adds, against the model's ground truth."""
    input:
        **ISP_RIG,
        study=sensor_file(ISP["study"]),
    output:
        measured=f"{ISP_DIR}/measured/accuracy.json",
        pictures=f"{ISP_DIR}/measured/pictures.npz",
    log:
        f"{ISP_DIR}/logs/accuracy.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/accuracy.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        "gatewright.papers.isp.studies:measure_accuracy",
        clock_mhz=ISP["clock_mhz"],
        shrink=ISP["shrink"],
        seed=ISP["seed"],
    script:
        JOB


rule isp_speeds:
    """The frame rate with other buffering, and from the I/Q stage."""
    input:
        isp_patterns(ISP_FIRST_PROFILE),
        **ISP_RIG,
        **isp_inputs(ISP_FIRST_PROFILE),
        study=sensor_file(ISP["study"]),
    output:
        measured=f"{ISP_DIR}/measured/speeds.json",
    log:
        f"{ISP_DIR}/logs/speeds.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/speeds.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        "gatewright.papers.isp.studies:measure_speeds",
        clock_mhz=ISP["clock_mhz"],
        strategies=ISP["strategies"],
        shrink=ISP["shrink"],
        frame_count=ISP["frames"],
        seed=ISP["seed"],
    script:
        JOB


rule isp_cpu:
    """The time of the NumPy version."""
    input:
        isp_patterns(*ISP_PROFILES),
        frames=[ISP_RECORDINGS[name]["frames"] for name in ISP_PROFILES],
        sensors=[ISP_RECORDINGS[name]["sensor"] for name in ISP_PROFILES],
    output:
        measured=f"{ISP_DIR}/measured/cpu.json",
    log:
        f"{ISP_DIR}/logs/cpu.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/cpu.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        "gatewright.papers.isp.studies:measure_cpu",
    script:
        JOB


rule isp_captures:
    """The real 40 + 70 MHz captures, from the I/Q stage on."""
    input:
        **ISP_RIG,
        data="data/tof-dual-frequency",
        sensor=sensor_file("opt8241"),
    output:
        measured=f"{ISP_DIR}/measured/captures.json",
        pictures=f"{ISP_DIR}/measured/captures.npz",
        folder=directory(f"{ISP_DIR}/capture_frames"),
    log:
        f"{ISP_DIR}/logs/captures.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/captures.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.papers.isp.studies:measure_captures",
        clock_mhz=ISP["clock_mhz"],
    script:
        JOB


ISP_INPUTS = {
    "processed": expand(rules.isp_process.output, name=ISP_RECORDINGS),
    "accuracy": rules.isp_accuracy.output.measured,
    "pictures": rules.isp_accuracy.output.pictures,
    "speeds": rules.isp_speeds.output.measured,
    "cpu": rules.isp_cpu.output.measured,
    "synthesis": rules.isp_synthesise.output.record,
}
ISP_TABLES = ["speed", "buffering", "cpu", "resources", "fixed_point", "frequencies", "multipath", "stages"]
ISP_FIGURES = ["depth.png", "frequencies.png", "multipath.png"]
if ISP["captures"]:
    ISP_INPUTS["captures"] = rules.isp_captures.output.measured
    ISP_INPUTS["capture_pictures"] = rules.isp_captures.output.pictures
    ISP_INPUTS["capture_frames"] = rules.isp_captures.output.folder
    ISP_TABLES.append("captures")
    ISP_FIGURES.append("captures.png")

add_tables(
    "isp",
    "gatewright.papers.isp.tables:write_tables",
    inputs=ISP_INPUTS,
    tables=ISP_TABLES,
    figures=ISP_FIGURES,
    params={"profiles": list(ISP_PROFILES), "device": ISP["device"]},
)
