import copy

import pytest

from perfsweep.profilers.counters.amd import plan_passes
from perfsweep.profilers.counters.nvidia import METRICS
from perfsweep.readers.records import Reading, Record
from tests.table.made import H200, KNOWLEDGE, MI250X, MI300A, counter_pass, join, kernels_of, records, trace

DRAM = {"dram__bytes_read.sum": 3e6, "dram__bytes_write.sum": 1e6}
METHOD = {
    *("gpu_busy", "waves", "instructions_per_wave", "loads_per_wave", "stores_per_wave", "lane_utilisation"),
    *("alu_busy", "memory_write_bytes", "l2_hit_ratio", "memory_unit_busy", "memory_unit_stalled"),
    *("write_unit_stalled", "bank_conflict_stalled"),
}
ROOFLINE = {"flops_fp64", "flops_fp32", "flop_rate", "memory_bandwidth", "l2_bandwidth", "l1_bandwidth"}
PATTERNS = {
    "occupancy",
    "device_fill",
    "access_efficiency",
    "bank_conflict_ratio",
    "shared_busy",
    "atomic_share",
}


def test_times_come_from_the_trace_totals_cover_all_calls_and_rates_keep_their_own_time():
    profile = join(counter_pass("step", 2, 40e-6, DRAM), trace({"step": (100, 1e-3)}))
    step = kernels_of(profile)["step"]
    assert (step.metrics["time"], step.metrics["calls"]) == (1e-3, 100)
    assert step.metrics["memory_bytes"] == pytest.approx(4e6 / 2 * 100)
    assert step.metrics["memory_bandwidth"] == pytest.approx(4e6 / 40e-6)
    assert step.origins["memory_write_bytes"] == "ncu: dram__bytes_write.sum"
    assert profile.warnings == []


def test_the_table_holds_each_kernel_s_time_once_and_the_derived_metrics():
    readings = [counter_pass("step", 2, 40e-6, DRAM), trace({"step": (100, 1e-3)})]
    untouched = copy.deepcopy(readings)
    rows = [(r.tool, row.metric, row.value) for r in join(*readings).readings for row in r.records]
    assert [row for row in rows if row[1] == "time"] == [("nsys", "time", 1e-3)]
    assert {("ncu", "pass_time", 40e-6), ("ncu", "memory_bytes", 2e8)} <= set(rows)
    assert readings == untouched


def test_a_kernel_that_the_trace_lacks_gets_no_time_from_its_counter_pass():
    profile = join(trace({"step": (1, 1e-3)}), counter_pass("other", 1, 1e-3, DRAM))
    assert "time" not in kernels_of(profile)["other"].metrics
    assert "missing from the trace" in profile.warnings[0]


def test_without_a_trace_the_counter_pass_gives_the_time_with_a_warning():
    profile = join(counter_pass("step", 2, 40e-6, DRAM))
    assert kernels_of(profile)["step"].metrics["time"] == 40e-6
    assert "Add a trace" in profile.warnings[0]


def test_a_ratio_takes_both_inputs_from_one_pass():
    alone = counter_pass("step", 1, 1e-3, {"TCC_HIT_sum": 500}, "rocprof")
    both = counter_pass("step", 1, 1e-3, {"TCC_HIT_sum": 100, "TCC_MISS_sum": 300}, "rocprof")
    assert kernels_of(join(alone, both))["step"].metrics["l2_hit_ratio"] == 0.25


def test_a_mean_over_launches_is_weighted_by_time_and_never_scaled():
    counted = counter_pass("step", 2, 20e-6, {})
    counted.records.append(
        Record("kernel", "step", "L2 Hit Rate", 0.5, aggregate="mean", weighted=0.8, launches=2)
    )
    assert kernels_of(join(counted, trace({"step": (100, 1e-3)})))["step"].metrics["l2_hit_ratio"] == 0.8


@pytest.mark.parametrize(
    ("traced", "counted"),
    [
        ("advect$flow_$ck_L40_1", "advect$flow_$ck_L40_1.kd"),
        ("void scale<(int)3>(float *)", "void scale<3>(float*)"),
        ("void scale<float>(float *)", "scale"),
        ("__omp_offloading_31_18a_very_long...", "__omp_offloading_31_18a_very_long_name_l12"),
    ],
)
def test_a_kernel_is_known_under_each_tool_s_spelling(traced, counted):
    (kernel,) = join(trace({traced: (4, 4e-3)}), counter_pass(counted, 1, 1e-3, DRAM)).of_kind("kernel")
    assert (kernel.name, kernel.metrics["memory_bytes"]) == (traced, 16e6)


def test_two_kernels_of_one_line_stay_apart_when_only_one_was_counted():
    first, second = "step$flow_$ck_L40_1", "step$flow_$ck_L40_2"
    profile = join(trace({first: (1, 2e-3), second: (1, 1e-3)}), counter_pass(second, 1, 1e-3, DRAM))
    assert [(k.name, "memory_bytes" in k.metrics) for k in profile.of_kind("kernel")] == [
        (first, False),
        (second, True),
    ]


def test_an_ambiguous_name_is_joined_to_neither_kernel():
    templates = {"void scale<float>(float *)": (1, 1e-3), "void scale<double>(double *)": (1, 1e-3)}
    kernels = join(trace(templates), counter_pass("scale", 1, 1e-3, DRAM)).of_kind("kernel")
    assert [kernel.name for kernel in kernels if "memory_bytes" in kernel.metrics] == ["scale"]


