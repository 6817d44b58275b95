# What every rule file may use.
#
# An experiment is config/experiments/NAME.yaml, workflow/rules/NAME.smk and an include line in the
# Snakefile; docs/adding-a-paper.md has the steps. The rule file looks like this:
#
#     DEMO, DEMO_DIR = experiment("demo")
#
#     rule demo_measure:
#         input:
#             rtl=rtl_files("demo"),
#         output:
#             f"{DEMO_DIR}/measured.json",
#         log:
#             f"{DEMO_DIR}/logs/measure.log",
#         benchmark:
#             f"{DEMO_DIR}/benchmarks/measure.tsv"
#         threads: 1
#         resources:
#             mem_mb=500,
#         params:
#             frames=DEMO["frames"],  # only the settings that this rule uses
#         script:
#             "../scripts/demo_measure.py"  # its body is `with gatewright.flow.job.job(snakemake): ...`
#
#     add_tables(
#         "demo",
#         "gatewright.demo.tables:write_tables",
#         inputs={"measured": f"{DEMO_DIR}/measured.json"},
#         tables=["speed"],
#         figures=["speed.png"],
#     )
#
# A rule also reruns when a module of the package that its script imports, directly or not, changes:
# a Snakefile that includes this file ends in track_sources(). A GatewrightError raised while rule
# files load, as by configuration.check(settings, "hardware", where), is shown as its message alone.

import os
import sys
from pathlib import Path

from snakemake_interface_executor_plugins.settings import ExecMode

from gatewright import config as configuration
from gatewright.flow.amendments import amend_snakemake
from gatewright.errors import GatewrightError
from gatewright.flow.failures import PlainFailures
from gatewright.paths import ROOT, RTL
from gatewright.flow.recovery import clear_dead_locks
from gatewright.flow.sources import fingerprint

FAILURES = PlainFailures(targets=lambda: ["all", "tables", "neuromorphic", *TABLES])
logger.addFilter(FAILURES)


onerror:
    print(FAILURES.summary(Path(workflow.overwrite_workdir or "")), file=sys.stderr)


amend_snakemake()
if workflow.exec_mode == ExecMode.DEFAULT:
    _RUNNING = clear_dead_locks(Path(".snakemake"))

_defaults = configuration.read_yaml(ROOT / "config" / "config.yaml")
config.update(configuration.check(configuration.merge(_defaults, config), "config"))

SCALE = config["scale"]
RESULTS = f"results/{SCALE}"
# The script of most rules: it calls the function that the rule's first parameter names.
JOB = str(ROOT / "workflow" / "scripts" / "job.py")
# The most threads that are of use to one job on this machine.
CORES = len(os.sched_getaffinity(0))
if (workflow.resource_settings.cores or 0) > CORES:
    # OpenMP's threads spin while they wait, which starves the other jobs that share their cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# Experiment to the arguments of its tables' rule.
TABLES = {}
# Experiment to its settings, for the report.
SETTINGS = {}
CONFIG_KEYS = set(_defaults)


def experiment(name, model=None):
    """An experiment's checked settings at the chosen scale, and the folder of its results.

    `model` is the Section that states them. They come as plain data, which is what rules' `params` take.
    """
    CONFIG_KEYS.add(name)
    SETTINGS[name] = configuration.experiment_settings(name, SCALE, config.get(name, {}), model)
    return SETTINGS[name], f"{RESULTS}/{name}"


def rtl_files(*folders):
    """The files in these folders of rtl/, as inputs of a rule that builds from them."""
    paths = (path for folder in folders for path in (RTL / folder).rglob("*"))
    return sorted(str(path) for path in paths if path.is_file())


def add_tables(name, function, inputs, tables=(), figures=(), params=None, parts=()):
    """Add the target `name`, and the rule that makes its metrics.csv, tables and figures.

    `function` ("module:function") is called as function(folder, **inputs, **params), with each input
    as a Path or a list of Paths. It only reads measurements, so the target `tables` can call it too.
    `tables` are stems for write_table and `figures` are file names, both within the folder. `parts` names
    further files of config/experiments/ whose settings are behind these results.
    """
    folder = f"{RESULTS}/{name}"
    shown = ["metrics.csv", *figures, *(f"{stem}.csv" for stem in tables)]
    caption = str(ROOT / "workflow" / "report" / "result.rst")
    outputs = [report(f"{folder}/{file}", caption, category=name, labels={"file": file}) for file in shown]
    outputs += expand(f"{folder}/{{stem}}.{{kind}}", stem=tables, kind=["md", "tex"])
    inputs = {
        key: str(path) if isinstance(path, (str, Path)) else list(map(str, path))
        for key, path in inputs.items()
    }
    TABLES[name] = dict(function=function, folder=folder, inputs=inputs, params=params or {})
    TABLES[name] |= dict(tables=list(tables), figures=list(figures))
    settings = {key: SETTINGS[key] for key in (name, *parts)}

    rule:
        name:
            f"{name}_tables"
        input:
            [str(path) for path in (ROOT / "config" / "claims").glob(f"{name}.yaml")],
            **inputs,
        output:
            outputs,
        log:
            f"{folder}/logs/tables.log",
        benchmark:
            f"{folder}/benchmarks/tables.tsv"
        threads: 1
        resources:
            mem_mb=1000,
        params:
            experiment=TABLES[name],
            settings=settings,
            overridden=any(config.get(key) for key in settings),
        script:
            str(ROOT / "workflow" / "scripts" / "experiment_tables.py")

    rule:
        name:
            name
        input:
            list(map(str, outputs)),
        localrule: True
        message:
            f"The results are in {folder}/"


def track_sources():
    """Call after the last rule: ties each script's rule to the modules that it runs."""
    for defined in workflow.rules:
        if defined.is_script:
            script = Path(str(defined.basedir), str(defined.script)).read_text(encoding="utf-8")
            # Snakemake reruns a rule when this text changes, and records the reason as changed code.
            defined.run_func_src = fingerprint(script + repr(list(defined.params)))


def refuse_unknown_settings():
    """Call after the last experiment: any other key of the config is a mistake."""
    for key in config.keys() - CONFIG_KEYS:
        raise GatewrightError(configuration.unknown_name("setting", str(key), CONFIG_KEYS))
