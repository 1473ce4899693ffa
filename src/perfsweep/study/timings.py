"""Fills a run with its status, its timed repeats and its own figures."""

import math
import statistics

from perfsweep.analysis.run import NOT_RUN_YET, Figure, PastTiming, Run, Status
from perfsweep.config.variant import Variant
from perfsweep.execute.building import LOG
from perfsweep.execute.logs import first_error, tail
from perfsweep.execute.placement import cpu_ranges
from perfsweep.execute.runner import STDERR, STDOUT
from perfsweep.plan.model import Planned
from perfsweep.plan.progress import Progress, last_failure
from perfsweep.plan.store import Attempt, Execution, Store, repeat_names
from perfsweep.readers.records import Reading, Record
from perfsweep.study.cache import cached, code_stamp, in_results
from perfsweep.study.figures import Printed, fortran_number, own_fault, read_printed

Repeats = dict[str, Attempt[Execution]]
_STATUS: dict[str, Status] = {"timed_out": "timed_out", "not_on_gpu": "not_on_gpu"}


def add_status(run: Run, planned: Planned, progress: Progress) -> Repeats:
    """Returns the repeats that count."""
    store = progress.store
    if not planned.tasks:
        run.status, run.reason = "skipped", planned.variant.skipped
        return {}
    if build := progress.builds[planned.tasks[0].build]:
        run.provenance |= build.record.provenance
        run.warnings += build.record.warnings
        run.source_folder = str((build.folder / "source").absolute())
    if build and not build.ok:
        run.status, run.reason = "build_failed", build.record.reason
        run.log, run.log_tail = in_results(store, build.folder / LOG), first_error(build.folder / LOG)[1]
        return {}
    executions = progress.executions(progress.folder(planned, planned.tasks[0]))
    names = repeat_names(planned.variant.repeats)
    repeats = {name: executions[name] for name in names if name in executions and executions[name].ok}
    if len(repeats) < len(names) and (failure := last_failure(executions)):
        run.status, run.reason = _STATUS.get(failure.record.status, "failed"), failure.record.reason
        run.provenance |= failure.record.provenance
        run.hardware = failure.record.hardware
        run.log, run.log_tail = log_of(failure, store)
        return {}
    if not repeats:
        run.status, run.reason = "skipped", NOT_RUN_YET
    elif len(repeats) < len(names):
        run.warnings.append(f"Only {len(repeats)} of {len(names)} repeats have run so far.")
    return repeats


def log_of(attempt: Attempt[Execution], store: Store) -> tuple[str, str]:
    """The path of the stream that has something to say, and the end of both."""
    ends = {name: end for name in (STDOUT, STDERR) if (end := tail(attempt.folder / name, 2000))}
    return in_results(store, attempt.folder / list(ends)[-1]) if ends else "", "\n".join(ends.values())


def add_times(run: Run, repeats: Repeats) -> None:
    records = [attempt.record for attempt in repeats.values()]
    run.times = [record.seconds for record in records if record.seconds is not None]
    run.cpu_times = [record.cpu_seconds for record in records if record.cpu_seconds is not None]
    run.peak_memory_bytes = [record.peak_memory_bytes for record in records if record.peak_memory_bytes]
    run.gpu_energy_joules = [record.gpu_energy_joules for record in records if record.gpu_energy_joules]
    run.warnings += dict.fromkeys(warning for record in records for warning in record.warnings)
    last = records[-1]
    run.hardware = last.hardware
    if len({record.hardware.cpu and record.hardware.cpu.model for record in records}) > 1:
        run.warnings.append("Its repeats ran on different processors. Set a `constraint` in the site.")
    run.provenance |= last.provenance | run.provenance
    run.provenance["date"] = records[0].started[:19] + "Z"
    run.provenance["binding"] = "; ".join(
        f"rank {place.rank}: {place.host} CPUs {cpu_ranges(place.cpus)}"
        + f" GPUs {place.gpus}" * bool(place.gpus)
        for place in last.placements
    )


def add_figures(run: Run, variant: Variant, repeats: Repeats, store: Store) -> list[Printed]:
    """The rules are applied now and not in the job, so that changing one measures nothing."""
    if not (variant.figures or variant.checks):
        return [Printed() for _ in repeats]
    printed = [_printed(attempt, variant, store) for attempt in repeats.values()]
    for name, rule in variant.figures.items():
        values = [_value(one.figures[name]) for one in printed]
        run.figures[name] = Figure(
            [value for value in values if not math.isnan(value)], rule.unit, rule.better
        )
        if not all(one.figures[name] for one in printed):
            run.warnings.append(f"The figure {name} was not found in the output. Check its pattern.")
    for attempt, one in zip(repeats.values(), printed, strict=True):
        faults = [
            (fault, one.files[name])
            for name, rule in variant.figures.items()
            if (fault := own_fault(name, rule, one.figures[name]))
        ]
        for fault, file in [*one.failed_checks, *faults]:
            run.status, run.reason = "wrong_answer", fault
            run.log, run.log_tail = (
                in_results(store, attempt.folder / file),
                tail(attempt.folder / file, 2000),
            )
            return printed
    bounded = sum(rule.min is not None or rule.max is not None for rule in variant.figures.values())
    run.checks_passed = len(variant.checks) + bounded
    return printed


def timing_readings(
    variant: Variant, repeats: Repeats, printed: list[Printed], store: Store
) -> list[Reading]:
    readings = []
    for (name, attempt), own in zip(repeats.items(), printed, strict=True):
        record = attempt.record
        measured = (
            ("wall time", record.seconds, "s", "time"),
            ("CPU time", record.cpu_seconds, "s", "cpu_time"),
            ("peak resident memory", record.peak_memory_bytes, "bytes", "peak_memory"),
            ("NVML energy", record.gpu_energy_joules, "J", "gpu_energy"),
            *(
                (key, _value(texts), variant.figures[key].unit, "figure")
                for key, texts in own.figures.items()
            ),
        )
        rows = [
            Record("program", "", counter, float(value), unit, metric)
            for counter, value, unit, metric in measured
            if value is not None and not math.isnan(value)
        ]
        readings.append(Reading("perfsweep", rows, in_results(store, attempt.folder), execution=name))
    return readings


def history(planned: Planned, progress: Progress) -> list[PastTiming]:
    """Every build of this variant that was timed under the same conditions, the current one last."""
    current = progress.folder(planned, planned.tasks[0])
    timings = []
    for folder in progress.store.raw(planned.situation).glob("*/time*"):
        attempts = progress.executions(folder)
        records = [a.record for name, a in sorted(attempts.items()) if a.ok and name.startswith("repeat")]
        if records and (folder == current or records[0].lineage == planned.lineage):
            times = [record.seconds for record in records if record.seconds is not None]
            date, commit = min(record.started for record in records), records[0].provenance.get("commit", "")
            timings.append((folder == current, PastTiming(date, folder.parent.name[:8], commit, times)))
    return [timing for _, timing in sorted(timings, key=lambda pair: (pair[0], pair[1].date))]


def _printed(attempt: Attempt[Execution], variant: Variant, store: Store) -> Printed:
    patterns = {name: (rule.pattern, rule.stream, rule.match) for name, rule in variant.figures.items()}
    key = [
        in_results(store, attempt.folder),
        attempt.record.started,
        patterns,
        variant.checks,
        code_stamp("study"),
    ]
    return cached(store, key, Printed, lambda: read_printed(attempt.folder, variant.figures, variant.checks))


def _value(texts: list[str]) -> float:
    return statistics.fmean(map(fortran_number, texts)) if texts else math.nan
