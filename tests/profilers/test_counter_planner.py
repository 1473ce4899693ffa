import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfsweep.errors import ConfigError
from perfsweep.knowledge.library import Knowledge
from perfsweep.profilers.counters.amd import MOST_PASSES, plan_lines, plan_passes
from perfsweep.profilers.counters.packing import Group, pack

KNOWLEDGE = Knowledge()
CHIPS = ("gfx90a", "gfx942")
LIMITS = {"SQ": 8, "TCC": 4, "TCP": 4, "TA": 2, "TD": 2, "SPI": 2, "GRBM": 2, "CPC": 2, "CPF": 2, "TCA": 2}
TABLE = KNOWLEDGE.topic("counters")["gfx90a"]
BASE = [
    f"{prefix}_{name}"
    for prefix, names in TABLE["base"].items()
    for name in names
    if not name.startswith(("ACCUM_PREV", "EA_"))
]
CASE = Path(__file__).parents[1] / "samples" / "cases" / "rocprof-unknown-counter" / "counters.txt"
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def slots(names):
    """A derived counter's inputs stand beside it in a pass, so the base counters tell all."""
    base = {name.removesuffix("_sum") for name in names if name not in TABLE["derived"]}
    return Counter(re.sub("^SQC", "SQ", name).partition("_")[0] for name in base)


def within_limits(passes):
    return all(count <= LIMITS[block] for names in passes for block, count in slots(names).items())


@pytest.mark.parametrize("chip", CHIPS)
def test_a_trace_and_three_passes_collect_every_group_whole(chip):
    passes = plan_passes(chip, KNOWLEDGE)
    assert len(passes) == MOST_PASSES == 3
    assert within_limits(passes)
    usual = [{name.replace("TCC_EA0_", "TCC_EA_") for name in names} for names in passes]
    for group in KNOWLEDGE.topic("counters")[chip]["groups"].values():
        assert any(names >= set(group) for names in usual), group


def test_each_chip_gets_its_own_spelling():
    old, new = ({name for names in plan_passes(chip, KNOWLEDGE) for name in names} for chip in CHIPS)
    assert "TCC_EA_RDREQ_sum" in old - new
    assert {"TCC_EA0_RDREQ_sum", "TCC_BUBBLE_sum"} <= new - old
    assert plan_passes("gfx940:xnack-", KNOWLEDGE) == plan_passes("gfx942", KNOWLEDGE)


@seeded
@given(st.sampled_from(CHIPS), st.lists(st.sampled_from(BASE), max_size=40))
def test_extra_counters_are_all_collected_within_the_limits(chip, extra):
    passes = plan_passes(chip, KNOWLEDGE, extra)
    assert within_limits(passes)
    assert set(extra) <= {name for names in passes for name in names}
    assert len(passes) <= MOST_PASSES + len(extra)
    for default, names in zip(plan_passes(chip, KNOWLEDGE), passes, strict=False):
        assert names[: len(default)] == default


@seeded
@given(st.lists(st.sampled_from(BASE), min_size=1, max_size=60))
def test_a_line_of_base_counters_takes_no_more_passes_than_its_fullest_block_needs(line):
    passes = plan_lines([line], "gfx90a", KNOWLEDGE)
    assert within_limits(passes)
    assert len(passes) == max(-(-count // LIMITS[block]) for block, count in slots(line).items())


@seeded
@given(
    st.lists(
        st.frozensets(st.tuples(st.sampled_from("AB"), st.sampled_from("uvwxyz")), max_size=3), max_size=20
    )
)
def test_packing_never_splits_a_group_or_overfills_a_block(wanted):
    passes = pack([Group(slots=group) for group in wanted], {"A": 3, "B": 4})
    for one in passes:
        used = Counter(block for block, _ in one.slots)
        assert used["A"] <= 3
        assert used["B"] <= 4
    assert all(any(group <= one.slots for one in passes) for group in wanted)


def test_derived_counters_that_gfx942_lacks_are_replaced_by_their_inputs():
    line = CASE.read_text().split()[1:]
    (accepted,), (replaced,) = (plan_lines([line], chip, KNOWLEDGE) for chip in CHIPS)
    assert set(line) <= set(accepted)
    assert slots(accepted) == slots(replaced) == {"TCC": 3, "TA": 1, "TCP": 1, "SQ": 1, "GRBM": 1}
    assert not {"L2CacheHit", "WriteUnitStalled", "LDSBankConflict"} & set(replaced)
    assert {"TCC_HIT_sum", "TCC_MISS_sum", "TCC_EA0_WRREQ_STALL_sum", "SQ_LDS_BANK_CONFLICT"} <= set(replaced)


def test_an_accumulator_stays_behind_its_counter_and_alone_in_its_pass():
    line = ["SQ_LEVEL_WAVES", "SQ_ACCUM_PREV_HIRES", "SQ_INST_LEVEL_LDS", "SQ_ACCUM_PREV_HIRES"]
    assert plan_lines([line], "gfx90a", KNOWLEDGE) == [line[:2], line[2:]]


def test_every_unknown_counter_is_named():
    with pytest.raises(ConfigError, match=r"no counter SQ_WAVS, FlatLDSInsts\. Did you mean 'SQ_WAVES'"):
        plan_lines([["SQ_WAVS", "VALUBusy"], ["FlatLDSInsts"]], "gfx942", KNOWLEDGE)


def test_an_unknown_architecture_is_refused():
    with pytest.raises(ConfigError, match=r"'gfx1100'.*gfx90a, gfx942"):
        plan_passes("gfx1100", KNOWLEDGE)
