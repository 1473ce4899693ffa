"""Seeded loop nests whose dependences are known, since each was planted or left out on purpose."""

import random

#: Each runs inside loops over i and j, and leaves them independent.
HARMLESS = [
    "{a}(i, j) = x(i + {d}, j) * 0.5d0 + x(i, j - {d})",
    "{a}(i, j) = {a}(i, j) + x(i, j)",
    "{t} = x(i, j) * 2\n{a}(i, j) = {t} * {t}",
    "{t} = {t} + x(i, j)",
    "{t} = max({t}, x(i, j))",
    "if (x(i, j) > {t}) {t} = x(i, j)",
    "if (x(i, j) > 1) then\n{t} = 1\nelse\n{t} = 2\nend if\n{a}(i, j) = {t}",
    "if (x(i, j) > 1) {t} = 3\n{a}(i, j) = 0\nif (x(i, j) > 1) {a}(i, j) = {t}",
    "do k = 1, 4\n{w}(k) = x(i, j) * k\nend do\n{a}(i, j) = sum({w})",
    "{w}(1) = x(i, j)\ndo k = 2, 4\n{w}(k) = {w}(k - 1) / 2\nend do\n{a}(i, j) = {w}(4)",
    "call put({a}(i, j), x(i - {d}, j))",
    "{a}(i, j) = twice(x(i, j))",
    "{m} = i + {d}\n{a}({m}, j) = x(i, j)",
    "{a}(2 * i, 2 * j) = {a}(2 * i + 1, 2 * j + 1)",
    "{a}(i, j) = x(map(i), map(j))",
    "if (x(i, j) < 0) cycle\n{a}(i, j) = 1",
    "call column({a}, i, j, 0, 0)",
    "tally(2) = tally(2) + i",
]
#: Each ties the iterations of one loop together. {own} is its index, and {near} is a neighbour along it.
PLANTED = [
    "{a}(i, j) = {a}({near}) + 1",
    "{a}({near}) = x(i, j)\nb(i, j) = {a}(i, j)",
    "{a}(i, j) = 1\n{a}({near}) = 2",
    "{t} = {a}({near})\n{a}(i, j) = {t}",
    "{a}(i, j) = {t}\n{t} = x(i, j)",
    "{t} = {t} * 0.5d0 + x(i, j)",
    "{t} = {t} + x(i, j)\n{a}(i, j) = {t}",
    "{t} = x(i, j) - {t}",
    "{m} = mod({m} + 1, 5)\n{a}(i, j) = {m}",
    "if (x(i, j) > 1) {t} = x(i, j)\n{a}(i, j) = {t}",
    "if (x(i, j) > 1) {t} = 3\nif (x(i, j) > 0) {a}(i, j) = {t}",
    "y = x(i, j)\nif (y > 1) {t} = 3\ny = 2\nif (y > 1) {a}(i, j) = {t}",
    "y = x(i, j)\nif (y > 1) {t} = 3\ndo k = 1, 2\nif (y > 1) {a}(i, j) = {t}\ny = 2\nend do",
    "{a}({scattered}) = {a}({scattered}) + x(i, j)",
    "{a}({scattered}) = x(i, j)",
    "hits(map({own})) = hits(map({own})) + 1",
    "hits(1) = hits(1) + hits(map({own}))",
    "{a}({halved}) = {a}({halved}) * x(i, j)",
    "{a}({mirrored}) = {a}(i, j)",
    "{a}({first}) = {a}({first}) * 0.5d0 + x(i, j)",
    "{a}(i, j) = {a}({first}) * 2",
    "if ({own} == 2) {a}({first}) = 0\nb(i, j) = {a}({first})",
    "{m} = {own} + {d}\n{a}(i, j) = {a}({through})",
    "do k = 1, 3\n{w}(k) = x(i, j)\nend do\n{a}(i, j) = sum({w})\n{w}(4) = x(i, j)",
    "call put({a}(i, j), {a}({near}))",
    "{a}(i, j) = twice({a}({near}))",
    "call column({a}, i, j, {offsets})",
    "call remember({a}(i, j))",
    "{a}(i, j) = counted()",
    "call shared(i, j, {offsets})",
    "p => {a}\np(i, j) = {a}({near})",
    "associate (q => {a})\nq(i, j) = {a}({near})\nend associate",
    "block\nreal(8) :: z\nz = {a}({near})\n{a}(i, j) = z\nend block",
    "select case (map(i))\ncase (1)\n{a}(i, j) = {a}({near})\ncase default\n{a}(i, j) = 0\nend select",
    "{a}({section}) = {a}(i, j) + 1",
    "if (x(i, j) < 0) print *, i",
    "if (x(i, j) < 0) return",
    "call random_number({a}(i, j))",
]
_HEAD = """module nests
implicit none
integer, parameter :: n = 8
real(8), target, dimension(-4:20, -4:20) :: x = 1.5d0, b = 0, a1 = 0, a2 = 0, a3 = 0, a4 = 0, g = 0
integer :: map(n) = [1, 2, 1, 2, 3, 3, 4, 4], calls = 0, tally(4) = 0, hits(4) = 0
contains
subroutine put(to, value)
real(8) :: to, value
to = value
end subroutine
real(8) function twice(value)
real(8) :: value
twice = 2 * value
end function
subroutine column(field, i, j, di, dj)
integer :: i, j, di, dj
real(8) :: field(-4:, -4:)
field(i, j) = field(i + di, j + dj) + 1
end subroutine
subroutine shared(i, j, di, dj)
integer :: i, j, di, dj
g(i, j) = g(i + di, j + dj) + 1
end subroutine
subroutine remember(value)
real(8) :: value, last = 0
value = last
last = last + 1
end subroutine
integer function counted()
calls = calls + 1
counted = calls
end function"""
_LOCALS = """integer :: i, j, k, m1, m2, m3, m4
real(8) :: y, t1, t2, t3, t4, w1(4), w2(4), w3(4), w4(4)
real(8), pointer :: p(:, :)
m1 = 0; m2 = 0; m3 = 0; m4 = 0; t1 = 0; t2 = 0; t3 = 0; t4 = 0; w1 = 0; w2 = 0; w3 = 0; w4 = 0"""


