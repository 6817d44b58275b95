# The time-of-flight ISP: one RTL design, run on modelled sensors, real captures and users' recordings.

ISP, ISP_DIR = experiment("isp")


def isp_sensor_file(sensor):
    """A bundled sensor by name, or the user's own by path."""
    bundled = {path.stem: str(path) for path in (ROOT / "config" / "sensors").glob("*.yaml")}
    if sensor not in bundled and not os.path.isfile(sensor):
        raise GatewrightError(configuration.unknown_name("sensor", sensor, bundled) + " Or give a YAML file.")
    return bundled.get(sensor, sensor)


def isp_recordings():
    """The files of each profile, which the sensor model writes, and of each of the user's recordings."""
    names = {"frames": "frames.npy", "sensor": "sensor.yaml", "pattern": "pattern.npy"}
    found = {
        profile: {key: f"{ISP_DIR}/modelled/{profile}/{name}" for key, name in names.items()}
        for profile in ISP_PROFILES
    }
    for name, files in ISP["recordings"].items():
        if name in found:
            raise GatewrightError(f"isp.recordings.{name} has the name of a profile. Give it another.")
        found[name] = {key: os.path.expanduser(path) for key, path in files.items()}
        sensor = Path(found[name]["sensor"])
        if pattern := configuration.read_yaml(sensor).get("pattern"):
            found[name]["pattern"] = str(sensor.parent / str(pattern))
        for path in filter(lambda path: not os.path.isfile(path), found[name].values()):
            raise GatewrightError(f"isp.recordings.{name} needs the file {path}, which does not exist.")
    return found


ISP_PROFILES = {Path(sensor).stem: isp_sensor_file(sensor) for sensor in ISP["profiles"]}
ISP_RECORDINGS = isp_recordings()
ISP_RIG = {"rtl": f"{ISP_DIR}/rtl", "simulator": f"{ISP_DIR}/simulator"}


rule isp_design:
    """The RTL in a folder of its own."""
    input:
        rtl_files("isp", "common"),
    output:
        directory(ISP_RIG["rtl"]),
    log:
        f"{ISP_DIR}/logs/design.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/design.tsv"
    threads: 1
    resources:
        mem_mb=200,
    script:
        "../../scripts/isp_design.py"


rule isp_simulator:
    """One compiled simulator serves every sensor."""
    input:
        rtl=ISP_RIG["rtl"],
    output:
        directory(ISP_RIG["simulator"]),
    log:
        f"{ISP_DIR}/logs/simulator.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/simulator.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    script:
        "../../scripts/design_simulator.py"


rule isp_synthesise:
    input:
        rtl=ISP_RIG["rtl"],
    output:
        f"{ISP_DIR}/synthesis/synthesis.json",
    log:
        f"{ISP_DIR}/logs/synthesise.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/synthesise.tsv"
    threads: min(4, max(1, CORES // 2))
    resources:
        mem_mb=2000,
    params:
        device=ISP["device"],
    script:
        "../../scripts/design_synthesise.py"


rule isp_model_sensor:
    """Raw frames, with their calibration, from the sensor model."""
    input:
        sensor=lambda wildcards: ISP_PROFILES[wildcards.name],
    output:
        multiext(f"{ISP_DIR}/modelled/{{name}}/", "frames.npy", "sensor.yaml", "pattern.npy"),
    log:
        f"{ISP_DIR}/logs/model_sensor/{{name}}.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/model_sensor/{{name}}.tsv"
    threads: 1
    resources:
        mem_mb=800,
    params:
        shrink=ISP["shrink"],
        frames=ISP["frames"],
        seed=ISP["seed"],
    script:
        "../../scripts/isp_model_sensor.py"


rule isp_process:
    """A recording through the RTL to depth images and point clouds, which lie beside metrics.json."""
    input:
        unpack(lambda wildcards: ISP_RECORDINGS[wildcards.name]),
        **ISP_RIG,
    output:
        f"{ISP_DIR}/frames/{{name}}/metrics.json",
    log:
        f"{ISP_DIR}/logs/process/{{name}}.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/process/{{name}}.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        clock_mhz=ISP["clock_mhz"],
    script:
        "../../scripts/isp_process.py"


rule isp_accuracy:
    """What each frequency, correction and filter adds, against the model's ground truth."""
    input:
        **ISP_RIG,
        sensor=isp_sensor_file(ISP["study"]),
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
        clock_mhz=ISP["clock_mhz"],
        shrink=ISP["shrink"],
        seed=ISP["seed"],
    script:
        "../../scripts/isp_accuracy.py"


rule isp_speeds:
    """The frame rate with other buffering, and from the I/Q stage."""
    input:
        **ISP_RIG,
        **ISP_RECORDINGS[next(iter(ISP_PROFILES))],
        study=isp_sensor_file(ISP["study"]),
    output:
        f"{ISP_DIR}/measured/speeds.json",
    log:
        f"{ISP_DIR}/logs/speeds.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/speeds.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        clock_mhz=ISP["clock_mhz"],
        strategies=ISP["strategies"],
        shrink=ISP["shrink"],
        frames=ISP["frames"],
        seed=ISP["seed"],
    script:
        "../../scripts/isp_speeds.py"


rule isp_cpu:
    """The time of the NumPy version."""
    input:
        frames=[ISP_RECORDINGS[name]["frames"] for name in ISP_PROFILES],
        sensors=[ISP_RECORDINGS[name]["sensor"] for name in ISP_PROFILES],
        patterns=[ISP_RECORDINGS[name]["pattern"] for name in ISP_PROFILES],
    output:
        f"{ISP_DIR}/measured/cpu.json",
    log:
        f"{ISP_DIR}/logs/cpu.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/cpu.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    script:
        "../../scripts/isp_cpu.py"


rule isp_captures:
    """The real 40 + 70 MHz captures, from the I/Q stage on."""
    input:
        **ISP_RIG,
        data="data/tof-dual-frequency",
        sensor=isp_sensor_file("opt8241"),
    output:
        measured=f"{ISP_DIR}/measured/captures.json",
        pictures=f"{ISP_DIR}/measured/captures.npz",
        metrics=f"{ISP_DIR}/capture_frames/metrics.json",
    log:
        f"{ISP_DIR}/logs/captures.log",
    benchmark:
        f"{ISP_DIR}/benchmarks/captures.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        clock_mhz=ISP["clock_mhz"],
    script:
        "../../scripts/isp_captures.py"


add_tables(
    "isp",
    "gatewright.blocks.isp.tables:write_tables",
    inputs={
        "processed": expand(rules.isp_process.output, name=ISP_RECORDINGS),
        "accuracy": str(rules.isp_accuracy.output.measured),
        "pictures": str(rules.isp_accuracy.output.pictures),
        "speeds": str(rules.isp_speeds.output),
        "cpu": str(rules.isp_cpu.output),
        "synthesis": str(rules.isp_synthesise.output),
        "captures": list(rules.isp_captures.output) if ISP["captures"] else [],
    },
    tables=["speed", "buffering", "cpu", "resources", "fixed_point", "frequencies", "multipath", "stages"]
    + ["captures"] * ISP["captures"],
    figures=["depth.png", "frequencies.png", "multipath.png"] + ["captures.png"] * ISP["captures"],
    params={"profiles": list(ISP_PROFILES), "device": ISP["device"]},
)
