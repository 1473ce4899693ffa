"""The directives that would offload a parallel nest."""

import textwrap

from perfsweep.fortran.survey import Level, Nest

_WIDTH = 100


def suggested(nest: Nest) -> list[str]:
    """Comments and directives, for a reader to adapt. The arrays are taken to be on the GPU."""
    outer, inner = nest.levels[0], nest.levels[nest.collapsed :]
    lines = [f"! {nest.label}, before {nest.location}"]
    if not outer.name:
        loop = "! In OpenMP, write it as a loop under:"
        return [*lines, "!$acc kernels default(present)", loop, "!$omp target teams distribute parallel do"]
    clauses = [f"collapse({nest.collapsed})"] if nest.collapsed > 1 else []
    clauses += [f"private({', '.join(names)})"] if (names := [*nest.private, *nest.kept]) else []
    clauses += [f"reduction({operator}:{name})" for name, operator in nest.reductions.items()]
    has_lanes = nest.traffic.has_inner_lanes
    acc, omp = ("gang", "") if has_lanes else ("gang vector", " parallel do")
    lines += _wrapped("!$acc", [f"parallel loop {acc} default(present)", *clauses])
    lines += _wrapped("!$omp", [f"target teams distribute{omp}", *clauses])
    if has_lanes and (lanes := _lanes(inner)):
        lines += [f"! before {_lines(lanes)}", "!$acc loop vector", "!$omp parallel do"]
    if serial := [level for level in inner if level.parallel != "yes"]:
        lines += [f"! before {_lines(serial)}", "!$acc loop seq"]
    if nest.callees:
        lines += _wrapped("!", ["in", ", ".join(nest.callees)], "")
        lines += [f"!$acc routine {'vector' if has_lanes else 'seq'}", "!$omp declare target"]
    if nest.kept:
        lines.append(f"! The last value of {', '.join(nest.kept)} is needed after the loop.")
    return lines


def _lanes(inner: list[Level]) -> list[Level]:
    """The parallel loops that hold no other."""
    parallel = [level for level in inner if level.parallel == "yes"]
    return [one for one in parallel if not any(one.line < other.line <= one.last for other in parallel)]


def _lines(levels: list[Level]) -> str:
    return f"line{'s' if len(levels) > 1 else ''} {', '.join(str(level.line) for level in levels)}"


def _wrapped(sentinel: str, words: list[str], mark: str = " &") -> list[str]:
    *rows, last = textwrap.wrap(" ".join(words), _WIDTH, break_long_words=False)
    return [*(f"{sentinel} {row}{mark}" for row in rows), f"{sentinel} {last}"]
