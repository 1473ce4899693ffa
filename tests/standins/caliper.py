#!/usr/bin/env python3
"""Runs a program as if it were linked with a Caliper that has no OMPT and no GPU services."""

import os
import re
import shutil
import subprocess
import sys

from device import SAMPLES

COMMON = {"output", "region.count", "include_regions", "main_thread_only"}
RECIPES = {
    "hatchet-region-profile": ("profile.cali", {*COMMON, "output.format", "use.mpi"}),
    "runtime-report": ("runtime_report.txt", {*COMMON, "aggregate_across_ranks"}),
}


def record(config):
    """Returns what is wrong with the recipe, if anything."""
    recipe, words = re.fullmatch(r"([\w-]+)\((.*)\)", config).groups()
    options = dict(word.partition("=")[::2] for word in words.split(","))
    if recipe not in RECIPES:
        return f"Unknown config or parameter: {recipe}"
    sample, known = RECIPES[recipe]
    if unknown := options.keys() - known:
        return f"Unknown option: {min(unknown)}"
    shutil.copy(SAMPLES / "caliper" / sample, options["output"])
    return ""


# As with the real library, a bad recipe does not stop the program.
if "CALI_CONFIG" in os.environ and (error := record(os.environ["CALI_CONFIG"])):
    print(f"== CALIPER: CALI_CONFIG: error: {error}", file=sys.stderr)
sys.exit(subprocess.run(sys.argv[1:], check=False).returncode)
