"""Tells a run that exited with status 0 but did not do its work."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field

from perfsweep.answers.check import Fault
from perfsweep.collect.complaints import Complaint, find_complaints
from perfsweep.collect.printed import Output, read_figure
from perfsweep.collect.run import Run
from perfsweep.config.variant import Variant
from perfsweep.execute.logs import tail
from perfsweep.phrases import listed
from perfsweep.store.cache import cached, code_stamp
from perfsweep.store.records import STDERR, STDOUT

#: As gfortran, flang and Cray's ftn print it. The other runtimes print the message alone.
_STOP = re.compile(r"(?m)^ *(?:Fortran )?STOP:? +(\S.*)")
_TROUBLE = re.compile(
    r"(?i)(?<!no )(?<!without )(?<!\b0 )\b(err(ors?)?\b(?! *(norm|=|: *[-+.\d]))|e r r o r|abnormal|abort"
    r"|fail(ed|ure)?\b(?! *[:=] *0)|fatal|cannot|can't|could not|unable|invalid|illegal|not found|missing"
    r"|unstable|diverged|blow.?up|blew up)"
)
_SUCCESS = re.compile(r"(?i)\b(normal|success|done|finish|complete|end\b|ok\b|passed)|^(code )?0$")
_NOT_FINITE = re.compile(r"(?i)(?<![\w/.])[-+]?(nan|infinity|inf)(?![\w/.])")
_NUMBERS = re.compile(
    r"(?i)[-+]?(\d+\.?\d*|\.\d+)([edq]?[-+]\d+|[edq]\d+)?|[-+]?\b(nan|infinity|inf)\b|\*{4,}"
)
_LAST_LINES = 3
_EXPECTED = "If that is a normal end, add a `must_match` check for that line."


@dataclass
class Ending:
    """The lines that bode ill in one execution's output, each with its file."""

    stops: dict[str, str] = field(default_factory=dict)
    complaints: dict[str, str] = field(default_factory=dict)
    #: After the last line that a pattern matches.
    not_finite: dict[str, str] = field(default_factory=dict)
    #: Those of them that differ from that line in their numbers alone.
    turned: dict[str, str] = field(default_factory=dict)
    #: The program's own errors that no `must_match` check follows.
    errors: list[Complaint] = field(default_factory=list)


def find_lapse(run: Run, variant: Variant) -> tuple[Fault, Output] | None:
    """What shows in its own repeats."""
    for output in run.answer.outputs:
        ending = _ending(output, variant)
        for error in ending.errors:
            step = "If it went on to do its work, add a `must_match` check for a later line."
            reason = f"It exited with status 0 after an error. {error.quote} {step}"
            return Fault(reason, error.file), output
        for line, file in ending.stops.items():
            if _TROUBLE.search(line):
                reason = f"It exited with status 0, but stopped early: {line.rstrip('.')}."
                return Fault(f"{reason} {_EXPECTED}", file), output
        for line, file in ending.turned.items():
            reason = "After the last line that a pattern matches, it printed no finite number"
            return Fault(f"{reason}: {line}.", file), output
    for name, rule in variant.answer.figures.items():
        silent = [output for output in run.answer.outputs if not read_figure(output, rule).texts]
        if silent and (count := len(run.answer.outputs) - len(silent)):
            reason = f"Only {count} of {len(run.answer.outputs)} repeats printed the figure {name}"
            return Fault(f"{reason}, so the others may have stopped early.", STDOUT), silent[0]
    return None


def find_suspicion(run: Run, variant: Variant, baseline: Run | None) -> tuple[Fault, Output] | None:
    """What shows beside its baseline, or counts only as long as no check vouches for its answer."""
    if run.timed.left_running and not run.answer.checks_passed:
        reason = (
            f"It ended while {listed(run.timed.left_running)} still ran in the background, so its time "
            "leaves out work. End its script with `wait`, or add a check that shows the work done."
        )
        return Fault(reason), run.answer.outputs[0]
    if baseline is None or baseline is run or not baseline.answer.outputs:
        return None
    usual = _ending(baseline.answer.outputs[0], variant)
    # Many a healthy program mentions an error near its end.
    is_brief = statistics.median(run.timed.times) * 2 * run.workers < statistics.median(baseline.timed.times)
    for output in run.answer.outputs:
        ending = _ending(output, variant)
        for line, file in _unusual(ending.not_finite, usual.not_finite):
            return Fault(
                f"It printed what is no finite number, unlike {baseline.id}: {line}. {_EXPECTED}", file
            ), output
        stops = {
            line: file for line, file in ending.stops.items() if not _SUCCESS.search(_STOP.sub(r"\1", line))
        }
        lines = [
            *_unusual(stops, usual.stops),
            *_unusual(ending.complaints if is_brief else {}, usual.complaints),
        ]
        for line, file in lines if not run.answer.checks_passed else []:
            return Fault(
                f"It stopped early, unlike {baseline.id}: {line.rstrip('.')}. {_EXPECTED}", file
            ), output
    return None


