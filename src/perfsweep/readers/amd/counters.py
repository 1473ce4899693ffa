"""What the columns of AMD's profilers mean, under the names that each version gives them."""

import functools
import re
from collections.abc import Mapping

import numpy as np

from perfsweep.readers.traces.batches import Batch, Flags, Floats, Integers
from perfsweep.readers.traces.counters import Counter, shape

#: Each field of a dispatch, and its spellings in lower case.
_SPELLINGS = {
    "kernel": "kernelname kernel_name",
    "dispatch": "index dispatch_id",
    "device": "gpu-id gpu_id agent_id dev-id",
    "queue": "queue-id queue_id",
    "process": "pid process_id",
    "dispatched": "dispatchns",
    "start": "beginns start_timestamp begin_timestamp",
    "end": "endns end_timestamp",
    "grid": "grd grid_size",
    "block": "wgr workgroup_size",
    "shared": "lds lds_per_workgroup lds_block_size group_segment_size",
    "scratch": "scr scratch_per_workitem scratch_size private_segment_size",
    "vgpr": "vgpr arch_vgpr vgpr_count",
    "accum_vgpr": "accum_vgpr accum_vgpr_count accumulative_vgpr",
    **{f"grid_{axis}": f"grid_size_{axis}" for axis in "xyz"},
    **{f"block_{axis}": f"workgroup_size_{axis}" for axis in "xyz"},
    "counter": "counter_name",
    "value": "counter_value",
    "unused": "queue-index queue_index tid thread_id stream_id sgpr sgpr_count fbar sig obj wave_size "
    "kind guid completens durationns correlation_id kernel_id xcc_index node data roctx-range stream-id name",
}
_FIELDS = {spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings.split()}
SHAPE_FIELDS = [f for f in _SPELLINGS if f.startswith(("grid", "block", "shared", "scratch")) or "vgpr" in f]

_KIBIBYTES = ("FetchSize", "WriteSize", "FETCH_SIZE", "WRITE_SIZE")
_DERIVED_COUNTS = ("Wavefronts", "MemWrites32B")
_PERCENTAGE = re.compile(r"Busy|Util|Stall|CacheHit|Percent|^LDSBankConflict|^(?!SQ_).*_UTIL$|^L2_CACHE_HIT$")
_CONSTANT = re.compile(r"(SE|CU|SIMD|XCC)_NUM|MAX_WAVE_SIZE|BANDWIDTH_\w+|\w+_(RATE|RATIO)")
#: No GPU's clock runs this slowly, in nanoseconds per cycle.
_SLOWEST_CYCLE = 100
#: By how many nanoseconds the host's and the GPU's clocks may differ.
_CLOCK_SKEW = 20_000
_MILLISECOND = 10**6


def field_of(column: str) -> str | None:
    """None for a counter. rocprof-compute repeats some fields for each pass, with a number: obj_3."""
    name = column.lower()
    if name in _FIELDS:
        return _FIELDS[name]
    return (
        "unused" if not name or name.startswith("unnamed") or re.sub(r"_\d+$", "", name) in _FIELDS else None
    )


@functools.cache
def describe(name: str) -> Counter:
    """Hardware counters are in capitals, and add up. Derived metrics are in mixed case, and mostly do not."""
    if name in _KIBIBYTES:
        return Counter(name, "bytes", scale=1024)
    if _PERCENTAGE.search(name):
        return Counter(name, "fraction", "mean", 0.01)
    derived = "_" not in name and not name.isupper() and name not in _DERIVED_COUNTS
    return Counter(name, aggregate="mean" if derived or _CONSTANT.fullmatch(name) else "sum")


def add_shapes(batch: Batch, fields: Mapping[str, Floats]) -> None:
    """AMD's grid sizes count work-items. Accumulation registers share one file with the rest."""
    for part in ("grid", "block"):
        sizes = [fields[part]] if part in fields else [fields[n] for n in fields if n.startswith(f"{part}_")]
        if sizes:
            batch.add_column(shape(f"{part}_threads"), np.prod(sizes, axis=0))
    if "vgpr" in fields:
        batch.add_column(shape("registers"), fields["vgpr"] + fields.get("accum_vgpr", 0))
    for part in ("shared", "scratch"):
        if part in fields:
            batch.add_column(shape(f"{part}_bytes"), fields[part])


def mistimed(
    start: Integers, end: Integers, dispatched: Integers | None = None, cycles: Floats | None = None
) -> Flags:
    """Timestamps that are zero, rounded by a spreadsheet, or at odds with the dispatch or its cycle count."""
    wrong: Flags = (start <= 0) | ((start % _MILLISECOND == 0) & (end % _MILLISECOND == 0) & (start > 10**11))
    if dispatched is not None:
        wrong |= dispatched - start > _CLOCK_SKEW
    if cycles is not None:
        wrong |= (cycles > 0) & (end - start > cycles * _SLOWEST_CYCLE + _MILLISECOND)
    return wrong
