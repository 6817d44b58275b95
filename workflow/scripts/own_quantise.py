import sys
from pathlib import Path

from gatewright.data.samples import Samples
from gatewright.flow.job import job
from gatewright.flow.own.pretrained import quantise_and_score

with job(snakemake):
    sys.path += [str(Path(file).parent) for file in snakemake.input.code]
    bits = [int(snakemake.wildcards.weight_bits), int(snakemake.wildcards.activation_bits)]
    samples = Samples.load(Path(snakemake.input.samples))
    quantise_and_score(samples, snakemake.params.pretrained, bits, Path(snakemake.output[0]).parent)
