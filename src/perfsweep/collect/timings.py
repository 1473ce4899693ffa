"""Fills a run with its status, its timed repeats and its own figures."""

import math
import re
import statistics

from msgspec.structs import replace

from perfsweep.collect.complaints import find_complaints
from perfsweep.collect.printed import Output, read_figure
from perfsweep.collect.run import Figure, PastTiming, Run, Status
from perfsweep.collect.trials import Trials, read_trials
from perfsweep.config.variant import Scoring, Variant
from perfsweep.execute.logs import first_error, tail
from perfsweep.execute.placement import cpu_ranges
from perfsweep.readers.records import Reading, Record
from perfsweep.store.layout import CONTROLS, Store
from perfsweep.store.outputs import dropped
from perfsweep.store.plan import VariantPlan
from perfsweep.store.progress import Progress, counted_repeats, is_timed, last_failure
from perfsweep.store.records import BUILD_LOG, STDERR, STDOUT, Attempt, Execution

Repeats = dict[str, Attempt[Execution]]
_LACKS_A_FILE = re.compile(r"(?i)no such file|cannot open|can't open|not found|no rule to make")
_STATUS: dict[str, Status] = {"timed_out": "timed_out", "not_on_gpu": "not_on_gpu"}


def add_status(run: Run, planned: VariantPlan, progress: Progress) -> Repeats:
    """Returns the repeats that count."""
    store = progress.store
    if not planned.tasks:
        run.status, run.reason = "skipped", planned.variant.skipped
        return {}
    if build := progress.builds[planned.timing.build]:
        run.context.provenance |= build.record.provenance
        run.warnings += build.record.warnings
        run.context.source_folder = str((build.folder / "source").absolute())
        run.context.given_folder = str(
            store.copy(progress.plan.builds[planned.timing.build].source).absolute()
        )
    latest = last_failure(progress.executions(progress.folder(planned, planned.timing))) or build
    if planned.variant.role.failure_is_a_result and latest and latest.record.status == "interrupted":
        # A search takes a candidate's failure for its result, and this one has none yet.
        run.status, run.reason = "pending", latest.record.reason
        return {}
    if build and not build.ok:
        run.status, run.reason = "build_failed", build.record.reason
        if planned.variant.recipe.commit and _LACKS_A_FILE.search(run.reason):
            run.reason += " A revision's copy has the files of its commit, and no others apart from clones."
        run.log = store.relative(build.folder / BUILD_LOG)
        run.log_tail = first_error(build.folder / BUILD_LOG)[1]
        return {}
    executions = progress.executions(progress.folder(planned, planned.timing))
    repeats, complete = counted_repeats(executions, planned.variant), is_timed(executions, planned.variant)
    if not complete and (failure := last_failure(executions)):
        run.status, run.reason = _STATUS.get(failure.record.status, "failed"), failure.record.reason
        run.context.provenance |= failure.record.provenance
        run.context.hardware = failure.record.hardware
        run.log, run.log_tail = log_of(failure, store)
        _quote_own_error(run, failure, store)
        return {}
    if not repeats:
        run.status, run.reason = "pending", "Not run yet."
    elif not complete:
        wanted = "its" if planned.variant.schedule.auto_repeats else planned.variant.schedule.repeats
        run.warnings.append(f"Only {len(repeats)} of {wanted} repeats have run so far.")
    return repeats


def _quote_own_error(run: Run, failure: Attempt[Execution], store: Store) -> None:
    """The record has only what the program's standard error said."""
    for complaint in find_complaints(failure.folder):
        if complaint.file != STDERR and complaint.words not in run.reason:
            run.reason += f" {complaint.quote}"
            run.log, run.log_tail = store.relative(failure.folder / complaint.file), complaint.rest[:2000]
            return


def log_of(attempt: Attempt[Execution], store: Store) -> tuple[str, str]:
    """The path of the stream that has something to say, and the end of both."""
    ends = {name: end for name in (STDOUT, STDERR) if (end := tail(attempt.folder / name, 2000))}
    return store.relative(attempt.folder / list(ends)[-1]) if ends else "", "\n".join(ends.values())


def add_times(run: Run, repeats: Repeats) -> None:
    records = [attempt.record for attempt in repeats.values()]
    run.timed.times = [record.seconds for record in records if record.seconds is not None]
    run.timed.cpu_times = [record.cpu_seconds for record in records if record.cpu_seconds is not None]
    run.timed.peak_memory_bytes = [record.peak_memory_bytes for record in records if record.peak_memory_bytes]
    run.timed.gpu_energy_joules = [record.gpu_energy_joules for record in records if record.gpu_energy_joules]
    run.timed.node_energy_joules = [
        record.node_energy_joules for record in records if record.node_energy_joules
    ]
    run.warnings += dict.fromkeys(warning for record in records for warning in record.warnings)
    run.timed.threads_seen = max(record.threads_seen or 0 for record in records) or None
    run.timed.left_running = sorted({name for record in records for name in record.left_running})
    last = records[-1]
    run.context.hardware = last.hardware
    if len({record.hardware.cpu and record.hardware.cpu.model for record in records}) > 1:
        run.warnings.append("Its repeats ran on different processors. Set a `constraint` in the site.")
    run.context.provenance |= last.provenance | run.context.provenance
    run.context.provenance["date"] = records[0].started[:19] + "Z"
    run.context.provenance["binding"] = "; ".join(
        f"rank {place.rank}: {place.host} CPUs {cpu_ranges(place.cpus)}"
        + (f" GPUs {place.gpus}" if place.gpus else "")
        for place in last.placements
    )


