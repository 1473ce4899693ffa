"""Finding the same kernel or routine in other variants."""

import pytest

from perfsweep.analysis.analysis import Analysis
from perfsweep.analysis.comparison import compare_pairs
from perfsweep.analysis.hotspots import find_hotspots
from perfsweep.analysis.side_by_side import match_kernels, match_routines
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.names import decode
from perfsweep.table.profile import Profile, Region
from tests.made import make_run
from tests.report.studies import divergent

FLUX = "f(i) = h(i) * u(i)"
DRAG = "u(i) = u(i) * (1 - friction * abs(u(i)))"
CLEAR = "work(i) = 0"


def variant(name, regions, **fields):
    run = make_run(name, name, profile=Profile(regions), **fields)
    return Analysis([run], Knowledge()).snapshots[name]


def kernels(name, times, **metrics):
    """`metrics` has a list of values for each metric."""
    regions = [
        Region("kernel", symbol, decode(symbol).label, metrics={"time": time, "calls": 10})
        for symbol, time in times.items()
    ]
    for metric, values in metrics.items():
        for region, value in zip(regions, values, strict=True):
            region.metrics[metric] = value
    return variant(name, regions)


def built(folder, loops, directive="parallel loop"):
    """One routine with a kernel for each statement, which takes that statement's time."""
    folder.mkdir()
    nests = "".join(f"!$acc {directive}\ndo i = 1, n\n  {statement}\nend do\n" for statement in loops)
    (folder / "dyn.f90").write_text(
        f"module dyn\ncontains\nsubroutine step\n{nests}end subroutine\nend module\n"
    )
    regions = [divergent(f"__dyn_MOD_step$_omp_fn${n}", time) for n, time in enumerate(loops.values())]
    for region in regions:
        region.label = decode(region.name).label
    return variant(folder.name, regions, source_folder=str(folder))


def rows(*variants):
    return {
        tuple(row[each.id].time if each.id in row else None for each in variants)
        for row in match_kernels(variants)
    }


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({CLEAR: 56, FLUX: 1, DRAG: 2}, {(None, 56), (1, 1), (2, 2)}),
        ({DRAG: 2}, {(1, None), (2, 2)}),
        ({DRAG: 2, FLUX: 1}, {(1, 1), (2, 2)}),
        ({CLEAR: 56, FLUX: 1}, {(None, 56), (1, 1), (2, None)}),
        ({"u(i) = u(i) - friction * u(i) * abs(u(i))": 3, "F(I)=H(I)*U(I) ! flux": 1}, {(1, 1), (2, 3)}),
        ({f"{FLUX}; {DRAG}": 2.5}, {(1, None), (2, None), (None, 2.5)}),
    ],
    ids=["added", "removed", "swapped", "replaced", "edited", "fused"],
)
def test_kernels_are_known_by_their_statements(tmp_path, later, expected):
    before = built(tmp_path / "before", {FLUX: 1, DRAG: 2})
    after = built(tmp_path / "after", later, "parallel loop gang vector")
    assert rows(before, after) == expected
    (change,) = compare_pairs([(before, after)])
    assert {tuple(side and side.time for side in (k.before, k.after)) for k in change.kernels} == expected


def test_a_finding_and_its_roofline_point_follow_their_loop(tmp_path):
    before = built(tmp_path / "before", {FLUX: 1, DRAG: 2})
    (change,) = compare_pairs([(before, built(tmp_path / "after", {CLEAR: 4, FLUX: 1}))])
    assert {(each.what, each.finding.label) for each in change.findings} == {
        ("went", "dyn::step#1"),
        ("came", "dyn::step#0"),
    }
    assert {(old.label, new.label) for old, new in change.moves} == {("dyn::step#0", "dyn::step#1")}


def test_without_the_source_only_its_launches_tell_a_kernel_whose_number_moved():
    old, new = {"f#0": 1, "f#1": 2}, {"f#0": 56, "f#1": 1, "f#2": 2}
    before, after = kernels("a", old, registers=[32, 40]), kernels("b", new, registers=[16, 32, 40])
    assert rows(before, after) == {(None, 56), (1, 1), (2, 2)}
    assert all(None in row for row in rows(kernels("a", old), kernels("b", new)))


@pytest.mark.parametrize(
    "others",
    [
        ["__flow_MOD_advect$_omp_fn$0", "__flow_MOD_advect$_omp_fn$1"],
        ["flow_advect_42_gpu", "flow_advect_57_gpu"],
        ["nvkernel_flow_advect__F1L40_2_", "nvkernel_flow_advect__F1L55_4_"],
        ["__omp_offloading_1_2__QMflowPadvect_l41", "__omp_offloading_1_2__QMflowPadvect_l56"],
    ],
)
def test_a_routines_loops_pair_across_compilers_in_source_order(others):
    cray = kernels("cray", {"advect$flow_$ck_L40_1": 2, "advect$flow_$ck_L55_3": 1})
    assert rows(cray, kernels("other", dict(zip(others, (3, 4), strict=True)))) == {(2, 3), (1, 4)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["flow::advect:40", "flow::advect:55"], ["flow::advect#0"]),
        (["ocean::step:10"], ["ice::step:10"]),
        (["ocean::step:10", "ice::step:10"], ["step:10"]),
        (["f#0", "f#1"], ["f#1", "f#2"]),
    ],
)
def test_loops_do_not_pair_by_guesswork(old, new):
    matched = match_kernels([kernels("a", dict.fromkeys(old, 1)), kernels("b", dict.fromkeys(new, 1))])
    assert [len(row) for row in matched] == [1] * (len(old) + len(new))


def test_a_routines_kernels_stand_beside_its_host_time():
    cray = kernels("cray", {"flux$dynamics_$ck_L40_1": 2, "flux$dynamics_$ck_L61_3": 1})
    nvidia = kernels("nvidia", {"dynamics_flux_41_gpu": 4, "dynamics_flux_62_gpu": 3})
    times = {"dynamics::flux": 50, "physics::flux": 9}
    host = variant(
        "host", [Region("region", name, name, metrics={"self_time": t}) for name, t in times.items()]
    )
    assert match_routines([nvidia, cray, host], {}) == {
        "dynamics::flux": {("cray", "kernel"): 3, ("nvidia", "kernel"): 7, ("host", "region"): 50},
        "physics::flux": {("host", "region"): 9},
    }


def test_threads_that_run_side_by_side_count_once():
    region = Region(
        "region", "f", "f", metrics={"self_time": 5}, workers={"self_time": {"thread 0": 3, "thread 1": 2}}
    )
    (spot,) = find_hotspots(make_run("run", "run", profile=Profile([region])))
    assert (spot.time, spot.share) == (3, 1)
