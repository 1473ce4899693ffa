import dataclasses
import subprocess

import pytest

from perfsweep.errors import ConfigError
from perfsweep.hardware import Cpu, Hardware
from perfsweep.profilers.registry import PROFILERS
from tests.profilers.running import AWKWARD, ECHO, H100, MI250X, after, echoed, request, run_pass
from tests.tools import needs

LIKWID, ON_GPU = PROFILERS["likwid"], PROFILERS["likwid_gpu"]


def groups(architecture, **fields):
    hardware = Hardware(Cpu(architecture=architecture))
    return [step.name for step in LIKWID.passes(request(hardware=hardware, **fields))]


def listing(*names, processor="zen3"):
    rows = "".join(f"{name:>10}\tSome counters\n" for name in names)
    return f"Group name\tDescription\n{'-' * 80}\n{rows}CPU short:\t{processor}\n"


@pytest.mark.parametrize(
    ("architecture", "has", "lacks"),
    [
        ("zen2", "MEM", "L2CACHE"),
        ("zen3", "MEM2", "MEM"),
        ("zen4", "NUMA", "MEM1"),
        ("zen5", "L2CACHE", "L2"),
        ("icx", "UPI", "NUMA"),
        ("SPR", "L3CACHE", "CACHE"),
        ("nvidia_grace", "FLOPS", "FLOPS_DP"),
    ],
)
def test_groups_are_those_that_the_processor_has(architecture, has, lacks):
    chosen = groups(architecture)
    assert has in chosen and lacks not in chosen
    assert len(chosen) <= LIKWID.most_passes({})


def test_what_likwid_lists_on_the_node_overrules_the_site_file():
    assert groups("SPR", listing=listing("TLB", "MEM2", "MEM1", "BRANCH")) == ["MEM1", "MEM2", "BRANCH"]


def test_gpu_groups_in_the_listing_are_not_taken_for_the_processors():
    text = "PerfMon " + listing("BRANCH") + "\nNvMon group name\tDescription\nFLOPS_DP\tFlops\n"
    assert groups("zen3", listing=text) == ["BRANCH"]


def test_a_group_that_the_processor_lacks_is_refused_with_the_nearest():
    with pytest.raises(ConfigError, match=r"no group MEM for this processor\. Did you mean 'MEM1'"):
        groups("zen3", listing=listing("MEM1", "BRANCH"), options={"groups": ["MEM"]})


def test_an_unknown_processor_is_refused_without_a_run():
    with pytest.raises(ConfigError, match="does not know the processor"):
        groups("", listing="No groups defined for nil\n")


def test_users_give_groups_in_any_case_or_lists_of_events():
    options = {"groups": ["branch", "RETIRED_INSTRUCTIONS:PMC0"], "markers": True}
    steps = LIKWID.passes(request(listing=listing("BRANCH"), options=options, threads=4))
    assert [(step.name, after(step.command, "-g")) for step in steps] == [
        ("BRANCH", "BRANCH"),
        ("events-2", "RETIRED_INSTRUCTIONS:PMC0"),
    ]
    assert "-m" in steps[0].command and after(steps[0].command, "-C") == "N:0-3"


def test_arguments_reach_the_program_unchanged_and_the_topology_is_kept(tmp_path):
    outcome = run_pass(LIKWID.passes(request([*ECHO, *AWKWARD]))[0], tmp_path)
    assert echoed(outcome.log) == AWKWARD
    assert [path.name for path in outcome.outputs] == ["counters.csv", "topology.txt"]


def test_a_program_without_markers_gives_no_outputs_although_likwid_exits_0(tmp_path):
    outcome = run_pass(LIKWID.passes(request(["true"], options={"markers": True}))[0], tmp_path)
    assert (outcome.status, outcome.outputs) == (0, [])
    assert "no marker region" in LIKWID.explain(outcome.log)


def test_only_one_rank_of_a_socket_counts_its_memory_traffic(tmp_path):
    counted = []
    for rank in range(2):
        asked = request(["true"], out=f"r{rank}", ranks=2, rank=rank, options={"groups": ["MEM1"]})
        outcome = run_pass(LIKWID.passes(asked)[0], tmp_path, out=asked.out)
        counted.append("DRAM_CHANNEL_0" in outcome.outputs[0].read_text())
    assert counted == [True, False]


@pytest.mark.parametrize(
    ("hardware", "start"), [(H100, "-G 0 -W FLOPS_DP -m"), (MI250X, "-I 0 -R VALU -m")], ids=["nvidia", "amd"]
)
def test_gpu_groups_count_marked_regions_on_device_0(hardware, start):
    step = ON_GPU.passes(request(hardware=hardware, uses_gpu=True))[0]
    assert step.command[1:6] == start.split()


@pytest.mark.parametrize("family", ["", "AMD Zen ", "AMD Zen3 ", "ARMv8 ", "Cavium/Marvell ", "Fujitsu "])
def test_an_unknown_processor_is_named_before_the_denied_access_that_follows(family):
    log = (
        f"ERROR - [./src/perfmon.c:perfmon_init_maps:1262] Unsupported {family}Processor\n"
        "ERROR - [./src/perfmon.c:perfmon_init:1994] Cannot get access to performance counters\n"
    )
    assert "does not know the processor" in LIKWID.explain(log)


@needs("likwid-perfctr")
def test_the_real_likwid_without_counter_access_is_explained(tmp_path):
    step = LIKWID.passes(request(["true"], options={"groups": ["BRANCH"]}))[0]
    # Direct access to the registers fails at once, where the daemon would wait for ten seconds.
    direct = dataclasses.replace(step, command=[step.command[0], "-M", "0", *step.command[1:]])
    outcome = run_pass(direct, tmp_path, environment={})
    if outcome.status == 0:
        pytest.skip("this machine grants LIKWID its counters")
    assert outcome.outputs == []
    known = "No groups" not in subprocess.getoutput("likwid-perfctr -a")
    assert ("Ask the site" if known else "does not know the processor") in LIKWID.explain(outcome.log)
