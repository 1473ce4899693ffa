import shutil

import pytest

from perfsweep.analysis.roofline import ceilings_for, roofline_points
from perfsweep.collect.run import Figure, Work
from perfsweep.hardware import Ceiling, Cpu, Gpu, Hardware
from tests.diagnosis.made import ROOFS, SAMPLES, cpu_run, gpu_run, imported, timeline
from tests.made import changed
from tests.table.made import H200, KNOWLEDGE, MI250X, counter_pass

FLOPS = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum"
COUNTERS = {FLOPS.format("dadd"): 0, FLOPS.format("dmul"): 0, FLOPS.format("dfma"): 5e8} | {
    "dram__bytes.sum": 2e9,
    "lts__t_bytes.sum": 4e9,
    "l1tex__t_bytes.sum": 8e9,
}


def counted(**fields):
    return gpu_run(
        timeline({"step": (10, 0.01)}), counter_pass("step", 1, 1e-3, COUNTERS), hardware=H200, **fields
    )


def roofs(run, device):
    return {name: (each.value, each.origin) for name, each in ceilings_for(run, device, KNOWLEDGE).items()}


def test_a_kernel_has_a_point_at_each_memory_level():
    points = roofline_points(counted(), KNOWLEDGE)
    assert {each.level: each.intensity for each in points} == pytest.approx(
        {"l1": 1 / 8, "l2": 1 / 4, "memory": 0.5}
    )
    assert {(each.label, each.precision, each.declared) for each in points} == {("step", "fp64", False)}
    assert points[0].performance == pytest.approx(1e12)


def test_without_a_measurement_the_data_sheet_serves_and_says_so():
    point = roofline_points(counted(), KNOWLEDGE)[0]
    assert (point.bound, point.share, point.origin) == ("memory", pytest.approx(2 / 4.8), "data sheet")


def test_the_nearest_roof_bounds_a_point_at_whichever_level():
    measured = [Ceiling("gpu", "memory", 4e12, "measured"), Ceiling("gpu", "l2", 5e12, "measured")]
    point = roofline_points(counted(ceilings=measured), KNOWLEDGE)[0]
    assert (point.bound, point.share, point.origin) == ("l2", pytest.approx(0.8), "measured")


def test_an_unknown_gpu_gets_points_but_no_roof():
    run = gpu_run(counter_pass("step", 1, 1e-3, COUNTERS), hardware=Hardware(gpu=Gpu("nvidia", "Made-up")))
    assert {(each.bound, each.share) for each in roofline_points(run, KNOWLEDGE)} == {("", None)}


def test_a_wrong_answer_has_no_points():
    assert not roofline_points(counted(status="wrong_answer"), KNOWLEDGE)


def test_our_measurement_comes_before_another_tool_s_and_that_before_the_data_sheet():
    offered = [
        ("memory", 1.3e12, "rocprof-compute"),
        ("memory", 1.2e12, "measured"),
        ("fp64", 2e13, "rocprof-compute"),
    ]
    run = gpu_run(hardware=MI250X, ceilings=[Ceiling("gpu", *each) for each in offered])
    origins = {name: origin for name, (_, origin) in roofs(run, "gpu").items()}
    assert [origins[name] for name in ("memory", "fp64", "fp32")] == [
        "measured",
        "rocprof-compute",
        "data sheet",
    ]


@pytest.mark.parametrize(
    ("file", "device", "origin"),
    [
        ("rocprof/roofline.csv", "gpu", "rocprof-compute"),
        ("likwid/bench.txt", "cpu", "likwid-bench"),
        ("ceilings/h200.txt", "gpu", "measured"),
    ],
)
def test_a_benchmark_s_output_in_an_imported_folder_gives_the_roofs(tmp_path, file, device, origin):
    shutil.copy(SAMPLES / file, tmp_path)
    shutil.copy(SAMPLES / {"gpu": "rocprof/counters.csv", "cpu": "perf/stat.txt"}[device], tmp_path)
    assert origin in {origin for _, origin in roofs(imported(tmp_path)[0], device).values()}


@pytest.mark.parametrize(
    ("threads", "memory", "fp64"), [(1, 10e9, 50e9), (2, 20e9, 100e9), (6, 40e9, 300e9), (64, 80e9, 800e9)]
)
def test_cpu_roofs_follow_the_cores_in_use(threads, memory, fp64):
    values = {name: value for name, (value, _) in roofs(cpu_run(threads=threads), "cpu").items()}
    assert values == pytest.approx({"memory": memory, "fp64": fp64})


def test_one_core_s_bandwidth_is_no_roof_for_many():
    run = cpu_run(threads=8, ceilings=[each for each in ROOFS if each.cores == 1])
    assert roofs(run, "cpu") == {"fp64": (400e9, "measured, scaled")}


def test_a_cpu_s_data_sheet_serves_too():
    run = cpu_run(threads=64, ceilings=[], hardware=Hardware(cpu=Cpu("AMD EPYC 7763 64-Core Processor")))
    assert roofs(run, "cpu")["memory"] == (204.8e9, "data sheet")


def test_declared_counts_place_a_program_by_its_own_time_if_it_is_ranked_by_that():
    run = cpu_run(seconds=4.0, declared_work={"": Work(2e9, 16e9)})
    (point,) = roofline_points(run, KNOWLEDGE)
    assert (point.label, point.declared, point.intensity, point.share) == ("whole program", True, 0.125, 0.4)
    ranked = changed(run, figures={"loop": Figure([2.0], "s")}, rank_by="loop")
    assert roofline_points(ranked, KNOWLEDGE)[0].share == 0.8


def test_a_routine_s_declared_counts_are_spread_over_its_kernels():
    kernels = {"advect_12_gpu": (1, 0.75), "advect_40_gpu": (1, 0.25), "damp_7_gpu": (1, 1.0)}
    run = gpu_run(timeline(kernels), hardware=H200, declared_work={"Advect": Work(1e12, 2e12)})
    assert {each.label: each.performance for each in roofline_points(run, KNOWLEDGE)} == {
        "advect:12": 1e12,
        "advect:40": 1e12,
    }


def test_counters_come_before_declared_counts():
    assert roofline_points(counted(declared_work={"step": Work(1, 1)}), KNOWLEDGE) == roofline_points(
        counted(), KNOWLEDGE
    )
