"""No loop whose order matters is proved parallel, and plain ones are."""

from pathlib import Path

import pytest

from tests.fortran.proving import entry_text, marked_loop

ENTRIES = [
    each.partition("\n") for each in Path(__file__).with_name("loops.txt").read_text().split("\n== ")[1:]
]


def judged(entry):
    return marked_loop(*entry_text(entry, "case"))[1]


@pytest.mark.parametrize(("head", "_", "entry"), ENTRIES, ids=[head.split()[0] for head, _, _ in ENTRIES])
def test_a_loop_is_judged_as_it_is_labelled(head, _, entry):
    judgement, truth = judged(entry), head.split()[1]
    if truth == "par":
        assert judgement.verdict == "yes" or judgement.is_conditional
    else:
        assert (judgement.verdict == "yes") == (truth == "yes")


@pytest.mark.parametrize(
    ("statement", "conditions"),
    [
        ("ts(i, krhs) = ts(i, krhs) + ts(i - 1, kmm)", ["`kmm` differs from `krhs`"]),
        (
            "ts(i, krhs) = ts(i + 1, kbb) - ts(i - 1, kmm)",
            ["`kbb` differs from `krhs`", "`kmm` differs from `krhs`"],
        ),
        ("ts(i, krhs) = ts(i - 1, krhs) + ts(i - 1, kmm)", [None]),
        ("ts(i, krhs) = ts(i, kmm)", []),
    ],
)
def test_time_levels_make_a_loop_parallel_on_a_condition(statement, conditions):
    text = f"subroutine step(ts, kbb, kmm, krhs)\nreal ts(0:99, 3)\ndo i = 1, 98 !@\n{statement}\nend do\nend"
    obstacles = marked_loop(text)[1].obstacles
    assert [each.condition and each.condition.text for each in obstacles] == conditions


def test_a_value_that_no_clause_reaches_is_an_obstacle():
    (entry,) = (entry for head, _, entry in ENTRIES if head.startswith("module_scalar_read_by_callee"))
    assert [each.why for each in judged(entry).obstacles] == [
        "each iteration needs its own `temp`, and no clause can give it one"
    ]


@pytest.mark.parametrize(
    ("declaration", "flags", "size"),
    [
        ("integer(8)", [], 8),
        ("integer*2", [], 2),
        ("integer(selected_int_kind(12))", [], 8),
        ("real", [], 4),
        ("real", ["-fdefault-real-8"], 8),
        ("real(kind=selected_real_kind(12, 307))", [], 8),
        ("complex(kind(1d0))", [], 16),
        ("real(elsewhere)", [], None),
    ],
)
def test_the_size_of_an_element(declaration, flags, size):
    loop, _ = marked_loop(
        f"subroutine fill(x)\nuse unseen, only: elsewhere\n{declaration} :: x(9)\nx = 0 !@\nend", flags
    )
    assert [path[-1].type.bytes for path in loop.effects.writes] == [size]


def test_a_name_is_looked_up_once_in_each_module_of_a_long_chain():
    """Along each path of `use` statements, this would never end."""
    uses = ["".join(f"use m{other}\n" for other in range(max(0, k - 3), k)) for k in range(81)]
    modules = "".join(f"module m{k}\n{uses[k]}end module\n" for k in range(80))
    routine = f"subroutine s(a)\n{uses[80]}real a(9)\ndo i = 1, 9 !@\na(i) = sqrt(a(i))\nend do\nend"
    assert marked_loop(modules + routine)[1].verdict == "yes"
