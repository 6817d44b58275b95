# The spiking chip's network on chip and its mappers. snn.smk records the spike traces, and adds
# NOC_INPUTS, NOC_TABLES and NOC_FIGURES to its own tables.

from gatewright.papers.noc.settings import NocSettings

NOC, _ = experiment("noc", NocSettings)
NOC_DIR = f"{RESULTS}/snn/noc"
NOC_TRACES = {name: f"{RESULTS}/snn/traffic/{name}.npz" for name in ("profile", "test")}
NOC_BENCH = f"{NOC_DIR}/benches/{{variant}}_{{cores}}"
NOC_SIMULATOR = f"{NOC_BENCH}/simulator"
NOC_UNTIMED = f"{NOC_DIR}/synthesis/{{variant}}_{{cores}}"
NOC_CURVES = f"{NOC_DIR}/curves/{{variant}}_{{cores}}.json"


def noc_baseline(wildcards):
    """The private channels' saturation sets the loads of every other curve."""
    if wildcards.variant == "private":
        return []
    return [NOC_CURVES.format(variant="private", cores=wildcards.cores)]


def noc_soaked_bench(wildcards):
    soak = NOC["soaks"][int(wildcards.index)]
    return NOC_SIMULATOR.format(variant="crossing" if soak["crossing"] else "shared", cores=soak["cores"])


# A bench holds each packet back until it is due, so one simulator serves every traffic and load.
add_design(
    "noc_bench",
    NOC_BENCH,
    "gatewright.papers.noc.studies:write_network",
    rtl=["noc"],
    device=NOC["device"],
    params={"pool": NOC["pool"], "timed": True},
)
add_design(
    "noc",
    NOC_UNTIMED,
    "gatewright.papers.noc.studies:write_network",
    rtl=["noc"],
    device=NOC["device"],
    params={"pool": NOC["pool"], "timed": False},
    synthesis=f"{NOC_UNTIMED}/resources.json",
)


rule noc_curves:
    input:
        **NOC_TRACES,
        simulator=NOC_SIMULATOR,
        baseline=noc_baseline,
    output:
        record=NOC_CURVES,
    log:
        f"{NOC_DIR}/logs/curves_{{variant}}_{{cores}}.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/curves_{{variant}}_{{cores}}.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.papers.noc.studies:measure_curves",
        pool=NOC["pool"],
        packets_a_core=NOC["packets_a_core"],
        seed=NOC["seed"],
    script:
        JOB


rule noc_mappers:
    input:
        **NOC_TRACES,
        simulator=NOC_SIMULATOR.format(variant="shared", cores=max(NOC["cores"])),
        baseline=NOC_CURVES.format(variant="private", cores=max(NOC["cores"])),
    output:
        record=f"{NOC_DIR}/mappers.json",
    log:
        f"{NOC_DIR}/logs/mappers.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/mappers.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.papers.noc.studies:measure_mappers",
        pool=NOC["pool"],
        time_limit=NOC["time_limit"],
        moves=NOC["moves"],
    script:
        JOB


rule noc_soak:
    input:
        simulator=noc_soaked_bench,
    output:
        record=f"{NOC_DIR}/soaks/{{index}}.json",
    log:
        f"{NOC_DIR}/logs/soak_{{index}}.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/soak_{{index}}.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.papers.noc.studies:write_soak",
        pool=NOC["pool"],
        settings=lambda wildcards: NOC["soaks"][int(wildcards.index)],
        seed=NOC["seed"],
    script:
        JOB


rule noc_prove:
    input:
        rtl=rtl_files("noc"),
    output:
        record=f"{NOC_DIR}/proofs/{{ports}}.json",
    log:
        f"{NOC_DIR}/logs/prove_{{ports}}.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/prove_{{ports}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        "gatewright.papers.noc.studies:write_proof",
        pool=NOC["pool"],
    script:
        JOB


NOC_INPUTS = {
    "noc_curves": expand(NOC_CURVES, variant=["shared", "private", *NOC["others"]], cores=NOC["cores"]),
    "noc_mappers": str(rules.noc_mappers.output),
    "noc_soaks": expand(rules.noc_soak.output, index=range(len(NOC["soaks"]))),
    "noc_proofs": expand(rules.noc_prove.output, ports=NOC["proved_ports"]),
    "noc_resources": expand(
        rules.noc_synthesise.output, variant=NOC["synthesise"]["variants"], cores=NOC["synthesise"]["cores"]
    ),
}
NOC_TABLES = ["noc_latency", "noc_curves", "noc_mappers", "noc_checks", "noc_resources"]
NOC_FIGURES = ["noc_latency.png", "noc_links.png"]
