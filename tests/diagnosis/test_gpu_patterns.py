"""Each GPU pattern's three outcomes, from each vendor's own counters."""

import pytest

from perfsweep.analysis.hotspots import find_hotspots
from tests.diagnosis.made import GPU_PATTERNS, findings, found, gpu_run, timeline, verdict
from tests.table.made import H200, MI250X, counter_pass, trace

VENDORS = {"amd": ("rocprofv3", MI250X), "nvidia": ("ncu", H200)}
TRACED = ("host_device_transfers", "kernel_granularity")
COUNTED = [name for name in GPU_PATTERNS if name not in TRACED]
#: One launch of a streaming kernel, which takes 1 ms at 80% of the data sheet's bandwidth.
HEALTHY = {
    "amd": {
        "SQ_WAVES": 8e5,
        "SQ_ACTIVE_INST_VALU": 1e7,
        "SQ_THREAD_CYCLES_VALU": 64e7,
        "SQ_LDS_BANK_CONFLICT": 0,
        "SQ_LDS_IDX_ACTIVE": 0,
        "TA_TOTAL_WAVEFRONTS_sum": 2.4e6,
        "TA_FLAT_ATOMIC_WAVEFRONTS_sum": 0,
        "TCP_TOTAL_CACHE_ACCESSES_sum": 16 * 2.4e6,
        "TCC_EA_RDREQ_sum": 13.6e6,
        "TCC_EA_RDREQ_32B_sum": 0,
        "TCC_EA_WRREQ_sum": 6.8e6,
        "TCC_EA_WRREQ_64B_sum": 6.8e6,
    },
    "nvidia": {
        "smsp__warps_launched.sum": 5e6,
        "smsp__inst_executed.sum": 1e8,
        "smsp__thread_inst_executed_pred_on.sum": 32e8,
        "sm__warps_active.avg.pct_of_peak_sustained_active": 0.9,
        "sm__issue_active.avg.pct_of_peak_sustained_elapsed": 0.1,
        "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum": 0,
        "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum": 0,
        "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum": 1e7,
        "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum": 5e6,
        "l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum": 0,
        "l1tex__t_requests_pipe_lsu_mem_global_op_red.sum": 0,
        "memory_l2_theoretical_sectors_global": 1.2e8,
        "memory_l2_theoretical_sectors_global_ideal": 1.2e8,
        "dram__bytes_read.sum": 2.56e9,
        "dram__bytes_write.sum": 1.28e9,
    },
}
#: What each fault changes, besides making the launch take 5 ms.
FAULTS = {
    "device_occupancy": {"amd": {"SQ_WAVES": 120}, "nvidia": {"smsp__warps_launched.sum": 240}},
    "global_memory_traffic": {
        "amd": {"TCP_TOTAL_CACHE_ACCESSES_sum": 64 * 2.4e6},
        "nvidia": {"memory_l2_theoretical_sectors_global": 4.8e8},
    },
    "divergent_branching": {
        "amd": {"SQ_THREAD_CYCLES_VALU": 16e7},
        "nvidia": {"smsp__thread_inst_executed_pred_on.sum": 8e8},
    },
    "bank_conflicts": {
        "amd": {"SQ_LDS_BANK_CONFLICT": 6e8, "SQ_LDS_IDX_ACTIVE": 7e8},
        "nvidia": {
            "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum": 6e8,
            "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum": 7e8,
        },
    },
    "atomics": {
        "amd": {"TA_FLAT_ATOMIC_WAVEFRONTS_sum": 8e5},
        "nvidia": {"l1tex__t_requests_pipe_lsu_mem_global_op_red.sum": 5e6},
    },
}
pytestmark = pytest.mark.parametrize("vendor", VENDORS)


def counted(vendor, *faults, seconds=None, name="step"):
    seconds = seconds or (5e-3 if faults else 1e-3)
    cycles = 1.7e9 * seconds
    counters = dict(HEALTHY[vendor])
    if vendor == "amd":
        counters |= {"GRBM_GUI_ACTIVE": cycles, "SQ_WAVE_CYCLES": 0.9 * cycles * 110 * 32 / 4}
    else:
        counters["sm__cycles_elapsed.sum"] = 132 * cycles
    for fault in faults:
        counters |= FAULTS[fault][vendor]
    reading = counter_pass(name, 1, seconds, counters, tool=VENDORS[vendor][0], source=name)
    for record in reading.records:
        record.aggregate = "mean" if ".avg." in record.counter else "sum"
    return reading


def run_of(vendor, *readings, **fields):
    return gpu_run(*readings, hardware=VENDORS[vendor][1], **fields)


def test_a_healthy_kernel_is_clear_of_every_pattern(vendor):
    run = run_of(vendor, timeline({"step": (500, 0.5)}, copies=(4, 0.02)), counted(vendor))
    assert {(each.pattern, each.status) for each in findings(run)} == {
        (name, "clear") for name in GPU_PATTERNS
    }


@pytest.mark.parametrize("pattern", COUNTED)
def test_a_kernel_s_fault_is_found_and_nothing_else(vendor, pattern):
    run = run_of(vendor, timeline({"step": (100, 0.5)}), counted(vendor, pattern), times=[1.0])
    finding = verdict(pattern, run)
    assert found(run) == {pattern}
    assert (finding.region, finding.confidence, finding.costs_time) == ("step", "measured", True)
    assert finding.time_share == pytest.approx(0.5)
    assert 0.3 < finding.gain_at_most < 0.5
    assert "(threshold " in finding.evidence


