# The Snakefile of `gatewright build`: the same rules, for one model of the user's.


BUILD = config.pop("build")


include: "rules/common.smk"
include: "rules/dataflow.smk"


add_build("build", **BUILD)


rule all:
    default_target: True
    input:
        "build/metrics.json",


track_sources()