def late_warning(run: Run, variant: Variant) -> str:
    """For a run that keeps its status."""
    if run.timed.left_running:
        return (
            f"It left {listed(run.timed.left_running)} running in the background, which its time leaves out."
        )
    line = next(iter(_ending(run.answer.outputs[0], variant).not_finite), "") if _patterns(variant) else ""
    return line and f"After the last line that a pattern matches, it printed: {line}."


def _unusual(lines: dict[str, str], usual: dict[str, str]) -> Iterator[tuple[str, str]]:
    shapes = set(map(_shape, usual))
    return ((line, file) for line, file in lines.items() if _shape(line) not in shapes)


def _shape(line: str) -> str:
    return "".join(_NUMBERS.sub("#", line).split())


def _patterns(variant: Variant) -> list[tuple[str, str]]:
    figures = [(rule.pattern, rule.stream) for rule in variant.answer.figures.values()]
    return [*figures, *((rule.pattern, rule.stream) for rule in variant.answer.checks if rule.must_match)]


def _ending(output: Output, variant: Variant) -> Ending:
    key = [*output.key, "ending", _patterns(variant), code_stamp("answers"), code_stamp("collect")]
    return cached(output.store, key, Ending, lambda: _read_ending(output, variant))


def _read_ending(output: Output, variant: Variant) -> Ending:
    ending, expected = Ending(), [rule.pattern for rule in variant.answer.checks if rule.must_match]
    for name in (STDERR, STDOUT):
        lines = [line.strip() for line in tail(output.folder / name, 8000).splitlines() if line.strip()]
        lines = [line[:200] for line in lines if not any(re.search(pattern, line) for pattern in expected)]
        last = lines[-_LAST_LINES:]
        ending.stops |= {line: name for line in (lines if name == STDERR else last[-1:]) if _STOP.match(line)}
        ending.complaints |= {line: name for line in last if _TROUBLE.search(line)}
    ending.errors = [each for each in find_complaints(output.folder) if not _goes_on(each, output, variant)]
    patterns = _patterns(variant)
    for path in dict.fromkeys(
        path for stream in ("output", *(s for _, s in patterns)) for path in output.files(stream)
    ):
        own = [pattern for pattern, stream in patterns if path in output.files(stream)]
        _scan(
            path.read_text("utf-8-sig", errors="replace"), own, str(path.relative_to(output.folder)), ending
        )
    return ending


def _goes_on(complaint: Complaint, output: Output, variant: Variant) -> bool:
    """Whether a line that marks success follows it. Between two files there is no telling the order."""
    for rule in (rule for rule in variant.answer.checks if rule.must_match):
        matches, file = output.search(rule.pattern, rule.stream)
        if matches and (file != complaint.file or re.search(rule.pattern, complaint.rest, re.MULTILINE)):
            return True
    return False


def _scan(text: str, patterns: list[str], file: str, ending: Ending) -> None:
    ends = [end for pattern in patterns if (end := _end_of_last(pattern, text))]
    for end in ends:
        shape = _shape(text[text.rfind("\n", 0, end - 1) + 1 : end])
        for line in _lines_with(re.compile(_NOT_FINITE.pattern + r"|\*{4,}"), text, end):
            if _shape(line) == shape and re.search(r"\w", shape):
                ending.turned.setdefault(line, file)
    for line in _lines_with(_NOT_FINITE, text, max(ends, default=0)):
        ending.not_finite.setdefault(line, file)


def _end_of_last(pattern: str, text: str) -> int:
    """Of the line, or 0."""
    last = max((match.end() for match in re.finditer(pattern, text, re.MULTILINE)), default=None)
    return 0 if last is None else text.find("\n", max(0, last - 1)) + 1 or len(text)


def _lines_with(pattern: re.Pattern[str], text: str, start: int) -> Iterator[str]:
    """The first of each shape, among the first thousand."""
    shapes = set()
    for _ in range(1000):
        if not (match := pattern.search(text, start)):
            return
        start = text.find("\n", match.end()) + 1 or len(text)
        line = " ".join(text[text.rfind("\n", 0, match.start()) + 1 : start].split())[:200]
        if _shape(line) not in shapes:
            shapes.add(_shape(line))
            yield line
