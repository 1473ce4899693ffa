import os
import re
import subprocess

import pytest

from perfsweep.errors import ConfigError
from perfsweep.hardware import Gpu, Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.profilers.interface import TracedKernel
from perfsweep.profilers.kernels import choose_kernels
from perfsweep.profilers.pmc_file import parse_pmc_file
from perfsweep.profilers.registry import PROFILERS
from tests.profilers.running import AWKWARD, ECHO, MI250X, after, echoed, request, run_pass

V1, V3 = PROFILERS["rocprof"], PROFILERS["rocprofv3"]
both = pytest.mark.parametrize("profiler", [V1, V3], ids=["v1", "v3"])
MI300 = Hardware(gpu=Gpu("amd", architecture="gfx942"))
KERNELS = [
    TracedKernel("advect$flow_$ck_L7_1.kd", "flow::advect:7", 20, 4.0),
    TracedKernel("void reduce<double, 4>(double*, int) [clone .kd]", "reduce", 20, 1.0),
    TracedKernel("tiny$flow_$ck_L90_2.kd", "flow::tiny:90", 1, 0.001),
]
USERS_FILE = """\
# Cache
pmc : TCC_HIT_sum, TCC_MISS_sum,   # trailing comment
pmc: SQ_WAVES
range: 1 : 4
gpu:
kernel: advect$flow, damp
"""


@both
@pytest.mark.parametrize("which", [0, 1], ids=["trace", "counters"])
def test_arguments_reach_the_program_unchanged(profiler, which, tmp_path):
    outcome = run_pass(profiler.passes(request([*ECHO, *AWKWARD]))[which], tmp_path)
    assert (outcome.status, echoed(outcome.log)) == (0, AWKWARD)


def test_the_stand_in_mangles_arguments_as_rocprof_does(tmp_path):
    step = V1.passes(request(["echo"]))[0]
    step.command.extend(AWKWARD[1:5])
    assert run_pass(step, tmp_path).log == "a b step xyz n=4\n"


@both
@pytest.mark.parametrize("hardware", [MI250X, MI300], ids=["gfx90a", "gfx942"])
def test_the_default_profile_takes_four_runs_and_never_counts_while_tracing(profiler, hardware):
    trace, *counting = profiler.passes(request(hardware=hardware))
    assert 1 + len(counting) <= profiler.most_passes({}) == 4
    assert trace.name == "trace" and "-i" not in trace.command
    assert counting and not [word for step in counting for word in step.command if word.endswith("-trace")]


@both
def test_a_chip_without_a_counter_table_is_still_traced(profiler):
    hardware = Hardware(gpu=Gpu("amd", architecture="gfx1100"))
    assert [step.name for step in profiler.passes(request(hardware=hardware))] == ["trace"]


@both
@pytest.mark.parametrize(("compiler", "switch"), [("ftn", "--hip-trace"), ("amdflang", "--hsa-trace")])
def test_the_trace_follows_the_api_that_the_runtime_calls(profiler, compiler, switch):
    assert switch in profiler.passes(request(compiler=compiler))[0].command


def test_rocprofv3_writes_a_database_from_rocm_7_on():
    (step,) = V3.passes(request(version="version: 1.0.0\n rocm_version: 7.0.1", options={"trace_only": True}))
    assert (after(step.command, "--output-format"), step.outputs) == ("rocpd", ["trace_results.db"])


@pytest.mark.parametrize(("version", "asks"), [("", False), ("rocm_version: 7.0.1", True)])
def test_an_old_rocprofv3_is_not_asked_for_a_counter_that_it_lacks(version, asks):
    _, *steps = V3.passes(request(hardware=MI300, version=version))
    assert any("TCC_BUBBLE_sum" in step.command for step in steps) == asks


def test_rocprof_counts_the_longest_kernels_by_names_without_spaces_or_commas():
    assert "kernel: advect$flow_$ck_L7_1 reduce\n" in V1.passes(request(kernels=KERNELS))[1].files["pmc.txt"]


def test_rocprofv3_matches_cray_names_literally():
    pattern = after(V3.passes(request(kernels=KERNELS))[1].command, "--kernel-include-regex")
    assert [bool(re.search(pattern, kernel.name)) for kernel in KERNELS] == [True, True, False]


