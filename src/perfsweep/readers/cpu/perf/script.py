"""`perf script`: one line a sample, or with call chains one paragraph, innermost frame first."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.causes import split_chain
from perfsweep.readers.cpu.perf.chains import Chains
from perfsweep.readers.cpu.perf.threads import Samples, Task
from perfsweep.readers.cpu.runtimes import Owner, is_yielding, owner_of, runtime_name
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.stacks import Frame
from perfsweep.readers.text import ended_lines

_SAMPLE = re.compile(
    r" {0,16}(?P<command>\S.{0,31}?) +(?:(?P<pid>\d{1,9})/)?(?P<tid>\d{1,9}) +(?:\[\d+\] +)?"
    r"(?:(?P<time>\d+\.\d+): +)?"
    r"(?P<period>\d{1,19}) +(?P<event>[A-Za-z]\S*):(?: +(?P<frame>[0-9a-f]+ .*))? *"
)
_ADDRESS = re.compile(r"\s*[0-9a-f]+ ")
_OFFSET = re.compile(r"\+0x([0-9a-f]+)$")
#: As in cpu-clock/freq=499/u.
_TERMS = re.compile(r"/freq=\d+/\w*")
#: perfsweep samples these only to explain the gaps between the clock's samples.
_BETWEEN_SAMPLES = ("page-faults", "context-switches")
_LOST = re.compile(r"PERF_RECORD_LOST|lost \d+ chunks|Processed \d+ samples and lost")


def _recognises(path: Path, head: str) -> bool:
    lines = [line for line in head.split("\n", 2_000)[:-1] if line and not line.startswith("#")][:50]
    samples = (_SAMPLE.fullmatch(line) for line in lines)
    return any(
        sample and _frame(sample["frame"] or below)
        for sample, below in zip(samples, [*lines[1:], ""], strict=False)
    )


def _read(path: Path) -> Reading:
    reading, chains = Reading("perf"), Chains()
    events: dict[str, Samples] = {}
    latest: dict[Task, Owner] = {}
    has_chains = False
    for sample, frames in _samples(path, reading.warnings):
        task = Task(int(sample["pid"]) if sample["pid"] else None, int(sample["tid"]))
        event, period = _TERMS.sub("", sample["event"]).rstrip(":"), float(sample["period"])
        if is_chain := not sample["frame"]:
            has_chains |= len(frames) > 1
            chains.add(task, sample["event"], float(sample["time"] or 0), period, frames)
        if event != sample["event"] and event.startswith(_BETWEEN_SAMPLES):
            continue
        latest[task] = owner = _owner(frames, latest.get(task, "program"))
        if event not in events:
            events[event] = Samples(event)
        callers = split_chain(frames)[0] if is_chain else ()
        caller = callers[-1].symbol if callers else ""
        events[event].add(task, sample["command"], frames[0][:2], owner, period, caller)
    for samples in events.values():
        samples.add_to(reading, has_chains)
        if samples.is_clock and has_chains:
            reading.stacks = chains.stacks(samples.first_threads())
    return reading


def _owner(frames: list[Frame], before: Owner) -> Owner:
    """System code counts as its caller. Without a chain, a yield counts as the runtime last seen."""
    for frame in frames:
        if (owner := owner_of(frame.symbol, frame.library)) != "system":
            return owner
    return before if runtime_name(before) and is_yielding(frames[0].symbol) else "system"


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
                yield sample, frames or [Frame("")]
            sample, frames = following, [frame] if frame else []
        elif _LOST.search(line) and not warnings:
            warnings.append(f"Line {number}: perf lost samples, so times are too short. Lower the frequency.")
    if sample:
        yield sample, frames or [Frame("")]


@functools.lru_cache(maxsize=2**16)
def _frame(text: str) -> Frame | None:
    address = _ADDRESS.match(text)
    rest = f" {text[address.end() :]}" if address else ""
    named, bracket, library = rest.rstrip().replace(" (deleted))", ")").rpartition(" (")
    if not (address and bracket and library.endswith(")")):
        return None
    offset, start = _OFFSET.search(named), int(address[0], 16)
    symbol = (named[: offset.start()] if offset else named).strip()
    # A kernel module goes by its bare name, and a kernel whose names are hidden by none.
    library = "[kernel.kallsyms]" if start >= 2**63 and library.startswith("[") else library[:-1]
    return Frame(symbol, library, int(offset[1], 16) if offset else None, start % 4096)


PERF_SCRIPT = Reader("perf script", _recognises, _read)
