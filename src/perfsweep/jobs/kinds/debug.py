"""One run of a variant's debug build, with the runtimes' logs switched on."""

from typing import TYPE_CHECKING

from perfsweep.config.debugging import DEBUG_ENV, LAST_RESORT_ENV
from perfsweep.execute.attempts import attempt_in
from perfsweep.execute.runner import Options, Runner
from perfsweep.jobs.task_kind import SeparateRuns
from perfsweep.store.plan import SLOWDOWN, Job, Task, VariantPlan
from perfsweep.store.records import BUILD_LOG, OUTCOME, STDERR, STDOUT, Execution

if TYPE_CHECKING:
    from perfsweep.collect.readings import Readings
    from perfsweep.collect.run import Run
    from perfsweep.plan.planner import Planner
    from perfsweep.readers.records import Reading


class Debug(SeparateRuns):
    order = 20
    needs_timing = False
    explains_a_failure = True

    def tasks_for(self, planned: VariantPlan, planner: "Planner") -> list[Task]:
        variant = planned.variant
        if not variant.profiling.debug:
            return []
        vendor = planner.tools(variant).entries[variant.compiler].get("debug", {}).get("env", {})
        name, env = "debug", DEBUG_ENV | vendor
        if variant.profiling.last_resort:
            name, env = "debug-last-resort", env | LAST_RESORT_ENV
        return [Task("debug", name, "debug", planner.add_build(variant, debug=True), env=env)]

    def title(self, planned: VariantPlan, task: Task) -> str:
        return f"Debug {planned.variant.id}"

    def measure(self, job: Job, runner: Runner) -> None:
        with attempt_in(runner.folder, OUTCOME, Execution) as attempt:
            runner.run(attempt, Options(slowdown=SLOWDOWN))
            attempt.record.outputs = {0: [STDOUT, STDERR]}

    def collect(self, run: "Run", planned: VariantPlan, task: Task, readings: "Readings") -> "list[Reading]":
        from perfsweep.readers.logs import read_runtime_log

        tool, found = readings.add_outcome(run, planned, task), []
        # The log of a run that crashed is the one that is wanted most.
        for attempt in readings.attempts(planned, task).values():
            if environment := attempt.record.provenance.get("environment"):
                run.context.provenance["debug_environment"] = environment
            found += [reading for _, reading in readings.of_outputs(attempt, read_runtime_log, task, tool)]
        if build := readings.progress.built(task.build):
            run.context.provenance["debug_build_log"] = readings.store.relative(build.folder / BUILD_LOG)
        for reading in found:
            reading.execution = "debug"
            for name, text in reading.provenance.items():
                run.context.provenance.setdefault(name, text)
        return found


KIND = Debug()
