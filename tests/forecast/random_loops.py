"""Seeded loops over the data of world.f90. Nothing here knows which of them are parallel."""

import random
import re
from pathlib import Path

#: {i} is the index of one of the loops.
SUBSCRIPTS = [
    *["{i}"] * 14,
    *(
        "{i} + 1",
        "{i} - 1",
        "2 * {i}",
        "2 * {i} + 1",
        "3",
        "{i} + lag",
        "{i} + zero",
        "{i} + one",
        "map({i})",
    ),
    *(
        "wide + 1 - {i}",
        "m",
        "max({i} - 1, 1)",
        "({i} + 1) / 2",
        "kb",
        "one * {i}",
        "{i} + wide",
        "mod({i}, 3)",
    ),
]
#: Names that may be the same memory stand together. {s} is a subscript, and {j} that of the outer loop.
FAMILIES = [
    ["a({s})", "b({s})"],
    ["a({s})", "renamed({s})", "shifted({s})"],
    ["e1({s})", "e2({s})"],
    ["cm({s})", "other({s})"],
    ["ta({s})", "p({s})"],
    ["c({s})%h", "c({s})%q", "c({s})%up%h", "pc%h"],
    ["levels({s}, kb)", "levels({s}, kn)", "levels({s}, ka)"],
    *[["u({s}, {j})", "v({s}, {j})"]] * 6,
    ["u({s}, {s})", "u({j}, {s})"],
]
SCALARS = ["t", "t", "s", "g", "w(1)", "w(2)", "d%x"]
#: {r} reads a place.
VALUES = [
    *["{r}", "x({s})", "x({s}) + {r}"] * 6,
    *("twice({r})", "depth()", "behind({s})", "half({r})", "peek({s})", "sum(w)", "w(map({s}))", "dble(m)"),
    *("sum(a({s}:wide))", "maxval(u(1:3, {j}))", "sum([(b(k), k = 1, 2)])", "merge({r}, 1d0, x({s}) > 2)"),
]
#: {p} is a place, {t} a scalar, {v} a value, {c} a condition, and {b} a statement.
STATEMENTS = [
    *["{p} = {v}"] * 14,
    *["{t} = {v}\n{p} = {t}", "{t} = {t} + {v}", "{t} = {v}"] * 3,
    *("{t} = max({t}, {v})", "{t} = {v} - {t}", "{t} = {t} - {v}", "if (x({s}) > {t}) {t} = x({s})"),
    *("whole = whole + {v} / 2 - 1", "big = big + map({s})", "single = single + narrow({s})", "m = {i} + 1"),
    *("m = mod(m + 1, 5)", "call set(m, {i})", "b(3) = b(3) + {v}", "b(kb) = min(b(kb), {v})"),
    *("if ({c}) then\n{b}\nend if", "if ({c}) then\n{b}\nelse\n{b}\nend if", "if ({c}) cycle"),
    "if ({c}) then\n{t} = {v}\nelse\n{t} = 1\nend if\n{p} = {t}",
    "if (x({i}) > 2) {t} = {v}\n{b}\nif (x({i}) > 2) {p} = {t}",
    "select case (map({i}))\ncase (1)\n{b}\ncase (2:)\n{b}\nend select",
    "do k = 1, {n}\nw(k) = {v}\nend do\n{p} = {w}",
    "w(1:{n}) = {v}\n{p} = {w}",
    "call fill(w, {n}, {v})\n{p} = {w}",
    "w(1) = {v}\ndo k = 2, {n}\nw(k) = w(k - 1) + 1\nend do\n{p} = {w}",
    "do k = 1, {n}\n{t} = {v}\nend do\n{p} = {t}",
    "{t} = 0\ndo k = 1, wide\n{t} = {t} + u(k, {j})\nend do\n{p} = {t}",
    "do k = 1, wide\n{t} = u(k, {j}) + 1\nv(k, {j}) = {t}\nend do",
    "where (u(1:4, {j}) > 1) w = {v}\n{p} = {w}",
    "forall (k = 1:4) w(k) = u(k, {j})\n{p} = {w}",
    *("call put({p}, {v})", "call put_if({p}, {v})", "call put_if({t}, {v})\n{p} = {t}"),
    *("call add({v}, total={t})", "call add({v}, scale={t})", "call add({v})", "call raise({p})"),
    *("call fill(a({s}), 1 + zero, {v})", "call fill(u(1, {j}), {rows}, {v})", "call fill(a({s}), 2, {v})"),
    *(
        "call fill(w(1:3:2), 2, {v})\n{p} = {w}",
        "call fill(u({s}, 1:4), 4, {v})",
        "call bump(a({i}:{i} + 1))",
    ),
    *("call bump(u(:, {j}))", "call bump(b(2 * {i}:2 * {i} + 1))", "call two_columns(u(-4, {j}), {rows})"),
    *("call raise(u(1:3, {j}))", "call chain(u(1:2, {j}))", "u(1:wide, {j}) = v(1:wide, {j} - 1)"),
    *("call any_kind%apply({p})", "call one_kind%apply({p})", "call adjust({p})", "call adjust(narrow({s}))"),
    *("d = d + {r}", "means({s}) = means({s}) + {r}", "means({s}) = {v}", "c({s}) = c({s})"),
    "block\nreal(8) :: t\nt = 1\nt = {v}\n{p} = t\nend block",
    "associate (near => {p})\nnear = {v}\nend associate",
    "pc => c({s})\npc%q = {v}",
]
CHOICES = {
    "c": ["x({s}) > 2", "{i} == 2", "lag == 0", "scheme == 1", "{r} > 3", "zero > 0"],
    "n": ["4", "4", "3", "map({i})", "zero", "2 + one"],
    "w": ["sum(w)", "w(1)", "w(3)", "sum(w(1:3))", "w(map({i}))"],
    "rows": ["45", "4", "46"],
    "v": VALUES,
    "b": ["{p} = {v}", "{t} = {v}", "{t} = {t} + {v}"],
}
BOUNDS = ["1, {}", "1, {}", "1, {}", "{}, 1, -1", "1, {}, 2", "2, {} - 1", "1, {}, one", "1, zero * {}"]
#: Each replaces a default.
SETTINGS = [
    *[""] * 3,
    "text = '1 2'\nread (text, *) lag, scheme",
    "text = '&given lag=1 /'\nread (text, nml=given)",
    "call set(lag, one)\ncall set(scheme, 2)",
]
NOTED = ["t", "s", "sum(w)", "d%x", "dble(m)", "dble(i)", "dble(j)", "dble(k)"]
_HEAD = """\
subroutine loop{}
use world
use world, only: a, renamed => a
implicit none
integer :: i, j, k, m, lag, scheme, whole
integer(8) :: big
real(8) :: t, s, w(4), behind, half
real(8), external :: peek
real(4) :: single
type(mean) :: d
character(20) :: text
namelist /given/ lag
behind(i) = a(i - 1)
half(t) = t / 2
call reset
i = 1; j = 1; k = 1; m = 2; lag = 0; scheme = 1; whole = 0; big = 0
t = 1; s = 2; w = 3; single = 0; d%x = 0"""