def program(seed, planted, clean):
    """Its text, and by each outer loop's line the nest's text and the index that is tied, if any."""
    chance, lines, nests = random.Random(seed), _HEAD.split("\n"), {}
    for number in range(planted + clean):
        own = chance.choice("ij")
        patterns = chance.choices(HARMLESS, k=chance.randint(1, 3))
        if number < planted:
            patterns.insert(chance.randint(0, len(patterns)), PLANTED[number % len(PLANTED)])
        body = "\n".join(_filled(each, place, own, chance) for place, each in enumerate(patterns, 1))
        bounds = [chance.choice(["1, n", "n, 1, -1", "1, n - 1"]) for _ in "ji"]
        nest = f"do j = {bounds[0]}\ndo i = {bounds[1]}\n{body}\nend do\nend do"
        lines += [f"subroutine nest{number}", *_LOCALS.split("\n")]
        nests[len(lines) + 1] = nest, own * (number < planted)
        lines += [*nest.split("\n"), "end subroutine"]
    calls = [f"call nest{number}" for number in range(planted + clean)]
    return "\n".join([*lines, "end module", "use nests", *calls, "end", ""]), nests


def _filled(pattern, place, own, chance):
    distance = chance.randint(1, 3)
    offset = chance.choice([distance, -distance])

    def along(subscript, other=None):
        return ", ".join(subscript if index == own else other or index for index in "ij")

    names = {name: f"{name}{place}" for name in "atwm"}
    return pattern.format(
        **names,
        d=distance,
        own=own,
        near=along(f"{own} {offset:+}"),
        offsets=along(str(offset), "0"),
        scattered=along(f"map({own})"),
        halved=along(f"{own} / 2"),
        mirrored=along(f"n - {own}"),
        first=along("2"),
        through=along(names["m"]),
        section=along(f"{own}:{own} + {distance}"),
    )