def test_ranks_give_the_mean_of_a_gpu_and_keep_their_own_values():
    traces = [trace({"step": (10, time)}, rank=rank) for rank, time in enumerate((1e-3, 3e-3))]
    profile = join(*traces, counter_pass("step", 1, 1e-4, DRAM, rank=0))
    step = kernels_of(profile)["step"]
    assert (step.metrics["time"], step.metrics["calls"], step.metrics["memory_bytes"]) == (2e-3, 10, 4e7)
    assert step.workers["time"] == {"rank 0": 1e-3, "rank 1": 3e-3}
    assert profile.program.metrics["kernel_time"] == 2e-3


def test_traces_of_two_runs_are_not_added_or_mixed():
    shorter = trace({"step": (5, 1e-3)}, source="short")
    shorter.records += records("program", "", {"gpu_busy_time": 1e-3})
    profile = join(shorter, trace({"step": (10, 2e-3)}, source="long"))
    assert profile.program.metrics == {"kernel_time": 2e-3}
    assert profile.warnings[0].startswith("long and short are traces of different runs")


def test_counted_launches_unlike_the_rest_are_pointed_out():
    profile = join(trace({"step": (100, 1.0)}), counter_pass("step", 1, 1e-4, DRAM))
    assert "its totals are rough" in profile.warnings[0]


def test_a_rate_above_the_peak_is_flagged_and_nothing_is_built_on_it():
    fma = "smsp__sass_thread_inst_executed_op_d{}_pred_on.sum"
    counters = DRAM | {fma.format(operation): 100 for operation in ("add", "mul", "fma")}
    profile = join(trace({"step": (1, 1e-7)}), counter_pass("step", 1, 1e-7, counters), hardware=H200)
    metrics = kernels_of(profile)["step"].metrics
    assert not {"memory_bandwidth", "memory_bytes", "arithmetic_intensity"} & metrics.keys()
    assert metrics["flops"] == 400
    assert "above the peak of the H200" in profile.warnings[0]


def test_a_share_above_one_is_flagged():
    profile = join(counter_pass("step", 1, 1e-3, {"GRBM_GUI_ACTIVE": 900, "GRBM_COUNT": 100}, "rocprof"))
    assert "gpu_busy" not in kernels_of(profile)["step"].metrics
    assert "gpu_busy is 9" in profile.warnings[0]


@pytest.mark.parametrize(("seconds", "used"), [(1.9, True), (50.0, False)])
def test_copies_longer_than_the_run_are_flagged(seconds, used):
    rows = records("transfer", "host to device", {"time": seconds, "bytes": 1e9})
    rows += records("program", "", {"time": 2.0, "transfer_time": seconds})
    profile = join(Reading("hpctoolkit", rows))
    (copies,) = profile.of_kind("transfer")
    assert copies.metrics["bytes"] == 1e9
    assert ("time" in copies.metrics, "transfer_time" in profile.program.metrics) == (used, used)
    assert profile.readings[0].records[0].detail.startswith("not used") is not used
    assert bool(profile.warnings) is not used


def test_focus_keeps_the_named_kernels_and_the_program_s_totals():
    traced = trace({"__flow_MOD_advect$_omp_fn$0": (1, 1.0), "halo": (1, 2.0)})
    profile = join(traced, focus=["ADVECT"])
    assert list(kernels_of(profile)) == ["flow::advect#0"]
    assert profile.program.metrics["kernel_time"] == 3.0
    missed = join(traced, focus=["advcet"])
    assert len(kernels_of(missed)) == 2
    assert "advcet" in missed.warnings[0]


def test_a_debug_log_gives_movements_and_no_calls():
    log = Reading("CRAY_ACC_DEBUG", records("kernel", "step", {"calls": 500}))
    profile = join(log, trace({"step": (10, 1e-3)}))
    assert kernels_of(profile)["step"].metrics["calls"] == 10
    assert profile.movements == log.records


@pytest.mark.parametrize("hardware", [MI250X, MI300A, H200], ids=lambda hardware: hardware.gpu.architecture)
def test_the_collected_counters_give_every_metric_that_the_method_needs(hardware):
    gpu = hardware.gpu
    passes = [METRICS] if gpu.vendor == "nvidia" else plan_passes(gpu.architecture, KNOWLEDGE)
    counted = [counter_pass("step", 1, 1e-3, dict.fromkeys(names, 1.0)) for names in passes]
    profile = join(trace({"step": (1, 1e-3)}), *counted, hardware=hardware)
    assert kernels_of(profile)["step"].metrics.keys() >= METHOD | ROOFLINE | PATTERNS


@pytest.mark.parametrize(
    ("counters", "read_bytes"),
    [
        ({"TCC_EA_RDREQ_sum": 100, "TCC_EA_RDREQ_32B_sum": 10}, 90 * 64 + 10 * 32),
        (
            {"TCC_EA0_RDREQ_sum": 100, "TCC_EA0_RDREQ_32B_sum": 10, "TCC_BUBBLE_sum": 70},
            70 * 128 + 20 * 64 + 320,
        ),
        ({"TCC_EA0_RDREQ_sum": 100, "TCC_EA0_RDREQ_32B_sum": 10}, 90 * 128 + 10 * 32),
        ({"TCC_EA_RDREQ_sum": 100, "TCC_EA_RDREQ": 100, "TCC_EA_RDREQ_32B_sum": 0}, 100 * 64),
    ],
)
def test_the_size_of_a_read_follows_the_chip_that_the_counters_reveal(counters, read_bytes):
    profile = join(counter_pass("step", 1, 1e-3, counters, "rocprof"))
    assert kernels_of(profile)["step"].metrics["memory_read_bytes"] == read_bytes


def test_the_occupancy_limit_counts_whole_blocks_as_ncu_does():
    traced = trace({"step": (1, 1e-3)})
    traced.records += records("kernel", "step", {"registers": 72, "block_threads": 256, "shared_bytes": 396})
    assert kernels_of(join(traced, hardware=H200))["step"].metrics["occupancy_limit"] == 0.375
