"""Whole studies for the shipped sites, through stand-ins, and for the CPU profilers that are really here."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.pipeline.harness import Study, needs_gfortran
from tests.standins import STANDINS

needs_modules = pytest.mark.skipif(
    not shutil.which("modulecmd"), reason="environment-modules is not installed"
)
pytestmark = needs_gfortran

ARGUMENTS = ["8 8 1", "a   b", "step$flow_mod_$ck_L40_1", 'x"y"z', "n=`echo 4`"]
APPLICATION = f"""\
applications:
  flow:
    source: flow
    build: $FC $FFLAGS -o flow flow.f90 $LDFLAGS
    binary: flow
    args: {json.dumps(ARGUMENTS)}
    figures:
      checksum: {{pattern: 'checksum =\\s*(\\S+)', agree: {{rtol: 1.0e-12}}}}
experiments:
"""
ADVECT = "flow::advect:7"
SETUPS = ["cpu_serial", "cpu_parallel", "gpu_serial", "gpu_parallel"]
#: What the stand-ins of both vendors count for that kernel, over its 20 launches.
KERNEL_METRICS = {
    "flops_fp64": 256e6,
    "memory_bytes": 80e6,
    "arithmetic_intensity": 3.2,
    "l2_hit_ratio": 0.75,
    "lane_utilisation": 0.25,
}


def flow_study(folder, site, experiments, tools=()):
    study = Study(folder / "study", {"MODULEPATH": str(STANDINS / "modulefiles")})
    study.env["PATH"] = os.pathsep.join(
        [*(str(STANDINS / "bin" / name) for name in tools), study.env["PATH"]]
    )
    shutil.copytree(STANDINS / "flow", study.folder / "flow")
    common = "application: flow, threads: [2], repeats: 1, warmup: 0, ceilings: false"
    entries = "".join(f"  {name}: {{{common}, {settings}}}\n" for name, settings in experiments.items())
    study.configure(f"site: {site}\n{APPLICATION}{entries}")
    return study


def values(study, run, **columns):
    """By metric, the rows of one run that have these columns."""
    rows = (row for row in study.measurements() if (columns | {"run": run}).items() <= row.items())
    return {row["metric"]: float(row["value"]) for row in rows if row["metric"] and row["value"]}


def only(found, expected):
    return {name: found.get(name) for name in expected}


def remarks(study, run):
    rows = (row for row in study.measurements() if row["run"] == run and row["region"].lower() == "advect")
    return {(row["metric"], row["location"].rpartition(":")[2]) for row in rows}


def found_patterns(study, run):
    findings = (each for each in study.findings() if each["run"] == run and "advect" in each["region"])
    return {each["pattern"] for each in findings if each["status"] == "found"}


def builds(study):
    paths = study.results.glob("store/builds/*/*/record.json")
    provenances = (json.loads(path.read_text())["provenance"] for path in paths)
    return {each["flags"]: each["modules"] for each in provenances}


@needs_modules
class TestLumi:
    @pytest.fixture(scope="class")
    @classmethod
    def lumi(cls, tmp_path_factory):
        experiments = {
            "main": "profilers: [rocprofv3, likwid]",
            "old": "profilers: [rocprof], setups: [gpu_serial], debug: true, env: {CASE: old}",
        }
        study = flow_study(tmp_path_factory.mktemp("lumi"), "lumi-g", experiments, ["likwid"])
        study.snakemake()
        return study

    def test_all_four_setups_are_built_by_ftn_and_agree(self, lumi):
        rows = [lumi.row(experiment="main", setup=setup) for setup in SETUPS]
        assert [(row["status"], row["compiler"]) for row in rows] == [("ok", "ftn")] * 4

    def test_only_gpu_setups_have_the_accelerator_module(self, lumi):
        modules = builds(lumi)
        assert modules["-O3 -G2 -homp -hnoacc -hlist=m"].endswith("unload craype-accel-amd-gfx90a")
        assert "module load craype-accel-amd-gfx90a" in modules["-O3 -G2 -hacc -homp -hlist=m"]

    def test_listings_become_remarks(self, lumi):
        assert remarks(lumi, "main/cpu_serial/build") == {("vectorised", "8")}
        assert remarks(lumi, "main/gpu_serial/build") == {("offloaded", "7")}

    @pytest.mark.parametrize(
        ("run", "tool"), [("main/gpu_serial", "rocprofv3"), ("old/gpu_serial", "rocprof")]
    )
    def test_the_trace_gives_times_and_the_counters_give_metrics(self, lumi, run, tool):
        traced = values(lumi, f"{run}/{tool}-trace", label=ADVECT)
        assert (traced["calls"], traced["time"]) == (20, pytest.approx(4e-3))
        assert only(values(lumi, run, label=ADVECT), KERNEL_METRICS) == pytest.approx(KERNEL_METRICS)
        assert "divergent_branching" in found_patterns(lumi, run)

    def test_likwid_adds_threads_and_both_halves_of_the_memory_channels(self, lumi):
        expected = {"flops": 60e6, "memory_bytes": 38.4e6, "cpi": 0.5, "l1_miss_ratio": 0.1}
        found = values(lumi, "main/cpu_parallel/threads=2", tool="likwid")
        assert only(found, expected) == pytest.approx(expected)

    def test_the_program_gets_its_arguments_under_every_profiler(self, lumi):
        logs = list(lumi.results.glob("store/raw/*/*/*/*/stdout.txt"))
        assert {"likwid", "rocprof", "rocprofv3"} <= {log.parts[-3].partition("-")[0] for log in logs}
        for log in logs:
            assert re.findall(r"(?m)^argument \[(.*)\]$", log.read_text()) == ARGUMENTS

    def test_the_debug_run_tells_bytes_by_line(self, lumi):
        assert any(flags.startswith("-G0 -O0") and "-hdisplay_opt" in flags for flags in builds(lumi))
        assert values(lumi, "old/gpu_serial/debug", kind="transfer", location="flow.f90:7")["bytes"] == 2e6
        assert lumi.row(experiment="old", setup="gpu_serial")["repeats"] == "1"


@needs_modules
class TestMareNostrum:
    @pytest.fixture(scope="class")
    @classmethod
    def acc(cls, tmp_path_factory):
        experiments = {
            "main": "profilers: [nsys, ncu]",
            "denied": "setups: [gpu_serial], debug: true, env: {STANDIN_DENY_COUNTERS: 1}",
        }
        site = "{extends: marenostrum5-acc, profilers: [nsys, ncu]}"
        study = flow_study(tmp_path_factory.mktemp("acc"), site, experiments, ["nvidia-driver"])
        study.snakemake()
        return study

    def test_all_four_setups_are_built_by_nvfortran_and_agree(self, acc):
        rows = [acc.row(experiment="main", setup=setup) for setup in SETUPS]
        assert [(row["status"], row["compiler"]) for row in rows] == [("ok", "nvfortran")] * 4
        assert any("-acc=gpu -mp -gpu=cc90,lineinfo" in flags for flags in builds(acc))

    def test_the_compilers_remarks_are_kept(self, acc):
        assert {("implicit_copy", "7"), ("offloaded", "7")} <= remarks(acc, "main/gpu_serial/build")

    def test_nsys_gives_times_and_ncu_gives_metrics(self, acc):
        kernel = {"region": "flow_advect_7_gpu"}
        traced = values(acc, "main/gpu_serial/nsys-trace", **kernel)
        assert (traced["calls"], traced["time"]) == (20, pytest.approx(4e-3))
        assert values(acc, "main/gpu_serial/nsys-trace", label="host to device")["bytes"] == 2e6
        assert only(values(acc, "main/gpu_serial", **kernel), KERNEL_METRICS) == pytest.approx(KERNEL_METRICS)
        assert "divergent_branching" in found_patterns(acc, "main/gpu_serial")

    def test_denied_counters_are_not_measured_and_cost_neither_the_time_nor_the_trace(self, acc):
        assert acc.row(experiment="denied", setup="gpu_serial")["status"] == "ok"
        assert values(acc, "denied/gpu_serial/nsys-trace", kind="program")["kernel_time"] == pytest.approx(
            4.4e-3
        )
        assert values(acc, "denied/gpu_serial", tool="ncu") == {}
        assert "ERR_NVGPUCTRPERM" in (acc.results / "report.html").read_text()

    def test_debug_flags_that_the_release_rejects_give_way(self, acc):
        flags = next(flags for flags in builds(acc) if "-gpu=debug" in flags).split()
        assert {"-C", "-Minform=inform", "-Minfo=all"} <= set(flags) and "-Wextra" not in flags
        assert values(acc, "denied/gpu_serial/debug", kind="kernel", location="flow.f90:7")["calls"] == 20


class TestRealTools:
    @pytest.fixture(scope="class")
    @classmethod
    def here(cls, tmp_path_factory):
        site = "{compiler: gfortran, profilers: [perf, likwid]}"
        study = flow_study(tmp_path_factory.mktemp("here"), site, {"main": "setups: [cpu_serial]"})
        # Long enough for a few hundred samples, nearly all of them in one routine's own code.
        study.edit("1.0d-3 * sin(u(i))", "1.0d-3 / sqrt(u(i) + sqrt(u(i) + 1))", "flow/flow.f90")
        study.edit("i = 1, 20", "i = 1, 400", "flow/flow.f90")
        study.edit("$FFLAGS", "$FFLAGS -O1 -fno-inline")
        study.snakemake()
        return study

    def test_perf_finds_the_hot_routine(self, here):
        if subprocess.run("perf stat -e cpu-clock true", shell=True, capture_output=True).returncode:
            pytest.skip("perf is missing or denied")
        rows = [row for row in here.measurements() if (row["tool"], row["metric"]) == ("perf", "self_time")]
        hottest = max(rows, key=lambda row: float(row["value"]))
        assert hottest["label"] == "flow::advect"
        assert float(hottest["value"]) > 0.5 * sum(float(row["value"]) for row in rows)

    @pytest.mark.skipif(not shutil.which("likwid-perfctr"), reason="LIKWID is not installed")
    def test_likwid_without_counters_is_not_measured_and_no_failure(self, here):
        (outcome,) = here.records("likwid-*/outcome.*")
        if outcome["status"] == "ok":
            pytest.skip("LIKWID runs on this machine")
        assert outcome["status"] == "not_measured"
        assert re.search("Ask the site|Load a newer one", outcome["reason"])
        assert here.row(setup="cpu_serial")["status"] == "ok"
        assert [row for row in here.measurements() if row["tool"] == "likwid"] == []
