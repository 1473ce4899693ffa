"""What all searches share.

A search is a generator. It yields the variants that it wants measured, and is sent their judged runs. It
decides from those alone, so starting it again on the same store takes it to where it was, at no cost.
"""

from collections.abc import Generator, Iterable
from dataclasses import replace
from typing import TypeVar

from perfsweep.collect.run import Run
from perfsweep.config.roles import Role
from perfsweep.config.variant import Variant

T = TypeVar("T")
#: By id. It also has the study's own variants that those asked for are held to.
Runs = dict[str, Run]
Search = Generator[list[Variant], Runs, T]


def together(searches: Iterable[Search[None]]) -> Search[None]:
    """Their rounds side by side, so that they share their waits in the queue."""
    asking = [(search, wanted) for search in searches if (wanted := next(search, None)) is not None]
    while asking:
        runs = yield [variant for _, wanted in asking for variant in wanted]
        asking = [(search, wanted) for search, _ in asking if (wanted := _next(search, runs)) is not None]


def candidate(variant: Variant, role: Role, repeats: int, timing_label: str = "") -> Variant:
    """Makes it one that is only timed and checked. With a `timing_label` it never serves as a control."""
    variant.role = role
    variant.schedule.timing_label = timing_label
    variant.search.space = None
    variant.search.try_remedies = False
    variant.schedule.repeats, variant.schedule.auto_repeats = repeats, False
    variant.schedule.controls = variant.schedule.controls and not timing_label
    profilers = ["perf"] if variant.scoring.ranked_routine else []
    variant.profiling = replace(variant.profiling, profilers=profilers, ceilings=False, debug=False)
    return variant


def _next(search: Search[None], runs: Runs) -> list[Variant] | None:
    try:
        return search.send(runs)
    except StopIteration:
        return None
