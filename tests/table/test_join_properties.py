import math

from hypothesis import given, settings
from hypothesis import strategies as st

from perfsweep.readers.records import Reading, Record
from perfsweep.table.rules import rules_of
from tests.table.made import H200, KNOWLEDGE, MI300A, counter_pass, join, kernels_of, trace

GIVEN = ["time", "calls", "pass_time", "bytes", "self_time", "sampled_time", "kernel_time", "transfer_time"]
SHAPE = ["grid_threads", "block_threads", "registers", "shared_bytes"]
COUNTERS = [
    *("SQ_WAVES", "GRBM_GUI_ACTIVE", "GRBM_COUNT", "TCC_HIT", "TCC_MISS", "FetchSize", "WriteSize"),
    *("instructions", "cycles", "DP MFLOP/s", "Memory data volume [GBytes]"),
]
small = st.none() | st.integers(0, 2)
any_record = st.builds(
    lambda name, **fields: Record(counter=name, metric="" if name in COUNTERS else name, **fields),
    st.sampled_from(GIVEN + SHAPE + COUNTERS),
    kind=st.sampled_from(["program", "kernel", "region", "transfer"]),
    region=st.just("step"),
    value=st.sampled_from([None, 0.0, -1.0, 1e-9, 1.0, 64.0, 1e19, math.inf, math.nan]),
    unit=st.sampled_from(["", "flop/s"]),
    rank=small,
    thread=small,
    device=small,
    launches=small,
    aggregate=st.sampled_from(["sum", "mean"]),
)
any_reading = st.builds(
    Reading, st.just("tool"), st.lists(any_record, min_size=5, max_size=25), counted=st.booleans()
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(any_reading, max_size=3), st.sampled_from([None, H200, MI300A]))
def test_any_readings_give_finite_metrics_from_the_catalogue(readings, hardware):
    for region in join(*readings, hardware=hardware).regions:
        assert region.metrics.keys() == region.origins.keys() <= rules_of(KNOWLEDGE).catalogue.keys()
        assert all(map(math.isfinite, region.metrics.values()))
        assert region.metrics.get("time", 0) >= 0


@settings(derandomize=True, deadline=None, max_examples=24)
@given(st.permutations(range(4)))
def test_the_order_of_files_changes_nothing(order):
    readings = [
        trace({"step": (8, 8e-3), "halo": (2, 1e-3)}),
        counter_pass("halo", 1, 1e-3, {"SQ_WAVES": 1}),
        counter_pass("step", 2, 2e-3, {"SQ_WAVES": 20}),
        counter_pass("step", 4, 4e-3, {"SQ_INSTS_VALU": 120}),
    ]
    kernels = kernels_of(join(*(readings[index] for index in order)))
    assert kernels["halo"].metrics == {"calls": 2, "time": 1e-3, "waves": 2}
    assert kernels["step"].metrics == {"calls": 8, "time": 8e-3, "waves": 80, "instructions_per_wave": 3}