def program(seed, count):
    """Its text, and the number of the first line that is generated."""
    chance, world = random.Random(seed), Path(__file__).with_name("world.f90").read_text()
    routines = [_routine(number, chance) for number in range(count)]
    calls = [f"call loop{number}" for number in range(count)]
    return world + "\n".join([*routines, *calls, "end", ""]), world.count("\n") + 1


def _routine(number, chance):
    indices = chance.choice(["i", "i", "j", "ji"])
    places = [place for family in chance.sample(FAMILIES, 2) for place in family]
    body = [
        _filled(each, chance, indices, places) for each in chance.choices(STATEMENTS, k=chance.randint(1, 2))
    ]
    heads = [
        f"do {each} = {chance.choice(BOUNDS).format('wide' if each == 'i' else 'n')}" for each in indices
    ]
    lines = [*heads, *body, *["end do"] * len(indices)]
    if "shifted" in "".join(body):
        lines = ["associate (shifted => a(-4:40))", *lines, "end associate"]
        lines = [line.replace("shifted(", "shifted(4 + ") for line in lines]
    noted = [*chance.sample(NOTED, chance.choice([0, 0, 1, 3])), "dble(whole + big + single)"]
    ending = [*(f"call note({each})" for each in noted), f"call show({number})", "end"]
    return "\n".join([_HEAD.format(number), chance.choice(SETTINGS), *lines, *ending])


def _filled(pattern, chance, indices, places):
    scalar = chance.choice(SCALARS)
    outer = [indices[0]] * 8 + [f"{indices[0]} - 1", "2"]
    options = CHOICES | {"t": [scalar], "i": [indices[-1]], "j": outer, "s": SUBSCRIPTS, "p": places}
    options["r"] = [*places, scalar]
    while "{" in pattern:
        pattern = re.sub(r"\{(\w+)\}", lambda found: chance.choice(options[found[1]]), pattern)
    return pattern
