# The spiking chip's network on chip and its mappers. snn.smk records the spike traces, and adds
# NOC_INPUTS, NOC_TABLES and NOC_FIGURES to its own tables.

NOC, _ = experiment("noc")
NOC_DIR = f"{RESULTS}/snn/noc"
NOC_TRACES = {name: f"{RESULTS}/snn/traffic/{name}.npz" for name in ("profile", "test")}
NOC_BENCH = f"{NOC_DIR}/benches/{{variant}}_{{cores}}"
NOC_CURVES = f"{NOC_DIR}/curves/{{variant}}_{{cores}}.json"


def noc_baseline(wildcards):
    """The private channels' saturation sets the loads of every other curve."""
    return (
        NOC_CURVES.format(variant="private", cores=wildcards.cores) if wildcards.variant != "private" else []
    )


def noc_soaked_bench(wildcards):
    soak = NOC["soaks"][int(wildcards.index)]
    return NOC_BENCH.format(variant="crossing" if soak["crossing"] else "shared", cores=soak["cores"])


rule noc_bench:
    """The network alone, with its simulator, which serves every traffic and load."""
    input:
        rtl_files("noc", "common"),
    output:
        directory(NOC_BENCH),
    log:
        f"{NOC_DIR}/logs/bench_{{variant}}_{{cores}}.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/bench_{{variant}}_{{cores}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        pool=NOC["pool"],
    script:
        "../../scripts/noc_bench.py"


rule noc_curves:
    input:
        **NOC_TRACES,
        bench=NOC_BENCH,
        baseline=noc_baseline,
    output:
        NOC_CURVES,
    log:
        f"{NOC_DIR}/logs/curves_{{variant}}_{{cores}}.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/curves_{{variant}}_{{cores}}.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        pool=NOC["pool"],
        packets_a_core=NOC["packets_a_core"],
        seed=NOC["seed"],
    script:
        "../../scripts/noc_curves.py"


rule noc_mappers:
    input:
        **NOC_TRACES,
        bench=NOC_BENCH.format(variant="shared", cores=max(NOC["cores"])),
        baseline=NOC_CURVES.format(variant="private", cores=max(NOC["cores"])),
    output:
        f"{NOC_DIR}/mappers.json",
    log:
        f"{NOC_DIR}/logs/mappers.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/mappers.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        pool=NOC["pool"],
        time_limit=NOC["time_limit"],
        moves=NOC["moves"],
    script:
        "../../scripts/noc_mappers.py"


rule noc_soak:
    input:
        noc_soaked_bench,
    output:
        f"{NOC_DIR}/soaks/{{index}}.json",
    log:
        f"{NOC_DIR}/logs/soak_{{index}}.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/soak_{{index}}.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        pool=NOC["pool"],
        soak=lambda wildcards: NOC["soaks"][int(wildcards.index)],
        seed=NOC["seed"],
    script:
        "../../scripts/noc_soak.py"


rule noc_prove:
    input:
        rtl_files("noc"),
    output:
        f"{NOC_DIR}/proofs/{{ports}}.json",
    log:
        f"{NOC_DIR}/logs/prove_{{ports}}.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/prove_{{ports}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        pool=NOC["pool"],
    script:
        "../../scripts/noc_prove.py"


rule noc_synthesise:
    input:
        rtl_files("noc", "common"),
    output:
        f"{NOC_DIR}/synthesis/{{variant}}_{{cores}}/resources.json",
    log:
        f"{NOC_DIR}/logs/synthesise_{{variant}}_{{cores}}.log",
    benchmark:
        f"{NOC_DIR}/benchmarks/synthesise_{{variant}}_{{cores}}.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        pool=NOC["pool"],
        device=NOC["device"],
    script:
        "../../scripts/noc_synthesise.py"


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
