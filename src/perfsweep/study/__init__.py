"""Ties the stages together for Snakemake and the command line."""
