"""Shows what is running, from the jobs' logs: one moving line on a terminal, and plain lines in a file."""

import contextlib
import datetime
import itertools
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from perfsweep.jobs.registry import kind_of
from perfsweep.store.plan import Job
from perfsweep.store.records import BUILD_LOG, STDOUT
from perfsweep.workflow.job import OVER

_EVENT = re.compile(r"(?m)^(\S+ [\d:]+),\d+ Starting (.*)$")
#: Seconds before a job's first plain line, and between its later ones.
_FIRST_LINE, _NEXT_LINE = 10, 60


def describe(job: Job, log: str, now: float, usual_seconds: Callable[[Job], float | None]) -> tuple[str, str]:
    """What it is doing, and the file that has the output of that. Empty until it has started something."""
    events = [
        (datetime.datetime.fromisoformat(at).timestamp(), Path(name)) for at, name in _EVENT.findall(log)
    ]
    if not events:
        return "", ""
    since, attempt = events[-1]
    parts = job.parts or [job]
    part, work = next(
        ((part, work) for part in parts for work in part.members or [part] if _belongs(attempt, work)),
        (job, job),
    )
    own = [at for at, path in events if any(_belongs(path, work) for work in part.members or [part])]
    began, step = (own or [since])[0], attempt.stem.replace("-", " ")
    words = [kind_of(work).doing(work, step), f"{_clock(now - began)} so far"]
    whole = usual_seconds(work) or _expected(part, events)
    if whole and whole > now - began:
        words.append(f"about {_clock(whole - (now - began))} left")
    output = attempt / (BUILD_LOG if attempt.stem == "build" else STDOUT)
    return ", ".join(words), str(Path(*output.parts[-output.parts[::-1].index("results") - 1 :]))


def _belongs(attempt: Path, work: Job) -> bool:
    return kind_of(work).owns(work, attempt)


def _expected(job: Job, events: list[tuple[float, Path]]) -> float | None:
    """A timing's length, from each variant's executions so far. One that has had none counts as the mean."""
    lengths = [(path, later - at) for (at, path), (later, _) in itertools.pairwise(events)]
    means: list[tuple[float | None, int]] = []
    for work in job.own_work:
        if runs := kind_of(work).like_executions(work):
            own = [seconds for path, seconds in lengths if _belongs(path, work)]
            means.append((sum(own) / len(own) if own else None, runs))
    if not (known := [mean for mean, _ in means if mean is not None]):
        return None
    return sum((sum(known) / len(known) if mean is None else mean) * runs for mean, runs in means)


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds))).removeprefix("0:")


class Display:
    def __init__(self, logs: Path, job_named: Callable[[str], Job]) -> None:
        self.logs, self.job_named = logs, job_named
        self._is_terminal, self._is_drawn = sys.stderr.isatty(), False
        self._due: dict[str, float] = {}
        self._over: set[str] = set()
        self._usual: dict[str, float | None] = {}
        self._stopped, self._writing = threading.Event(), threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._follow, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self.clear()

    def clear(self) -> None:
        with self._writing:
            if self._is_drawn:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_drawn = False

    def _follow(self) -> None:
        while not self._stopped.wait(1 if self._is_terminal else 5):
            with contextlib.suppress(OSError):
                self.show(time.time())

    def show(self, now: float) -> None:
        running = {}
        for path in (path for path in self.logs.glob("*.log") if path.stem not in self._over):
            log = path.read_text(errors="replace")
            if log.endswith(f" {OVER}\n"):
                self._over.add(path.stem)
            elif (described := describe(self.job_named(path.stem), log, now, self._usual_seconds))[0]:
                running[path.stem] = described
        for name, (text, output) in running.items():
            if now >= self._due.setdefault(name, now + _FIRST_LINE):
                self._due[name] = float("inf") if self._is_terminal else now + _NEXT_LINE
                self.clear()
                print(f"{text}. Log: {output}", file=sys.stderr, flush=True)
        self.clear()
        with self._writing:
            if running and self._is_terminal and not self._stopped.is_set():
                texts = [text for text, _ in running.values()]
                line = texts[int(now / 4) % len(texts)]
                if len(texts) > 1:
                    line += f" ({len(texts)} jobs running)"
                print(line[1 - shutil.get_terminal_size().columns :], end="", file=sys.stderr, flush=True)
                self._is_drawn = True

    def _usual_seconds(self, job: Job) -> float | None:
        if job.id not in self._usual:
            self._usual[job.id] = kind_of(job).usual_seconds(job)
        return self._usual[job.id]
