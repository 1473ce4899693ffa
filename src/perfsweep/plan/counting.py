"""The build and the run that count a program's loops, for a forecast."""

import dataclasses
import re
from collections.abc import Iterable

from msgspec.structs import replace

from perfsweep.config.variant import Mix, Variant
from perfsweep.plan.baselines import BASELINE_SETUP

COUNTING_FLAGS = [
    "--coverage",
    # A makefile may compile a file again after linking it, and the seed keeps its notes valid.
    "-frandom-seed=0",
    # These passes would come before the counters and blur them.
    *("-fno-early-inlining", "-fno-thread-jumps", "-fno-lto"),
    # Directives would move the loops.
    *("-fno-openmp", "-fno-openacc", "-lgomp"),
]
_PORTABLE = re.compile(r"(?<!\S)-[DUI]\s*\S+")
_DOUBLE = re.compile(r"(?<!\S)(-r8|-Mr8|-s ?real64|-real-size 64|-fdefault-real-8)(?!\S)")


def counted_ids(variants: Iterable[Variant]) -> set[str]:
    """One CPU variant of each case that wants a forecast: the one with fewest workers."""
    wanting = [each for each in variants if each.forecast and not (each.gpu or each.skipped or each.origin)]
    wanting.sort(key=lambda each: (each.threads * each.ranks, each.setup != BASELINE_SETUP))
    return {*{each.case: each.id for each in reversed(wanting)}.values()}


def counting_variant(variant: Variant) -> Variant:
    """Built by gfortran, which takes only the macros and the size of reals from another compiler's flags."""
    recipe = dataclasses.replace(variant.recipe, mix=Mix([], [], COUNTING_FLAGS))
    if variant.compiler != "gfortran":
        doubles = ["-fdefault-real-8 -fdefault-double-8"] * bool(_DOUBLE.search(recipe.flags))
        recipe.flags, recipe.preset = (
            " ".join([*_PORTABLE.findall(recipe.flags), *doubles, "-ffree-line-length-none"]),
            "",
        )
    return replace(variant, recipe=recipe, compiler="gfortran")
