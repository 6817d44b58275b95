import sys
from pathlib import Path

from gatewright.data.samples import Samples
from gatewright.flow.job import job

with job(snakemake):
    # Imported here, so that what Brevitas prints as it loads goes to the log.
    from gatewright.training.fine_tune import fine_tune

    sys.path += [str(Path(file).parent) for file in snakemake.input.code]
    fine_tune(
        Samples.load(Path(snakemake.input.samples)),
        snakemake.params.settings | {"threads": snakemake.threads},
        int(snakemake.wildcards.seed),
        Path(snakemake.input.weights),
        [int(snakemake.wildcards.weight_bits), int(snakemake.wildcards.activation_bits)],
        Path(snakemake.output.record).parent,
    )