@pytest.mark.parametrize("pattern", COUNTED)
def test_without_counters_the_vendor_s_profiler_is_named(vendor, pattern):
    finding = verdict(pattern, run_of(vendor, timeline({"step": (100, 0.5)})))
    assert finding.status == "not_measured"
    assert [tool for tool, _ in VENDORS.values() if tool in finding.remedy] == [VENDORS[vendor][0]]


def test_copies_in_the_time_loop_are_found(vendor):
    run = run_of(vendor, timeline({"step": (500, 0.5)}, copies=(1000, 1.5)), counted(vendor), times=[2.5])
    assert found(run) == {"host_device_transfers"}
    assert verdict("host_device_transfers", run).time_share == pytest.approx(0.6, abs=0.01)


def test_few_large_copies_are_not_taken_for_a_fault_of_the_time_loop(vendor):
    remedy = verdict("host_device_transfers", run_of(vendor, timeline({"step": (5, 0.1)}, (2, 1)))).remedy
    assert "a longer run dilutes them" in remedy


def test_a_trace_of_kernels_alone_says_nothing_of_copies(vendor):
    finding = verdict("host_device_transfers", run_of(vendor, trace({"step": (500, 0.5)})))
    assert finding.status == "not_measured"
    assert {"amd": "--memory-copy-trace", "nvidia": "nsys"}[vendor] in finding.remedy


def test_short_launches_are_found_and_explain_their_small_grid(vendor):
    counters = counted(vendor, "device_occupancy")
    run = run_of(vendor, timeline({"step": (50_000, 0.2)}), counters, times=[1.0])
    assert found(run) == {"kernel_granularity"}
    assert verdict("kernel_granularity", run).time_share == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("launch", "gap", "status"), [(15e-6, 2e-6, "clear"), (15e-6, 9e-6, "found"), (5e-6, 1e-6, "found")]
)
def test_a_queue_hides_the_overhead_of_all_but_the_shortest_launches(vendor, launch, gap, status):
    run = run_of(vendor, timeline({"step": (10_000, 10_000 * launch)}, launch_gap=gap))
    assert verdict("kernel_granularity", run).status == status


def test_a_counter_pass_cannot_tell_how_often_a_short_kernel_runs(vendor):
    reading = counter_pass("step", 1, 4e-6, {}, tool=VENDORS[vendor][0])
    assert verdict("kernel_granularity", run_of(vendor, reading)).status == "not_measured"


def test_a_small_grid_is_one_finding_whatever_its_symptoms(vendor):
    run = run_of(vendor, counted(vendor, "device_occupancy", "global_memory_traffic", "divergent_branching"))
    assert found(run) == {"device_occupancy"}
    assert verdict("global_memory_traffic", run).evidence.startswith("Only a symptom of device_occupancy")


def test_a_fault_in_a_kernel_at_its_roof_is_present_but_costs_nothing(vendor):
    finding = verdict(
        "divergent_branching", run_of(vendor, counted(vendor, "divergent_branching", seconds=1e-3))
    )
    assert (finding.status, finding.costs_time) == ("found", False)
    assert finding.gain_at_most < 0.15


def test_findings_are_ranked_by_the_time_at_stake(vendor):
    kernels = {"rare": (1, 0.005), "hot": (150, 0.75), "warm": (40, 0.2)}
    faults = {"rare": "device_occupancy", "hot": "atomics", "warm": "bank_conflicts"}
    passes = [counted(vendor, fault, name=name) for name, fault in faults.items()]
    ranked = findings(run_of(vendor, timeline(kernels), *passes, times=[1.0]))[:3]
    assert [(each.region, each.costs_time) for each in ranked] == [
        ("hot", True),
        ("warm", True),
        ("rare", False),
    ]


@pytest.mark.parametrize(
    ("body", "advice"), [("", "Give the `reduction` fewer"), ("!$acc atomic", "Replace `atomic`")]
)
def test_the_atomics_of_a_reduction_get_their_own_remedy(vendor, tmp_path, body, advice):
    code = f"subroutine dot\n!$acc parallel loop reduction(+:s)\ndo i = 1, n\n{body}\nend do\nend\n"
    (tmp_path / "dot.f90").write_text(code)
    run = run_of(vendor, counted(vendor, "atomics", name="dot_2_gpu"), source_folder=str(tmp_path))
    assert verdict("atomics", run).remedy.startswith(advice)


def test_a_hot_kernel_that_the_counters_missed_is_not_called_clear(vendor):
    run = run_of(vendor, timeline({"step": (100, 0.1), "missed": (100, 0.4)}), counted(vendor))
    states = {each.region: each.status for each in findings(run) if each.pattern == "atomics"}
    assert states == {"step": "clear", "missed": "not_measured"}


def test_rare_atomics_are_found_where_their_unit_is_the_busiest(vendor):
    def run(busy):
        made = run_of(vendor, counted(vendor, seconds=5e-3))
        made.profile.of_kind("kernel")[0].metrics |= {"atomic_share": 0.06, "atomic_unit_busy": busy}
        return made

    assert [verdict("atomics", run(busy)).status for busy in (0.05, 0.26)] == ["clear", "found"]


def test_the_few_counted_launches_of_a_timed_run_do_not_make_a_fault_look_small(vendor):
    run = run_of(vendor, counted(vendor, "atomics"), times=[100.0])
    finding = verdict("atomics", run)
    assert (finding.time_share, finding.gain_at_most, finding.costs_time) == (None, None, True)
    assert [spot.share for spot in find_hotspots(run)] == [None]


def test_a_share_of_a_data_sheets_roof_says_why_the_chart_has_another(vendor):
    assert "the 90% of its peak" in verdict("atomics", run_of(vendor, counted(vendor, "atomics"))).evidence
