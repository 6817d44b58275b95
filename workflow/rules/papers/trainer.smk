# The on-chip trainer: each setting of its RTL learns each problem, beside software.

from gatewright.files import content_digest
from gatewright.papers.trainer.settings import TrainerSettings

TRAINER, TRAINER_DIR = experiment("trainer", TrainerSettings)
TRAINER_PROBLEMS = ["own"] if TRAINER["data"] else TRAINER["problems"]
TRAINER_SETTINGS = ["fast", *TRAINER["compare"]]
TRAINER_CRITERIA = {name: limit for name, limit in TRAINER["criteria"].items() if limit}
TRAINER_PROBLEM = f"{TRAINER_DIR}/{{problem}}/problem.json"
TRAINER_BUILD = f"{TRAINER_DIR}/{{problem}}/{{setting}}"


def trainer_stamp(wildcards):
    """It ties the problem to the content of the user's file."""
    if wildcards.problem != "own":
        return ""
    if not (path := Path(TRAINER["data"]["file"]).expanduser()).is_file():
        raise GatewrightError(f"trainer.data.file names {path}, which does not exist.")
    return content_digest(path)


def trainer_setting(wildcards):
    return TRAINER["settings"][wildcards.setting]


def trainer_criteria(wildcards):
    """`fast` runs to every criterion, and the others to the first."""
    return TRAINER_CRITERIA if wildcards.setting == "fast" else dict(list(TRAINER_CRITERIA.items())[:1])


def trainer_rtl_seeds(wildcards):
    return TRAINER["external_rtl_seeds" if trainer_setting(wildcards)["external_weights"] else "seeds"]


rule trainer_problem:
    """The samples of a function, or of a CSV file."""
    output:
        record=TRAINER_PROBLEM,
    log:
        f"{TRAINER_DIR}/logs/problem_{{problem}}.log",
    benchmark:
        f"{TRAINER_DIR}/benchmarks/problem_{{problem}}.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        "gatewright.papers.trainer.problems:write_problem",
        trainer_stamp,
        data=lambda wildcards: TRAINER["data"] if wildcards.problem == "own" else None,
    script:
        JOB


add_design(
    "trainer",
    TRAINER_BUILD,
    "gatewright.papers.trainer.studies:write_rtl",
    ["trainer"],
    lambda wildcards: wildcards.device,
    params={"build": trainer_setting},
    inputs={"problem": TRAINER_PROBLEM},
    synthesis=f"{TRAINER_BUILD}/{{device}}/synthesis.json",
)


rule trainer_train:
    """Every seed trains in RTL, and must end with the weights of the bit-exact model."""
    input:
        problem=TRAINER_PROBLEM,
        rtl=f"{TRAINER_BUILD}/rtl",
        simulator=f"{TRAINER_BUILD}/simulator",
    output:
        record=f"{TRAINER_BUILD}/runs.json",
    log:
        f"{TRAINER_DIR}/logs/train_{{problem}}_{{setting}}.log",
    benchmark:
        f"{TRAINER_DIR}/benchmarks/train_{{problem}}_{{setting}}.tsv"
    threads: min(CORES, 8)
    resources:
        mem_mb=800,
    params:
        "gatewright.papers.trainer.studies:write_runs",
        build=trainer_setting,
        criteria=trainer_criteria,
        seeds=TRAINER["seeds"],
        epoch_limit=TRAINER["epoch_limit"],
        rtl_seeds=trainer_rtl_seeds,
    script:
        JOB


rule trainer_software:
    """The same seeds and learning rule on this CPU."""
    input:
        problem=TRAINER_PROBLEM,
    output:
        record=f"{TRAINER_BUILD}/software.json",
    log:
        f"{TRAINER_DIR}/logs/software_{{problem}}_{{setting}}.log",
    benchmark:
        f"{TRAINER_DIR}/benchmarks/software_{{problem}}_{{setting}}.tsv"
    threads: 1
    resources:
        mem_mb=400,
    params:
        "gatewright.papers.trainer.studies:write_software_runs",
        build=trainer_setting,
        criteria=trainer_criteria,
        seeds=TRAINER["seeds"],
        epoch_limit=TRAINER["epoch_limit"],
    script:
        JOB


rule trainer_tanh:
    """A setting's activation unit on every input code, and its size on Cyclone V."""
    input:
        rtl_files("trainer", "common"),
    output:
        record=f"{TRAINER_DIR}/tanh/{{setting}}.json",
    log:
        f"{TRAINER_DIR}/logs/tanh_{{setting}}.log",
    benchmark:
        f"{TRAINER_DIR}/benchmarks/tanh_{{setting}}.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        "gatewright.papers.trainer.tanh_study:write_tanh",
        build=trainer_setting,
    script:
        JOB


rule trainer_route:
    """A real clock figure, on ecp5-85f."""
    input:
        rtl=f"{TRAINER_BUILD}/rtl",
    output:
        record=f"{TRAINER_BUILD}/routed/routing.json",
    log:
        f"{TRAINER_DIR}/logs/route_{{problem}}_{{setting}}.log",
    benchmark:
        f"{TRAINER_DIR}/benchmarks/route_{{problem}}_{{setting}}.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        "gatewright.papers.trainer.studies:write_routing",
        clock_mhz=TRAINER["clock_mhz"],
    script:
        JOB


def trainer_files(name, settings, problems=TRAINER_PROBLEMS[-1:]):
    chosen = [setting for setting in settings if setting in TRAINER_SETTINGS]
    return expand(f"{TRAINER_BUILD}/{name}", problem=problems, setting=chosen)


add_tables(
    "trainer",
    "gatewright.papers.trainer.tables:write_tables",
    inputs={
        "problems": expand(TRAINER_PROBLEM, problem=TRAINER_PROBLEMS),
        "runs": trainer_files("runs.json", TRAINER_SETTINGS, TRAINER_PROBLEMS),
        "software": trainer_files("software.json", ["fast", "paper"], TRAINER_PROBLEMS),
        "tanh": expand(rules.trainer_tanh.output, setting=TRAINER_SETTINGS),
        "syntheses": [
            path
            for device, settings in TRAINER["synthesise"].items()
            for path in trainer_files(f"{device.lower()}/synthesis.json", settings)
        ],
        "routes": trainer_files("routed/routing.json", TRAINER["route"]),
    },
    tables=["tanh", "tanh_pieces", "training", "seeds", "comparison", "resources", "weights"],
    figures=["tanh.png", "learning.png", "fitted.png"],
    params={"clock_mhz": TRAINER["clock_mhz"], "criteria": TRAINER_CRITERIA},
)