def test_focus_chooses_by_label_in_any_case_and_names_the_nearest_kernel():
    step = V1.passes(request(kernels=KERNELS, focus=["FLOW::TINY"]))[1]
    assert step.files["pmc.txt"].endswith("kernel: tiny$flow_$ck_L90_2\n")
    with pytest.raises(ConfigError, match=r"matches no kernel.*Did you mean 'reduce'"):
        V1.passes(request(kernels=KERNELS, focus=["redcue"]))


def test_rocprof_runs_each_line_of_a_users_file_with_its_filters():
    _, *steps = V1.passes(request(kernels=KERNELS, options={"pmc_file": USERS_FILE}))
    filters = "range: 1:4\nkernel: advect$flow damp\n"
    assert [step.files["pmc.txt"] for step in steps] == [
        f"pmc: TCC_HIT_sum TCC_MISS_sum\n{filters}",
        f"pmc: SQ_WAVES\n{filters}",
    ]


@pytest.mark.parametrize(
    ("span", "launches"), [("1:4", "[1-4]"), ("7", "[1-8]"), ("0:0", "[1-1]"), ("3:", None)]
)
def test_rocprofv3_gets_a_files_filters_on_its_command_line(span, launches):
    step = V3.passes(request(options={"pmc_file": USERS_FILE.replace("1 : 4", span)}))[1]
    option = "--kernel-iteration-range"
    assert (after(step.command, option) if option in step.command else None) == launches
    assert after(step.command, "--kernel-include-regex") == "(advect[$]flow|damp)"


def test_a_file_saved_on_windows_reads_the_same():
    assert parse_pmc_file("\ufeff" + USERS_FILE.replace("\n", "\r\n")) == parse_pmc_file(USERS_FILE)


@both
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pmc: SQ_WAVES\nkernal: a", "line 2: unknown key 'kernal'. Did you mean 'kernel'"),
        ("pmc: SQ_WAVES\n\nrange: 1-4", "line 3: cannot read 'range: 1-4'"),
        ("pmc:", "line 1: cannot read"),
        ("# nothing", "has no `pmc:` line"),
        ("pmc: SQ_WAVES\npmc: Wavefrnts Bogus", "line 2: .*Wavefrnts.*Bogus"),
    ],
)
def test_a_bad_file_is_refused_before_any_job(profiler, text, message):
    with pytest.raises(ConfigError, match=message):
        profiler.check_options({"pmc_file": text}, MI250X, Knowledge())


def test_counters_that_gfx942_lacks_give_way_to_their_base_counters():
    text = "pmc: L2CacheHit MemUnitBusy MemUnitStalled WriteUnitStalled LDSBankConflict"
    _, *steps = V1.passes(request(hardware=MI300, options={"pmc_file": text}))
    counted = {name for step in steps for name in step.files["pmc.txt"].split()}
    assert {"TCC_HIT_sum", "TCC_MISS_sum", "SQ_LDS_BANK_CONFLICT"} <= counted
    assert not counted & {"L2CacheHit", "WriteUnitStalled", "LDSBankConflict"}
    assert len(V1.passes(request(options={"pmc_file": text}))) == 2


@both
def test_extra_counters_are_added_within_the_promised_runs(profiler):
    options = {"counters": ["SPI_VWC_CSC_WR", "SQ_INSTS_SMEM"]}
    _, *steps = profiler.passes(request(options=options))
    words = {word for step in steps for word in (*step.command, *step.files.get("pmc.txt", "").split())}
    assert set(options["counters"]) <= words
    assert len(steps) < profiler.most_passes(options)


def test_rocprofv3_gets_no_input_file():
    _, *steps = V3.passes(request())
    assert all("--pmc" in step.command and "-i" not in step.command and not step.files for step in steps)


def test_a_collective_is_not_counted_however_long_it_takes():
    collective = TracedKernel("ncclDevKernel_AllReduce_Sum_f64_RING_LL", "nccl", 20, 9000.0)
    assert choose_kernels(request(kernels=[collective, *KERNELS])) == KERNELS[:2]


def test_rocm_6_4_is_told_from_6_3_by_its_installation(tmp_path):
    for name, text in {"bin/rocprofv3": "#!/bin/sh\nexit 2\n", ".info/version": "6.4.1-83\n"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.defpath}"}
    version = subprocess.check_output(PROFILERS["rocprofv3"].version_command, env=env, text=True)
    mi300 = Hardware(gpu=Gpu("amd", architecture="gfx942"))
    passes = [PROFILERS["rocprofv3"].passes(request(hardware=mi300, version=each)) for each in (version, "")]
    assert ["TCC_BUBBLE" in repr(each) for each in passes] == [True, False]
