"""Finds an application's own figures in what it printed, and judges its answer."""

import itertools
import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from perfsweep.config.variant import Check, FigureRule
from perfsweep.execute.runner import STDERR, STDOUT

#: Fortran drops the letter from a three-digit exponent: 0.1-100.
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))(?:[eEdDqQ]([-+]?\d+)|([-+]\d{3})(?!\d))?")


@dataclass
class Printed:
    """What one execution printed."""

    #: The text of each figure's matches.
    figures: dict[str, list[str]] = field(default_factory=dict)
    #: The file that holds each figure, relative to the attempt's folder.
    files: dict[str, str] = field(default_factory=dict)
    #: Each with the file that shows it.
    failed_checks: list[tuple[str, str]] = field(default_factory=list)


def read_printed(attempt: Path, figures: dict[str, FigureRule], checks: list[Check]) -> Printed:
    streams = {rule.stream for rule in figures.values()} | {check.stream for check in checks}
    texts = {stream: _texts(attempt, stream) for stream in streams}

    def find(pattern: str, stream: str) -> tuple[list[re.Match[str]], str]:
        """The matches, and the file that has the first or should have had it."""
        found = {name: list(re.finditer(pattern, text, re.MULTILINE)) for name, text in texts[stream].items()}
        file = next(itertools.chain((name for name in found if found[name]), found), STDOUT)
        return [match for matches in found.values() for match in matches], file

    printed = Printed()
    for name, rule in figures.items():
        matches, printed.files[name] = find(rule.pattern, rule.stream)
        found = [next((group for group in match.groups() if group is not None), "") for match in matches]
        printed.figures[name] = {"first": found[:1], "last": found[-1:], "all": found}[rule.match]
    for check in checks:
        matches, file = find(check.pattern, check.stream)
        where = "the output" if check.stream == "output" else check.stream
        if not texts[check.stream]:
            printed.failed_checks.append((f"The program wrote no {where}.", file))
        elif matches and not check.must_match:
            printed.failed_checks.append(
                (f"'{check.pattern}' must not be in {where}: {_line(matches[0])}", file)
            )
        elif not matches and check.must_match:
            printed.failed_checks.append((f"'{check.pattern}' is not in {where}.", file))
    return printed


def _line(match: re.Match[str]) -> str:
    start = match.string.rfind("\n", 0, match.start()) + 1
    return match.string[start : match.end() + 200].partition("\n")[0].strip()[-200:]


def fortran_number(text: str) -> float:
    """NaN for anything but a finite number, such as a field of asterisks. A unit may follow it."""
    text = text.strip().lstrip("([")
    if re.match(r"[-+]?[1-9]\d{0,2}(,\d{3})+(?![\d,eEdD])", text):
        text = text.replace(",", "")
    match = _NUMBER.match(re.sub(r"^([-+]?\d+),(?=\d)", r"\1.", text))
    value = float(f"{match[1]}e{match[2] or match[3] or 0}") if match else math.nan
    return value if math.isfinite(value) else math.nan


def own_fault(name: str, rule: FigureRule, texts: list[str]) -> str:
    """Why one execution's figure is wrong in itself, if it is."""
    if not texts and (rule.agree is not None or rule.min is not None or rule.max is not None):
        return f"The figure {name} was not printed. If the answer is right, check its pattern."
    for text in texts:
        value = fortran_number(text)
        if math.isnan(value):
            return f"The figure {name} is {text.strip()[:40] or 'empty'}, not a finite number."
        if rule.min is not None and value < rule.min:
            return f"The figure {name} is {value:.10g}, below its minimum of {rule.min:g}."
        if rule.max is not None and value > rule.max:
            return f"The figure {name} is {value:.10g}, above its maximum of {rule.max:g}."
    return ""


def disagreement(
    name: str, tolerance: dict[str, float], texts: list[str], reference: list[str], whose: str
) -> str:
    if len(texts) != len(reference):
        return f"The figure {name} was printed {len(texts)} times, but {len(reference)} times by {whose}."
    for value, expected in zip(map(fortran_number, texts), map(fortran_number, reference), strict=True):
        allowed = tolerance.get("atol", 0) + tolerance.get("rtol", 0) * abs(expected)
        if not abs(value - expected) <= allowed:
            found = f"{value!r}, but {expected!r} in {whose}"
            return f"The figure {name} is {found}; they may differ by {allowed:.3g}."
    return ""


def _texts(attempt: Path, stream: str) -> dict[str, str]:
    own = {"stdout": [STDOUT], "stderr": [STDERR], "output": [STDOUT, STDERR]}.get(stream.lower())
    run = attempt / "run"
    paths = [attempt / name for name in own] if own else [run / stream]
    if not own and not paths[0].exists() and not stream.startswith("/"):
        paths = sorted(run.glob(stream))
    return {
        os.path.relpath(path, attempt): path.read_text("utf-8-sig", errors="replace")
        for path in paths
        if path.is_file()
    }
