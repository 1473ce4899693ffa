import shutil

import pytest

from perfsweep.table.folders import read_folder
from tests.readers.gpu import SAMPLES
from tests.table.made import join, kernels_of

HEADER = "Index,KernelName,gpu-id,queue-id,queue-index,pid,tid,grd,wgr,lds,scr,vgpr,sgpr,fbar,sig,obj"


def write_trace(path, nanoseconds=1000):
    """rocprof's dispatches: two launches of `step`."""
    rows = [
        f'{n},"step.kd",0,0,{n},1,1,256,256,0,0,8,8,0,0x0,0x1,{start - 9},{start},{end},{end + 9}'
        for n, start in enumerate((10**6, 2 * 10**6))
        if (end := start + nanoseconds)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([f"{HEADER},DispatchNs,BeginNs,EndNs,CompleteNs", *rows, ""]))


def kernel_times(readings):
    return [
        (r.rank, r.value) for one in readings for r in one.records if (r.kind, r.metric) == ("kernel", "time")
    ]


def test_bad_and_unknown_files_are_reported_and_the_rest_are_read(tmp_path):
    write_trace(tmp_path / "deep" / "down" / "results.csv")
    (tmp_path / "cut.csv").write_text(f'{HEADER},SQ_WAVES\n0,"step.kd",0,0\n')
    (tmp_path / "notes.txt").write_text("Remember the milk.\n")
    (tmp_path / "gone").symlink_to("nowhere")
    (tmp_path / ".DS_Store").write_bytes(b"\0\1")
    readings, problems = read_folder(tmp_path)
    assert kernel_times(readings) == [(None, 2e-6)]
    assert [(problem.file.name, problem.line) for problem in problems] == [
        ("cut.csv", 2),
        ("gone", None),
        ("notes.txt", None),
    ]


@pytest.mark.parametrize("name", ["", "missing"])
def test_an_empty_or_missing_folder_is_a_problem(tmp_path, name):
    readings, (problem,) = read_folder(tmp_path / name)
    assert (readings, problem.file) == ([], tmp_path / name)


def test_links_lead_to_each_file_once(tmp_path):
    write_trace(tmp_path / "results.csv")
    (tmp_path / "loop").symlink_to(".")
    (tmp_path / "same.csv").symlink_to("results.csv")
    assert len(read_folder(tmp_path)[0]) == 1


def test_a_trace_and_its_summary_count_once(tmp_path):
    write_trace(tmp_path / "results.csv")
    summary = '"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n"step.kd",2,2000,1000,100.0\n'
    (tmp_path / "results.stats.csv").write_text(summary)
    readings, problems = read_folder(tmp_path)
    assert (len(readings), problems) == (2, [])
    assert kernel_times(join(*readings).readings) == [(None, 2e-6)]


@pytest.mark.parametrize(
    ("names", "ranks"),
    [
        (("result-117-0.csv", "result-117-1.csv"), [0, 1]),
        (("rank_4/results.csv", "rank_12/results.csv"), [4, 12]),
        (("run0.csv", "run1.csv"), [None, None]),
        (("size512.csv", "size1024.csv"), [None, None]),
    ],
)
def test_ranks_are_read_from_file_names(tmp_path, names, ranks):
    for name, nanoseconds in zip(names, (10_000, 30_000), strict=True):
        write_trace(tmp_path / name, nanoseconds)
    readings, _ = read_folder(tmp_path)
    assert [rank for rank, _ in kernel_times(readings)] == ranks
    assert kernels_of(join(*readings))["step"].metrics["time"] == pytest.approx(
        20e-6 if None in ranks else 40e-6
    )


def test_a_benchmark_beside_a_profile_gives_a_ceiling_but_not_the_time(tmp_path):
    for name in ("likwid/bench.txt", "perf/stat.txt"):
        shutil.copy(SAMPLES / name, tmp_path)
    alone, both = (join(*read_folder(path)[0]) for path in (tmp_path / "stat.txt", tmp_path))
    assert both.program.metrics["time"] == alone.program.metrics["time"]
    assert "likwid-bench" in {ceiling.origin for ceiling in both.ceilings}
