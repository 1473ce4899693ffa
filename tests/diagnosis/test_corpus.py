"""Other people's runs whose cause is known, and NVIDIA's own before-and-after reports."""

from pathlib import Path

import pytest

from perfsweep.analysis.diagnosis import diagnose
from perfsweep.collect.imports import import_runs
from tests.diagnosis.made import findings, found, imported, verdict
from tests.table.made import KNOWLEDGE
from tests.tools import missing, need


@pytest.fixture
def triad(corpus):
    return lambda *names: imported(*(corpus / f"likwid/haswell-triad/{name}threads.txt" for name in names))


@pytest.fixture
def spec(corpus):
    return lambda *names: imported(
        *(corpus / f"likwid/spechpc-icelake/{name}ranks_mem_dp.txt" for name in names)
    )


def test_a_series_of_triads_saturates_the_memory(triad):
    assert not found(*triad("local_01"))
    assert found(*triad("local_01", "local_05")) == {"bandwidth_saturation"}
    assert found(*triad("local_01", "local_05", "local_10")) == {"bandwidth_saturation"}


def test_data_in_one_domain_is_told_from_local_data(triad):
    assert found(*triad("local_01", "local_10", "one_domain_20")) == {"numa_placement"}
    assert found(*triad("local_01", "local_10", "local_20")) == {"bandwidth_saturation"}


def test_tealeaf_saturates_and_its_scalar_code_is_only_a_symptom(spec):
    runs = spec("tealeaf_01", "tealeaf_04", "tealeaf_09", "tealeaf_18")
    assert found(*runs) == found(runs[-1]) == {"bandwidth_saturation"}
    assert verdict("bandwidth_saturation", *runs).confidence == "likely"
    assert verdict("bandwidth_saturation", runs[-1]).confidence == "possible"


def test_another_program_does_not_join_the_curve(spec):
    assert found(*spec("tealeaf_01", "tealeaf_09", "soma_18")) == {"instruction_mix"}


def test_one_rank_more_unbalances_the_sweep(spec):
    assert found(*spec("sweep_58", "sweep_59")) == {"load_imbalance"}
    assert verdict("load_imbalance", *spec("sweep_58")).status == "clear"


def test_barriers_in_an_inner_loop(corpus):
    serial, outer, inner = (
        verdict("synchronization", *imported(corpus / f"perf/stencil-arm/{name}.txt"))
        for name in ("base", "kparallel", "jparallel")
    )
    assert (serial.status, inner.status) == ("clear", "found")
    # With more threads than levels, the outer loop spends 93% of its samples in the runtime too.
    assert outer.gain_at_most < inner.gain_at_most


@pytest.mark.parametrize(
    ("file", "pattern"),
    [
        ("perf/false-sharing/shared_line_2threads.txt", "false_sharing"),
        ("likwid/logbook-hpcg/mem_before.txt", "bandwidth_saturation"),
    ],
)
def test_a_fault_that_the_counters_cannot_show_is_not_called_clear(corpus, file, pattern):
    assert verdict(pattern, *imported(corpus / file)).status == "not_measured"


def test_row_sums_are_scattered_and_column_sums_are_not(corpus):
    every = findings(*imported(corpus / "ncu/cuda-training/matrix_sums.txt"))
    states = {each.label: each.status for each in every if each.pattern == "global_memory_traffic"}
    assert states == {"row_sums": "found", "column_sums": "clear"}


@pytest.mark.parametrize("name", ["MI200", "MI300A_A1", "MI300X_A1_rocpd", "MI350"])
def test_a_plain_copy_is_healthy_on_each_amd_gpu(corpus, name):
    every = findings(*imported(corpus / "rocprof-compute/rocm-systems" / name))
    assert not [each for each in every if each.status == "found"]
    assert {each.pattern for each in every if each.status == "clear"} >= {"atomics", "global_memory_traffic"}


@pytest.mark.parametrize("tool", ["likwid", "perf", "ncu", "rocprof", "rocprof-compute", "rocprofv3", "nsys"])
def test_every_finding_is_complete_and_within_bounds(corpus, tool):
    every = diagnose(import_runs(sorted((corpus / tool).iterdir()), KNOWLEDGE)[0], KNOWLEDGE)
    assert every
    for each in every:
        assert each.evidence
        assert "{}" not in each.evidence
        assert bool(each.remedy) == (each.status != "clear")
        assert 0 <= (each.gain_at_most or 0) <= (each.time_share or 0) <= 1


@pytest.mark.parametrize(
    ("faulty", "fixed", "pattern", "saved"),
    [
        ("transposeCoalesced", "transposeNoBankConflicts", "bank_conflicts", 0.297),
        ("addConstDouble3", "addConstDouble", "global_memory_traffic", 0.001),
    ],
)
def test_the_bound_is_close_to_what_nvidia_s_own_fix_saved(faulty, fixed, pattern, saved):
    ncu = Path(need("ncu")).resolve()
    reports = {path.stem: path for up in ncu.parents[:3] for path in up.glob("extras/samples/*/*.ncu-rep")}
    if faulty not in reports:
        missing("Nsight Compute's samples")
    finding = verdict(pattern, *imported(reports[faulty]))
    assert saved <= finding.gain_at_most < saved + 0.05
    assert finding.costs_time == (saved > 0.01)
    assert not found(*imported(reports[fixed]))
