# The report on all experiments, and the target `tables`.

from gatewright.flow.closing import ClosingWords

REPORT = f"{RESULTS}/report.html"
_closing = ClosingWords(Path(RESULTS), TABLES, targets=lambda: workflow.dag_settings.targets)
logger.addFilter(_closing)


report: "../../report/workflow.rst"


onsuccess:
    print(_closing.text(), end="", file=sys.stderr)


def _measured():
    return [each for each in TABLES.values() if all(map(os.path.exists, flatten(each["inputs"].values())))]


def _rewritten_by_tables(wildcards):
    names = [f"{Path(each['folder']).name}_tables" for each in _measured()]
    return [str(file) for name in [*names, "write_report"] for file in workflow.get_rule(name).output]


REWRITES["tables"] = _rewritten_by_tables


rule write_report:
    """One page with every claim of every paper beside our figure, and the same as Markdown."""
    input:
        [f"{RESULTS}/{name}/metrics.csv" for name in TABLES],
        [str(path) for folder in ("config/claims", "workflow/report") for path in (ROOT / folder).iterdir()],
    output:
        report(REPORT, "../../report/page.rst", category="summary"),
        f"{RESULTS}/report.md",
    log:
        f"{RESULTS}/logs/report.log",
    benchmark:
        f"{RESULTS}/benchmarks/report.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.report.page:write_report",
        experiments=list(TABLES.values()),
    script:
        JOB


rule tables:
    """Tables, figures and report from the measurements that exist. It has no inputs, so measures nothing."""
    log:
        f"{RESULTS}/logs/tables.log",
    localrule: True
    threads: CORES
    resources:
        mem_mb=2000,
    params:
        "gatewright.report.rebuild:write_all",
        experiments=lambda wildcards: _measured(),
    script:
        JOB
