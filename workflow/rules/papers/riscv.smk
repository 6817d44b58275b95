# The spiking chip's RISC-V neuron unit: neurons in C, compiled and run on its RTL.
# Its tables belong to the experiment `snn`; the target `riscv` makes them alone.

from gatewright.blocks.riscv.firmware import included_files
from gatewright.papers.riscv.settings import RiscvSettings

RISCV, _ = experiment("riscv", RiscvSettings)
RISCV_DIR = f"{RESULTS}/snn/riscv"
_riscv_sizes = {key: RISCV[key] for key in ("code_words", "data_words")}
_riscv_neurons = {
    "hodgkin_huxley": {"source": "hodgkin_huxley", "inputs": f"{RISCV_DIR}/currents.npy"},
    **RISCV["neurons"],
}


def _riscv_files(wildcards):
    neuron = _riscv_neurons[wildcards.neuron]
    files = included_files(neuron["source"])
    return [*files, neuron["inputs"]] if neuron.get("inputs") else files


add_design(
    "riscv",
    RISCV_DIR,
    "gatewright.blocks.riscv.hardware:write_design",
    rtl=["riscv"],
    device=RISCV["device"],
    params=_riscv_sizes,
)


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
        "gatewright.papers.riscv.studies:write_float_solution",
        milliseconds=RISCV["milliseconds"],
    script:
        JOB


rule riscv_neuron:
    """Compile one neuron, and run it on the RTL against the same C on the workstation."""
    input:
        rtl_files("riscv/firmware"),
        _riscv_files,
        rtl=f"{RISCV_DIR}/rtl",
        simulator=f"{RISCV_DIR}/simulator",
    output:
        folder=directory(f"{RISCV_DIR}/neurons/{{neuron}}"),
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
        "gatewright.papers.riscv.studies:measure_neuron",
        settings=lambda wildcards: _riscv_neurons[wildcards.neuron] | _riscv_sizes,
    script:
        JOB


RISCV_INPUTS = {
    "riscv_solution": rules.riscv_float.output.solution,
    "riscv_neurons": expand(rules.riscv_neuron.output, neuron=_riscv_neurons),
    "riscv_synthesis": list(rules.riscv_synthesise.output) if RISCV["synthesise"] else [],
}
RISCV_TABLES = ["riscv_neurons", "hodgkin_huxley"]
RISCV_FIGURES = ["hodgkin_huxley.png"]


rule riscv:
    """The unit's tables, without the rest of the chip."""
    input:
        **RISCV_INPUTS,
    output:
        record=f"{RISCV_DIR}/metrics.csv",
    log:
        f"{RISCV_DIR}/logs/tables.log",
    benchmark:
        f"{RISCV_DIR}/benchmarks/tables.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.papers.riscv.tables:write_metrics_alone",
    message:
        f"The results go into {RISCV_DIR}/"
    script:
        JOB
