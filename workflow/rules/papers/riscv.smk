# The spiking chip's RISC-V neuron unit: neurons in C, compiled and run on its RTL.
# Its tables belong to the experiment `snn`; the target `riscv` makes them alone.

RISCV, _ = experiment("riscv")
RISCV_DIR = f"{RESULTS}/snn/riscv"
_riscv_sizes = {key: RISCV[key] for key in ("code_words", "data_words")}
_riscv_neurons = {
    "hodgkin_huxley": {"source": "hodgkin_huxley", "inputs": f"{RISCV_DIR}/currents.npy"},
    **RISCV["neurons"],
}


def _riscv_own_files(wildcards):
    """A user's C file and the headers beside it. The built-in neurons are under rtl/."""
    name = _riscv_neurons[wildcards.neuron]["source"]
    source = Path(name).expanduser()
    return [source, *sorted(source.parent.glob("*.h"))] if source.suffix or source.is_file() else []


rule riscv_design:
    """Gather the unit's RTL and Ibex, and compile their simulator."""
    input:
        [path for path in rtl_files("riscv") if path.endswith(".sv")],
        RTL / "common" / "gw_axil_bus.sv",
    output:
        rtl=directory(f"{RISCV_DIR}/rtl"),
        simulator=directory(f"{RISCV_DIR}/simulator"),
    log:
        f"{RISCV_DIR}/logs/design.log",
    benchmark:
        f"{RISCV_DIR}/benchmarks/design.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        sizes=_riscv_sizes,
    script:
        "../../scripts/riscv_design.py"


rule riscv_float:
    """Choose the currents for Hodgkin and Huxley's neuron, and solve it in floating point."""
    output:
        inputs=f"{RISCV_DIR}/currents.npy",
        solution=f"{RISCV_DIR}/float.npz",
    log:
        f"{RISCV_DIR}/logs/float.log",
    benchmark:
        f"{RISCV_DIR}/benchmarks/float.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        milliseconds=RISCV["milliseconds"],
    script:
        "../../scripts/riscv_float.py"


rule riscv_neuron:
    """Compile one neuron, and run it on the RTL against the same C on the workstation."""
    input:
        rtl=rules.riscv_design.output.rtl,
        simulator=rules.riscv_design.output.simulator,
        firmware=rtl_files("riscv/firmware"),
        own=_riscv_own_files,
        inputs=lambda wildcards: _riscv_neurons[wildcards.neuron].get("inputs", []),
    output:
        directory(f"{RISCV_DIR}/neurons/{{neuron}}"),
    log:
        f"{RISCV_DIR}/logs/neuron_{{neuron}}.log",
    benchmark:
        f"{RISCV_DIR}/benchmarks/neuron_{{neuron}}.tsv"
    wildcard_constraints:
        neuron="|".join(_riscv_neurons),
    threads: 1
    resources:
        mem_mb=600,
    params:
        neuron=lambda wildcards: _riscv_neurons[wildcards.neuron],
        sizes=_riscv_sizes,
    script:
        "../../scripts/riscv_neuron.py"


rule riscv_synthesise:
    """Count the unit's resources, and find its longest logic path."""
    input:
        rtl=rules.riscv_design.output.rtl,
    output:
        f"{RISCV_DIR}/synthesis.json",
    log:
        f"{RISCV_DIR}/logs/synthesise.log",
    benchmark:
        f"{RISCV_DIR}/benchmarks/synthesise.tsv"
    threads: 1
    resources:
        mem_mb=800,
    params:
        device=RISCV["device"],
    script:
        "../../scripts/riscv_synthesise.py"


RISCV_INPUTS = {
    "riscv": [
        rules.riscv_float.output.solution,
        *(f"{RISCV_DIR}/neurons/{name}" for name in _riscv_neurons),
        *(rules.riscv_synthesise.output if RISCV["synthesise"] else []),
    ]
}
RISCV_TABLES = ["riscv_neurons", "hodgkin_huxley"]
RISCV_FIGURES = ["hodgkin_huxley.png"]


rule riscv:
    """The unit's tables, without the rest of the chip."""
    input:
        **RISCV_INPUTS,
    output:
        f"{RISCV_DIR}/metrics.csv",
    log:
        f"{RISCV_DIR}/logs/tables.log",
    benchmark:
        f"{RISCV_DIR}/benchmarks/tables.tsv"
    threads: 1
    resources:
        mem_mb=500,
    message:
        f"The results go into {RISCV_DIR}/"
    script:
        "../../scripts/riscv_tables.py"
