"""Writes the loops from which the forecast's GPU figures were fitted: `python -m benchmarks.calibration`.

The program takes the sides of its square grids as arguments, and runs each loop five times on each grid.
calibration-h200.csv holds their times on an H200, on the grid of 1024.
"""

_LEVELS = 40
_FIVE = ["(i, j)", "(i - 1, j)", "(i + 1, j)", "(i, j - 1)", "(i, j + 1)"]
_NINE = [*_FIVE, "(i - 1, j - 1)", "(i + 1, j - 1)", "(i - 1, j + 1)", "(i + 1, j + 1)"]
_ARRAYS = [f"a{number}" for number in range(1, 13)]


def _sum(arrays: int, points: list[str]) -> str:
    terms = (f"{name}{point}" for name in _ARRAYS[:arrays] for point in points)
    return "x = " + " &\n + ".join(terms)


def _repeated(step: str, count: int) -> list[str]:
    return [
        _sum(2, _FIVE[:1]),
        *(step.replace("C", f"1.{k:02}d0") for k in range(1, count + 1)),
        "b(i, j) = x",
    ]


_POINTS = {
    "fill": ["b(i, j) = s"],
    **{f"stream{count}": [_sum(count, _FIVE[:1]), "b(i, j) = s * x"] for count in (1, 2, 4, 12)},
    **{f"five{count}": [_sum(count, _FIVE), "b(i, j) = s * x"] for count in (1, 4)},
    **{f"nine{count}": [_sum(count, _NINE), "b(i, j) = s * x"] for count in (1, 4)},
    "stores": [
        f"{name}(i, j) = s * {other}(i, j)" for name, other in zip(_ARRAYS[:4], _ARRAYS[4:], strict=False)
    ],
    "across": ["b(i, j) = s * a1(j, i)"],
    "masked": ["if (a1(i, j) > 0) then", "if (a2(i, j) > 0) b(i, j) = s * a3(i, j)", "end if"],
    **{f"flops{count}": _repeated("x = x * s + C", count) for count in (20, 90)},
    **{f"divide{count}": _repeated("x = C / (x + s)", count) for count in (2, 8)},
    "root": _repeated("x = sqrt(x + C)", 4),
    "exponential": _repeated("x = exp(-C * x)", 3),
    "sine": _repeated("x = sin(C * x)", 3),
    "power": _repeated("x = (x + C)**s", 2),
}
_GRID = ["do j = 1, n", "do i = 1, n"]
#: By name: the directive's clauses, the loops, and their body.
LOOPS = {
    **{name: ("collapse(2) private(x)", _GRID, body) for name, body in _POINTS.items()},
    "total": ("collapse(2) reduction(+:total)", _GRID, ["total = total + a1(i, j) * a2(i, j)"]),
    "edge": ("", ["do i = 1, n"], ["b(i, 0) = a1(i, n)"]),
    "side": ("", ["do j = 1, n"], ["b(0, j) = a1(n, j)"]),
    "rows": ("", ["do j = 1, n", "!$acc loop\ndo i = 1, n"], ["b(i, j) = s * a1(i, j) + a2(i, j)"]),
    "line": ("", ["do i = 1, n * n"], ["p(i) = s * q(i) + p(i)"]),
    "cube": (
        "collapse(3)",
        [f"do k = 1, {_LEVELS}", "do j = 1, n / 8", "do i = 1, n"],
        ["c(i, j, k) = s * d(i, j, k) + d(i, j, k - 1)"],
    ),
    "columns": (
        "collapse(2)",
        ["do j = 1, n / 8", "do i = 1, n", f"!$acc loop seq\ndo k = 1, {_LEVELS}"],
        ["c(i, j, k) = s * c(i, j, k - 1) + d(i, j, k)"],
    ),
    "solver": (
        "collapse(2)",
        ["do j = 1, n / 8", "do i = 1, n", f"!$acc loop seq\ndo k = 1, {_LEVELS}"],
        ["c(i, j, k) = exp(-d(i, j, k)) / (2 + s * c(i, j, k - 1))"],
    ),
}
_SHAPES = {
    **dict.fromkeys([*_ARRAYS, "b"], "0:n + 1, 0:n + 1"),
    **dict.fromkeys("cd", f"n, n / 8, 0:{_LEVELS}"),
    **dict.fromkeys("pq", "n * n"),
}


def _routine(name: str, passes_arrays: bool) -> tuple[str, list[str]]:
    """Its call and its lines. Arrays that are not passed are the module's allocatable ones."""
    clauses, loops, body = LOOPS[name]
    used = [array for array in _SHAPES if any(f" {array}(" in f" {line}".replace("-", " ") for line in body)]
    call = f"{name}_{'passed' if passes_arrays else 'module'}({', '.join(['n', 's', *used * passes_arrays])})"
    return call, [
        f"subroutine {call}",
        "integer, value :: n",
        "real(8), value :: s",
        *(f"real(8) :: {array}({_SHAPES[array]})" for array in used * passes_arrays),
        "integer :: i, j, k",
        "real(8) :: x, total",
        "total = 0",
        f"!$acc parallel loop {clauses} present({', '.join(used)})",
        *loops,
        *body,
        *["end do"] * len(loops),
        "if (total < 0) print *, total",
        "end subroutine",
    ]


def program() -> str:
    routines = [_routine(name, passes) for name in LOOPS for passes in (False, True)]
    names = ", ".join(_SHAPES)
    lines = [
        "module loops",
        "implicit none",
        *(
            f"real(8), allocatable :: {name}({', '.join(':' * len(shape.split(',')))})"
            for name, shape in _SHAPES.items()
        ),
        "contains",
        *(line for _, lines in routines for line in lines),
        "end module",
        "program calibration",
        "use loops",
        "implicit none",
        "integer :: grid, n, turn",
        "real(8) :: s = 0.5d0",
        "character(20) :: word",
        "do grid = 1, command_argument_count()",
        "call get_command_argument(grid, word)",
        "read (word, *) n",
        *(f"allocate({name}({shape}), source=1d0)" for name, shape in _SHAPES.items()),
        f"!$acc data copyin({names})",
        "do turn = 1, 5",
        *(f"call {call}" for call, _ in routines),
        "!$acc update host(b)",
        "!$acc update device(b)",
        "end do",
        "!$acc end data",
        f"deallocate({names})",
        "end do",
        "end program",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(program(), end="")
