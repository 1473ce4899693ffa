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

from perfsweep.errors import StoreError
from perfsweep.store.plan import Job
from perfsweep.store.records import BUILD_LOG, STDOUT, BuildRecord, read_attempts
from perfsweep.workflow.job import OVER

_EVENT = re.compile(r"(?m)^(\S+ [\d:]+),\d+ Starting (.*)$")
#: Seconds before a job's first plain line, and between its later ones.
_FIRST_LINE, _NEXT_LINE = 10, 60


def describe(job: Job, log: str, now: float, usual_build: Callable[[Job], float | None]) -> tuple[str, str]:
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
    if (
        work.kind == "time"
        and work.planned
        and step.startswith("repeat")
        and not work.planned.variant.auto_repeats
    ):
        step += f" of {work.planned.variant.repeats}"
    words = [work.title if work.kind == "build" else f"{work.title}: {step}", f"{_clock(now - began)} so far"]
    if (
        whole := usual_build(work) if work.kind == "build" else _expected(part, events)
    ) and whole > now - began:
        words.append(f"about {_clock(whole - (now - began))} left")
    output = attempt / (BUILD_LOG if attempt.stem == "build" else STDOUT)
    return ", ".join(words), str(Path(*output.parts[-output.parts[::-1].index("results") - 1 :]))


def last_build_seconds(job: Job) -> float | None:
    """Of the latest build of the same setup."""
    records = []
    with contextlib.suppress(StoreError):
        for folder in Path(job.folder).parent.glob("*"):
            records += [
                attempt.record for attempt in read_attempts(folder, BuildRecord).values() if attempt.ok
            ]
    flags = job.build.variables.get("FFLAGS") if job.build else None
    command = job.build.command if job.build else None
    alike = [
        r
        for r in records
        if (r.provenance.get("flags"), r.provenance.get("build_command")) == (flags, command)
    ]
    is_update = bool(job.build and job.build.workshop)
    alike = [record for record in alike if (record.provenance.get("build") == "incremental") == is_update]
    return max(alike, key=lambda record: record.started).seconds if alike else None


def _belongs(attempt: Path, work: Job) -> bool:
    folder = Path(work.folder).parent if work.kind == "time" else Path(work.folder)
    is_own = work.kind != "time" or attempt.parent.name in ("time", "controls")
    return bool(work.folder) and is_own and f"{folder}/" in str(attempt)


def _expected(job: Job, events: list[tuple[float, Path]]) -> float | None:
    """A timing's length, from each variant's executions so far. One that has had none counts as the mean."""
    lengths = [(path, later - at) for (at, path), (later, _) in itertools.pairwise(events)]
    means: list[tuple[float | None, int]] = []
    for work in (each for each in job.own_work if each.kind == "time" and each.planned):
        own = [seconds for path, seconds in lengths if _belongs(path, work)]
        runs = work.planned.variant.warmup + work.planned.variant.repeats if work.planned else 0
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
            elif (described := describe(self.job_named(path.stem), log, now, self._usual_build))[0]:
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
                line = texts[int(now / 4) % len(texts)] + f" ({len(texts)} jobs running)" * (len(texts) > 1)
                print(line[1 - shutil.get_terminal_size().columns :], end="", file=sys.stderr, flush=True)
                self._is_drawn = True

    def _usual_build(self, job: Job) -> float | None:
        if job.id not in self._usual:
            self._usual[job.id] = last_build_seconds(job)
        return self._usual[job.id]
