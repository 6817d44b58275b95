# The spiking many-core chip: networks trained in SpikingJelly, compiled, and run on its RTL.
# noc.smk and riscv.smk measure its network and its RISC-V unit; their tables are written here.

from gatewright.papers.snn.settings import SnnSettings

SNN, SNN_DIR = experiment("snn", SnnSettings)
SNN_CHIPS, SNN_NETWORKS = SNN["chips"], SNN["networks"]
_SNN_RUN_KEYS = ("chip", "tiles", "stalled")


def _snn_chip(network):
    return SNN_NETWORKS[network]["chip"]


def _snn_recordings(wildcards):
    is_recorded = SNN["recordings"] and SNN_NETWORKS[wildcards.network]["data"] == "nmnist"
    return ["data/nmnist"] if is_recorded else []


rule snn_train:
    """Train with quantised weights, and export to ONNX both ways."""
    input:
        recordings=_snn_recordings,
    output:
        folder=directory(f"{SNN_DIR}/trained/{{network}}"),
    log:
        f"{SNN_DIR}/logs/train_{{network}}.log",
    benchmark:
        f"{SNN_DIR}/benchmarks/train_{{network}}.tsv"
    wildcard_constraints:
        network="|".join(SNN_NETWORKS),
    threads: 1
    resources:
        mem_mb=1200,
    params:
        "gatewright.papers.snn.training:write_trained",
        settings=lambda wildcards: {
            key: value for key, value in SNN_NETWORKS[wildcards.network].items() if key not in _SNN_RUN_KEYS
        },
        seed=SNN["seed"],
    script:
        JOB


add_design(
    "snn",
    f"{SNN_DIR}/chips/{{chip}}",
    "gatewright.papers.snn.studies:write_chip",
    rtl=["snn", "noc", "riscv"],
    device=SNN["device"],
    params={"sizes": lambda wildcards: SNN_CHIPS[wildcards.chip]},
    synthesis=f"{SNN_DIR}/chips/{{chip}}/synthesis/synthesis.json",
)


rule snn_traffic:
    """The N-MNIST network's spikes between its parts, for the mappers and the network on chip."""
    input:
        trained=f"{SNN_DIR}/trained/nmnist",
    output:
        profile=f"{SNN_DIR}/traffic/profile.npz",
        test=f"{SNN_DIR}/traffic/test.npz",
    log:
        f"{SNN_DIR}/logs/traffic.log",
    benchmark:
        f"{SNN_DIR}/benchmarks/traffic.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.papers.snn.studies:record_traffic",
        sizes=SNN_CHIPS[_snn_chip("nmnist")],
        tiles=SNN_NETWORKS["nmnist"]["tiles"],
    script:
        JOB


rule snn_run:
    """Compile a network and classify its test samples on the RTL, spike for spike as in SpikingJelly."""
    input:
        trained=f"{SNN_DIR}/trained/{{network}}",
        rtl=lambda wildcards: f"{SNN_DIR}/chips/{_snn_chip(wildcards.network)}/rtl",
        simulator=lambda wildcards: f"{SNN_DIR}/chips/{_snn_chip(wildcards.network)}/simulator",
    output:
        record=f"{SNN_DIR}/runs/{{network}}/measured.json",
        first_sample=f"{SNN_DIR}/runs/{{network}}/first_sample.npz",
        listing=f"{SNN_DIR}/runs/{{network}}/program.txt",
    log:
        f"{SNN_DIR}/logs/run_{{network}}.log",
    benchmark:
        f"{SNN_DIR}/benchmarks/run_{{network}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        "gatewright.papers.snn.studies:measure",
        sizes=lambda wildcards: SNN_CHIPS[_snn_chip(wildcards.network)],
        tiles=lambda wildcards: SNN_NETWORKS[wildcards.network]["tiles"],
        stalled=lambda wildcards: SNN_NETWORKS[wildcards.network]["stalled"],
        mapper=SNN["mapper"],
    script:
        JOB


rule snn_showcase:
    """Izhikevich neurons, STDP, and Hodgkin-Huxley neurons on the RISC-V units, all through packets."""
    input:
        rtl_files("riscv/firmware"),
        rtl=f"{SNN_DIR}/chips/showcase/rtl",
        simulator=f"{SNN_DIR}/chips/showcase/simulator",
    output:
        record=f"{SNN_DIR}/runs/showcase.json",
    log:
        f"{SNN_DIR}/logs/showcase.log",
    benchmark:
        f"{SNN_DIR}/benchmarks/showcase.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.papers.snn.studies:run_showcase",
        sizes=SNN_CHIPS["showcase"],
        steps=SNN["showcase_steps"],
    script:
        JOB


add_tables(
    "snn",
    "gatewright.papers.snn.tables:write_tables",
    inputs={
        "runs": expand(rules.snn_run.output.record, network=SNN_NETWORKS),
        "raster": f"{SNN_DIR}/runs/nmnist/first_sample.npz",
        "showcase": str(rules.snn_showcase.output),
        "synthesis": expand(rules.snn_synthesise.output, chip=SNN["synthesise"] or []),
        **RISCV_INPUTS,
        **NOC_INPUTS,
    },
    tables=["accuracy", "layers", "neurons", *RISCV_TABLES, *NOC_TABLES]
    + (["chip_resources"] if SNN["synthesise"] else []),
    figures=["raster.png", *RISCV_FIGURES, *NOC_FIGURES],
    params={"clock_mhz": SNN["clock_mhz"], "device": SNN["device"]},
    parts=["noc", "riscv"],
)