def checkable(run: Run, variant: Variant, repeats: Repeats, store: Store) -> list[Output]:
    """A check that was added later may want a file that only the first repeat has kept."""
    whole = [each for each in repeats.values() if not any(map(variant.answer.reads, dropped(each.folder)))]
    if len(whole) < len(repeats):
        run.warnings.append(
            f"Only {len(whole)} of {len(repeats)} repeats kept the files that its checks read. "
            "`perfsweep remeasure --timing` has them written again."
        )
    return [Output.of(store, each) for each in whole or repeats.values()]


def trials(planned: VariantPlan, repeats: Repeats, progress: Progress) -> Trials:
    folder = next(iter(repeats.values())).folder.parent
    controls = progress.executions(folder.with_name(CONTROLS)).values()
    return read_trials(planned, progress.store, list(repeats.values()), list(controls))


def add_figures(run: Run, variant: Variant) -> None:
    """The rules are applied now and not in the job, so that changing one measures nothing."""
    for name, rule in variant.answer.figures.items():
        printed = [read_figure(output, rule) for output in run.answer.outputs]
        values = [one.mean for one in printed if not math.isnan(one.mean)]
        size = statistics.fmean(map(abs, printed[0].values or [0]))
        run.figures[name] = Figure(values, rule.unit, rule.better, tolerance=rule.agree, size=size)
        if not all(one.texts for one in printed):
            run.warnings.append(f"The figure {name} was not found in the output. Check its pattern.")
        if text := next((one.ambiguous for one in printed if one.ambiguous), ""):
            run.warnings.append(
                f"The figure {name} is ambiguous: {text} was read as {text.replace(',', '')}, but could mean "
                f"{text.replace(',', '.')}. Give it `decimal: '.'` or `decimal: ','`."
            )


def timing_readings(variant: Variant, repeats: Repeats, store: Store) -> list[Reading]:
    readings = []
    for name, attempt in repeats.items():
        record, output = attempt.record, Output.of(store, attempt)
        is_amd = record.hardware.gpu and record.hardware.gpu.vendor == "amd"
        measured = (
            ("wall time", record.seconds, "s", "time"),
            ("CPU time", record.cpu_seconds, "s", "cpu_time"),
            ("system time", record.system_seconds, "s", "system_time"),
            ("page faults", record.page_faults, "count", "page_faults"),
            ("time asleep", record.slept_seconds, "s", "sleep_time"),
            ("time waiting for a core", record.delayed_seconds or None, "s", "delay_time"),
            ("peak resident memory", record.peak_memory_bytes, "bytes", "peak_memory"),
            ("ROCm SMI energy" if is_amd else "NVML energy", record.gpu_energy_joules, "J", "gpu_energy"),
            ("pm_counters energy", record.node_energy_joules, "J", "node_energy"),
            *(
                (key, read_figure(output, rule).mean, rule.unit, "figure")
                for key, rule in variant.answer.figures.items()
            ),
        )
        rows = [
            Record("program", "", counter, float(value), unit, metric)
            for counter, value, unit, metric in measured
            if value is not None and not math.isnan(value)
        ]
        readings.append(Reading("perfsweep", rows, store.relative(attempt.folder), execution=name))
    return readings


def history(planned: VariantPlan, progress: Progress) -> list[PastTiming]:
    """Every build of this variant that was timed under the same conditions, the current one last."""
    current = progress.folder(planned, planned.timing)
    timings, by_wall_time = [], replace(planned, variant=replace(planned.variant, scoring=Scoring()))
    for folder in progress.store.raw(planned.conditions).glob("*/time*"):
        attempts = progress.executions(folder)
        repeats = [a for name, a in sorted(attempts.items()) if a.ok and name.startswith("repeat")]
        records = [attempt.record for attempt in repeats]
        if records and (folder == current or records[0].history_key == planned.history_key):
            times = [record.seconds for record in records if record.seconds is not None]
            date, commit = min(record.started for record in records), records[0].provenance.get("commit", "")
            past = read_trials(by_wall_time, progress.store, repeats, [])
            output = Output.of(progress.store, repeats[0])
            timing = PastTiming(date, folder.parent.name[:8], commit, times, past, output)
            timings.append((folder == current, timing))
    return [timing for _, timing in sorted(timings, key=lambda pair: (pair[0], pair[1].date))]
