# The spiking many-core chip: networks trained in SpikingJelly, compiled, and run on its RTL.
# noc.smk and riscv.smk measure its network and its RISC-V unit; their tables are written here.

SNN, SNN_DIR = experiment("snn")
SNN_CHIPS, SNN_NETWORKS = SNN["chips"], SNN["networks"]
_SNN_RUN_KEYS = ("chip", "tiles", "stalled")

for _chip in [SNN["synthesise"] or "main", *(network["chip"] for network in SNN_NETWORKS.values())]:
    if _chip not in SNN_CHIPS:
        raise GatewrightError(configuration.unknown_name("chip", _chip, SNN_CHIPS))


def _snn_chip(network):
    return SNN_NETWORKS[network]["chip"]


rule snn_train:
    """Train with quantised weights, and export to ONNX both ways."""
    input:
        lambda wildcards: ["data/nmnist"]
        * (SNN["recordings"] and SNN_NETWORKS[wildcards.network]["data"] == "nmnist"),
    output:
        directory(f"{SNN_DIR}/trained/{{network}}"),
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
        settings=lambda wildcards: {
            key: value for key, value in SNN_NETWORKS[wildcards.network].items() if key not in _SNN_RUN_KEYS
        },
        seed=SNN["seed"],
    script:
        "../../scripts/snn_train.py"


rule snn_design:
    """A chip's RTL in a folder of its own, and its simulator, which serves every network."""
    input:
        [path for path in rtl_files("snn", "noc", "riscv", "common") if path.endswith(".sv")],
    output:
        rtl=directory(f"{SNN_DIR}/chips/{{chip}}/rtl"),
        simulator=directory(f"{SNN_DIR}/chips/{{chip}}/simulator"),
    log:
        f"{SNN_DIR}/logs/design_{{chip}}.log",
    benchmark:
        f"{SNN_DIR}/benchmarks/design_{{chip}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        chip=lambda wildcards: SNN_CHIPS[wildcards.chip],
    script:
        "../../scripts/snn_design.py"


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
        chip=SNN_CHIPS[_snn_chip("nmnist")],
        tiles=SNN_NETWORKS["nmnist"]["tiles"],
    script:
        "../../scripts/snn_traffic.py"


rule snn_run:
    """Compile a network and classify its test samples on the RTL, spike for spike as in SpikingJelly."""
    input:
        trained=f"{SNN_DIR}/trained/{{network}}",
        rtl=lambda wildcards: f"{SNN_DIR}/chips/{_snn_chip(wildcards.network)}/rtl",
        simulator=lambda wildcards: f"{SNN_DIR}/chips/{_snn_chip(wildcards.network)}/simulator",
    output:
        multiext(f"{SNN_DIR}/runs/{{network}}/", "measured.json", "first_sample.npz", "program.txt"),
    log:
        f"{SNN_DIR}/logs/run_{{network}}.log",
    benchmark:
        f"{SNN_DIR}/benchmarks/run_{{network}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        chip=lambda wildcards: SNN_CHIPS[_snn_chip(wildcards.network)],
        settings=lambda wildcards: {key: SNN_NETWORKS[wildcards.network][key] for key in _SNN_RUN_KEYS},
        mapper=SNN["mapper"],
    script:
        "../../scripts/snn_run.py"


rule snn_showcase:
    """Izhikevich neurons, STDP, and Hodgkin-Huxley neurons on the RISC-V units, all through packets."""
    input:
        rtl=f"{SNN_DIR}/chips/showcase/rtl",
        simulator=f"{SNN_DIR}/chips/showcase/simulator",
        firmware=rtl_files("riscv/firmware"),
    output:
        f"{SNN_DIR}/runs/showcase.json",
    log:
        f"{SNN_DIR}/logs/showcase.log",
    benchmark:
        f"{SNN_DIR}/benchmarks/showcase.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        chip=SNN_CHIPS["showcase"],
        steps=SNN["showcase_steps"],
    script:
        "../../scripts/snn_showcase.py"


rule snn_synthesise:
    input:
        rtl=f"{SNN_DIR}/chips/{{chip}}/rtl",
    output:
        f"{SNN_DIR}/chips/{{chip}}/synthesis/synthesis.json",
    log:
        f"{SNN_DIR}/logs/synthesise_{{chip}}.log",
    benchmark:
        f"{SNN_DIR}/benchmarks/synthesise_{{chip}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        device=SNN["device"],
    script:
        "../../scripts/design_synthesise.py"


add_tables(
    "snn",
    "gatewright.blocks.snn.tables:write_tables",
    inputs={
        "runs": expand(rules.snn_run.output[0], network=SNN_NETWORKS),
        "raster": f"{SNN_DIR}/runs/nmnist/first_sample.npz",
        "showcase": str(rules.snn_showcase.output),
        "synthesis": expand(rules.snn_synthesise.output, chip=SNN["synthesise"] or []),
        **RISCV_INPUTS,
        **NOC_INPUTS,
    },
    tables=["accuracy", "layers", "neurons", *["chip_resources"] * bool(SNN["synthesise"]), *RISCV_TABLES]
    + NOC_TABLES,
    figures=["raster.png", *RISCV_FIGURES, *NOC_FIGURES],
    params={"clock_mhz": SNN["clock_mhz"], "device": SNN["device"]},
    parts=["noc", "riscv"],
)
