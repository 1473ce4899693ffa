import pytest

from perfsweep.hardware import Ceiling
from perfsweep.readers.records import Reading, Record
from tests.table.made import join, likwid, records

VOLUME = "Memory data volume [GBytes]"


def zen(flops, volume, instructions=1e9):
    return {"RETIRED_INSTRUCTIONS": instructions, "RETIRED_SSE_AVX_FLOPS_ALL": flops, VOLUME: volume}


def test_intensity_is_all_threads_flops_over_the_socket_s_bytes():
    program = join(likwid([(2.0, zen(1e9, 8e9)), (1.0, zen(3e9, 0))])).program
    assert program.metrics["time"] == 2.0
    assert program.metrics["arithmetic_intensity"] == 0.5
    assert program.workers["flops"] == {"thread 0": 1e9, "thread 1": 3e9}
    assert program.workers["memory_bytes"] == {"thread 0": 8e9}
    assert "arithmetic_intensity" not in program.workers


def test_each_group_s_rate_uses_that_group_s_time():
    flops = likwid([(2.0, {"RETIRED_INSTRUCTIONS": 1e9, "RETIRED_SSE_AVX_FLOPS_ALL": 8e9})], "group FLOPS_DP")
    memory = likwid([(4.0, {"RETIRED_INSTRUCTIONS": 1e9, VOLUME: 8e9})], "group MEM")
    in_one_file = Reading("likwid", flops.records + memory.records)
    for profile in (join(flops, memory, wall_time=1.5), join(in_one_file, wall_time=1.5)):
        metrics = profile.program.metrics
        assert (metrics["flop_rate"], metrics["memory_bandwidth"]) == (4e9, 2e9)
        assert (metrics["time"], metrics["instructions"]) == (1.5, 1e9)


def test_zen_3_s_memory_traffic_needs_both_halves():
    first, second = (
        likwid([(1.0, {f"Memory data volume (channels {channels}) [GBytes]": 3e9})], f"group {channels}")
        for channels in ("0-3", "4-7")
    )
    assert join(first, second).program.metrics["memory_bytes"] == 6e9
    assert "memory_bytes" not in join(first).program.metrics


def test_zen_s_one_flop_event_is_not_counted_for_both_precisions():
    groups = [
        likwid([(1.0, {"RETIRED_SSE_AVX_FLOPS_ALL": 5e9, f"{name} [MFLOP/s]": 5e9})], f"group {name}")
        for name in ("DP", "SP")
    ]
    metrics = join(*groups).program.metrics
    assert metrics["flops"] == 5e9
    assert "flops_fp64" not in metrics


def test_rates_of_threads_that_ran_for_different_times_add_up_to_their_flops():
    reading = likwid([(2.0, {}), (1.0, {})])
    rate = {"unit": "flop/s", "aggregate": "mean", "detail": "group A"}
    reading.records += [Record("program", "", "DP MFLOP/s", 1e9, thread=thread, **rate) for thread in (0, 1)]
    assert join(reading).program.metrics["flops"] == pytest.approx(3e9)


def test_ranks_add_up_within_a_group_and_not_across_groups():
    readings = [
        likwid([(1.0, {"INSTR_RETIRED_ANY": 100, event: 10})], rank=rank)
        for rank in (0, 1)
        for event in ("BR_INST_RETIRED_ALL_BRANCHES", "MEM_INST_RETIRED_ALL_LOADS")
    ]
    program = join(*readings).program
    assert (program.metrics["instructions"], program.metrics["branches"], program.metrics["loads"]) == (
        200,
        20,
        20,
    )
    assert program.workers["loads"] == {"rank 0 thread 0": 10, "rank 1 thread 0": 10}


def test_a_thread_that_was_not_counted_is_flagged_and_not_taken_for_idle():
    profile = join(likwid([(1.0, zen(1e9, 1e9)), (1.0, zen(0, 0, instructions=0))]))
    assert profile.program.workers["flops"] == {"thread 0": 1e9}
    assert "nothing was counted on thread 1" in profile.warnings[0]


def test_counters_that_all_read_zero_are_not_measured():
    profile = join(likwid([(1.0, zen(0, 0, instructions=0))]))
    assert profile.program.metrics == {"time": 1.0}


@pytest.mark.parametrize(("counters", "metric"), [(zen(1e9, 0), "memory_bytes"), (zen(2**48, 1e9), "flops")])
def test_unreadable_and_overflowed_counters_are_flagged(counters, metric):
    profile = join(likwid([(1.0, counters)]))
    assert not {metric, "arithmetic_intensity"} & profile.program.metrics.keys()
    assert "not used" in profile.warnings[0]


def test_the_share_of_peak_bandwidth_needs_a_measured_ceiling():
    counted = likwid([(1.0, zen(1e9, 10e9))])
    ceilings = Reading("ceilings", ceilings=[Ceiling("cpu", "memory", 40e9, "measured", 4)])
    assert join(counted, ceilings).program.metrics["memory_peak_share"] == 0.25
    assert "memory_peak_share" not in join(counted).program.metrics


def test_perf_s_suffixes_are_ignored():
    stat = Reading("perf", records("program", "", counters={"cycles:u": 30, "instructions:u": 60}))
    assert join(stat).program.metrics["cpi"] == 0.5


def test_a_sampled_routine_s_time_is_its_slowest_thread_s():
    rows = [
        r
        for thread, time in enumerate((1.0, 3.0))
        for r in records("region", "step", {"self_time": time}, thread=thread)
    ]
    (step,) = join(Reading("perf", rows)).of_kind("region")
    assert step.metrics == {"self_time": 4.0, "time": 3.0}


def test_samples_summed_over_threads_do_not_outlast_the_run():
    rows = records("region", "step", {"self_time": 12.0}) + records("program", "", {"sampled_time": 16.0})
    assert join(Reading("perf", rows), wall_time=2.0).of_kind("region")[0].metrics["time"] == 1.5


def test_the_program_gets_the_median_of_the_repeats():
    repeats = [
        Reading("perfsweep", records("program", "", {"time": t, "cpu_time": 2 * t})) for t in (1.0, 9.0, 2.0)
    ]
    assert join(*repeats).program.metrics == {"time": 2.0, "cpu_time": 4.0}


def test_a_remark_in_both_log_and_listing_stands_once():
    remark = Record(
        "remark", "STEP", "ftn-6204", None, metric="vectorised", location="a.f90:3", detail="Yes."
    )
    assert join(Reading("ftn", [remark]), Reading("ftn", [remark])).remarks == [remark]
