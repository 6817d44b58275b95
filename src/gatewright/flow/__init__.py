"""All that knows Snakemake, and users' experiment files."""
