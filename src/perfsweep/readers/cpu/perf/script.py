"""`perf script`: one line a sample, or with call chains one paragraph, innermost frame first."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.perf.threads import Frame, Samples, Task
from perfsweep.readers.cpu.runtimes import Owner, is_yielding, owner_of, runtime_name
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.text import ended_lines

_SAMPLE = re.compile(
    r" {0,16}(?P<command>\S.{0,31}?) +(?:(?P<pid>\d{1,9})/)?(?P<tid>\d{1,9}) +(?:\[\d+\] +)?(?:\d+\.\d+: +)?"
    r"(?P<period>\d{1,19}) +(?P<event>[A-Za-z]\S*):(?: +(?P<frame>[0-9a-f]+ .*))? *"
)
_ADDRESS = re.compile(r"\s*[0-9a-f]+ ")
_OFFSET = re.compile(r"\+0x[0-9a-f]+$")
_LOST = re.compile(r"PERF_RECORD_LOST|lost \d+ chunks|Processed \d+ samples and lost")


def _recognises(path: Path, head: str) -> bool:
    lines = [line for line in head.split("\n", 2_000)[:-1] if line and not line.startswith("#")][:50]
    samples = (_SAMPLE.fullmatch(line) for line in lines)
    return any(
        sample and _frame(sample["frame"] or below)
        for sample, below in zip(samples, [*lines[1:], ""], strict=False)
    )


def _read(path: Path) -> Reading:
    reading = Reading("perf")
    events: dict[str, Samples] = {}
    latest: dict[Task, Owner] = {}
    for sample, frames in _samples(path, reading.warnings):
        task = Task(int(sample["pid"]) if sample["pid"] else None, int(sample["tid"]))
        latest[task] = owner = _owner(frames, latest.get(task, "program"))
        if (event := sample["event"]) not in events:
            events[event] = Samples(event)
        events[event].add(task, sample["command"], frames[0], owner, float(sample["period"]))
    for samples in events.values():
        samples.add_to(reading)
    return reading


def _owner(frames: list[Frame], before: Owner) -> Owner:
    """System code counts as its caller. Without a chain, a yield counts as the runtime last seen."""
    for frame in frames:
        if (owner := owner_of(*frame)) != "system":
            return owner
    return before if runtime_name(before) and is_yielding(frames[0][0]) else "system"


def _samples(path: Path, warnings: list[str]) -> Iterator[tuple[re.Match[str], list[Frame]]]:
    sample, frames = None, list[Frame]()
    for number, ended in ended_lines(path):
        line = ended.rstrip()
        if sample and line.startswith("\t") and (frame := _frame(line)):
            frames.append(frame)
            continue
        following = None if line.startswith("#") else _SAMPLE.fullmatch(line)
        frame = _frame(following["frame"]) if following and following["frame"] else None
        stump = following["frame"] if following else sample and line.split()[:1] == [sample["command"]]
        if not frame and (stump or not ended.endswith("\n")):
            remedy = "Export it again with `perf script -F comm,pid,tid,period,event,ip,sym,dso`."
            raise FormatError("the sample is cut short", file=path, line=number, remedy=remedy)
        if following:
            if sample:
                yield sample, frames or [("", "")]
            sample, frames = following, [frame] if frame else []
        elif _LOST.search(line) and not warnings:
            warnings.append(f"Line {number}: perf lost samples, so times are too short. Lower the frequency.")
    if sample:
        yield sample, frames or [("", "")]


def _frame(text: str) -> Frame | None:
    address = _ADDRESS.match(text)
    return _symbol_and_library(text[address.end() :]) if address else None


@functools.lru_cache(maxsize=2**14)
def _symbol_and_library(text: str) -> Frame | None:
    symbol, bracket, library = f" {text}".rstrip().replace(" (deleted))", ")").rpartition(" (")
    return (_OFFSET.sub("", symbol.strip()), library[:-1]) if bracket and library.endswith(")") else None


PERF_SCRIPT = Reader("perf script", _recognises, _read)
