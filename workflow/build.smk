# The Snakefile of `gatewright build`: the same rules, for one model of the user's.


BUILD = config.pop("build")


include: "rules/common.smk"
include: "rules/stages/dataflow.smk"
include: "rules/stages/board.smk"
include: "rules/stages/stock.smk"


(add_stock_build if BUILD["folder"] == "stock" else add_build)(**BUILD)


rule all:
    default_target: True
    input:
        f"{BUILD['folder']}/metrics.json",


track_sources()
