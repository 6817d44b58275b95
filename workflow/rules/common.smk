# What every rule file may use. docs/internals/adding-a-paper.md has the steps; an experiment's rule file looks like this:
#
#     DEMO, DEMO_DIR = experiment("demo", DemoSettings)
#
#     rule demo_measure:
#         input:
#             rtl_files("demo"),  # unnamed: tracked, but not passed on
#         output:
#             record=f"{DEMO_DIR}/measured.json",
#         log:
#             f"{DEMO_DIR}/logs/measure.log",
#         benchmark:
#             f"{DEMO_DIR}/benchmarks/measure.tsv"
#         threads: 1
#         resources:
#             mem_mb=500,
#         params:
#             "gatewright.papers.demo.studies:measure",  # called as measure(record=Path(...), frames=...)
#             frames=DEMO["frames"],  # only the settings that this rule uses
#         script:
#             JOB
#
#     add_tables(
#         "demo",
#         "gatewright.papers.demo.tables:write_tables",
#         inputs={"measured": f"{DEMO_DIR}/measured.json"},
#         tables=["speed"],
#         figures=["speed.png"],
#     )
#
# A Snakefile that includes this file ends in track_sources(). A job then reruns when the content of an input
# or of its code changes, whatever the dates. A GatewrightError raised while rule files load is shown as its
# message alone.

import os
import sys
from pathlib import Path

from gatewright import config as configuration
from gatewright.errors import GatewrightError
from gatewright.flow import amendments
from gatewright.flow.failures import PlainFailures
from gatewright.flow.settings import WorkflowSettings
from gatewright.flow.tracking import Tracker
from gatewright.paths import ROOT, RTL
from gatewright.settings import Settings

FAILURES = PlainFailures(targets=lambda: ["all", "tables", "downloads", "neuromorphic", *TABLES])
logger.addFilter(FAILURES)


onerror:
    print(FAILURES.summary(Path(workflow.overwrite_workdir or "")), file=sys.stderr)


amendments.amend_every_process()
if workflow.is_main_process:
    amendments.keep_to_own_locks()
    amendments.cancel_jobs_on_signals(logger)

_defaults = configuration.read_yaml(ROOT / "config" / "config.yaml")
_given = {key: config[key] for key in _defaults if key in config}
_settings = WorkflowSettings.checked(configuration.merge(_defaults, _given))
config.update(_settings.model_dump())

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
# Rule to a function that lists, from its wildcards, what it replaces besides its outputs.
REWRITES = {}
CONFIG_KEYS = set(_defaults)


def experiment(name, model=None):
    """An experiment's checked settings at the chosen scale, and the folder of its results.

    `model` is the Section that states them. They come as plain data, which is what rules' `params` take.
    """
    CONFIG_KEYS.add(name)
    SETTINGS[name] = configuration.experiment_settings(name, SCALE, config.get(name, {}), model, Settings)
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
            list(flatten(inputs.values())),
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
            "gatewright.report.rebuild:write_results",
            experiment=TABLES[name],
            settings=settings,
            overridden=any(config.get(key) for key in settings),
        script:
            JOB

    rule:
        name:
            name
        input:
            list(map(str, outputs)),
        localrule: True
        message:
            f"The results are in {folder}/"


def track_sources():
    """Call after the last rule: ties each job to the content of its inputs and its code."""
    if workflow.is_main_process:
        amendments.track_by_content(Tracker(_settings.tools.programs(), REWRITES))


def refuse_unknown_settings():
    """Call after the last experiment: any other key of the config is a mistake."""
    if unknown := config.keys() - CONFIG_KEYS:
        raise GatewrightError(configuration.unknown_name("setting", str(unknown.pop()), CONFIG_KEYS))
