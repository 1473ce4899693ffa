"""Runs a study from start to end. The only package that knows Snakemake."""
