"""NVIDIA's OpenACC and OpenMP runtime: NVCOMPILER_ACC_NOTIFY, and the summary of NVCOMPILER_ACC_TIME."""

import re

from perfsweep.readers.directions import TO_DEVICE, TO_HOST
from perfsweep.readers.logs.movements import Movements
from perfsweep.readers.numbers import volume
from perfsweep.readers.records import Record
from perfsweep.readers.tally import subject
from perfsweep.readers.traces.program import program_totals

_EVENT = re.compile(r"(upload CUDA data|download CUDA data|launch CUDA kernel) +(?=file=)")
#: The device's time comes first. Where that is missing or zero, the elapsed time stands for it.
_TIME = re.compile(r"(?:device|elapsed) time\(us\): total=([1-9].{0,24}?) max=")
_KEY = re.compile(r"(?:^| +)([a-z][\w-]*)=")


class NotifyLog(Movements):
    tool = "NVCOMPILER_ACC_NOTIFY"
    clue = _EVENT.pattern

    def feed(self, line: str) -> None:
        if not (event := _EVENT.search(line)):
            return
        parts = _KEY.split(line[event.end() :].strip())
        pairs = dict(zip(parts[1::2], parts[2::2], strict=True))
        if "line" not in pairs:
            return
        location = f"{pairs['file']}:{pairs['line']}"
        if event[1].startswith("launch"):
            # OpenACC launches have no name here. This is the one that the compiler gives them.
            kernel = pairs.get("kernelname") or f"{pairs.get('function')}_{pairs['line']}_gpu"
            self.launch(kernel, location, volume(pairs.get("grid", "")), volume(pairs.get("block", "")))
        else:
            direction = TO_DEVICE if event[1].startswith("upload") else TO_HOST
            self.copy(direction, pairs.get("variable", ""), volume(pairs.get("bytes", "")), location)


class TimingLog(Movements):
    """Nested by file, routine and line. Times are microseconds, grouped as the locale likes."""

    tool = "NVCOMPILER_ACC_TIME"
    clue = "Accelerator Kernel Timing data"

    def __init__(self) -> None:
        super().__init__()
        self._previous = self._file = self._routine = ""
        self._device: int | None = None
        #: What the following lines describe, until its time has been read.
        self._about: Record | None = None

    def feed(self, line: str) -> None:
        text = line.strip()
        if routine := re.fullmatch(r"(\S+) +NVIDIA +devicenum=(\d{1,18})", text):
            self._file, self._routine, self._device = self._previous, routine[1], int(routine[2])
        elif entry := re.match(r"(\d{1,18}): (.*?):? (\d{1,18})(?: times?)?$", text):
            self._about = self._subject(entry[1], entry[2]) if self._routine else None
            if self._about:
                self.add(self._about, calls=int(entry[3]))
        elif self._about and (time := _TIME.match(text)):
            self.add(self._about, time=int(re.sub(r"\D", "", time[1])) / 1e6)
            self._about = None
        self._previous = text

    def records(self) -> list[Record]:
        records = super().records()
        return program_totals(records) + records

    def _subject(self, line: str, what: str) -> Record | None:
        location = f"{self._file}:{line}"
        if what.endswith("kernel launched"):
            name = f"{self._routine}_{line}_gpu{'__red' if what.startswith('reduction') else ''}"
            return subject("kernel", name, location=location, device=self._device)
        if direction := {"data copyin transfers": TO_DEVICE, "data copyout transfers": TO_HOST}.get(what):
            return subject("transfer", direction, label=direction, location=location, device=self._device)
        return None
