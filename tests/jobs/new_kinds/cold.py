"""A kind of task for the tests and for docs/contributing.md: one more run, with a variable set."""

from perfsweep.execute.attempts import attempt_in
from perfsweep.execute.runner import Options
from perfsweep.jobs.task_kind import SeparateRuns
from perfsweep.store.plan import Task
from perfsweep.store.records import OUTCOME, STDOUT, Execution


class ColdStart(SeparateRuns):
    def tasks_for(self, planned, planner):
        return [Task(kind="cold", name="cold", tool="cold", build=planned.timing.build, env={"COLD": "cold"})]

    def title(self, planned, task):
        return f"Start {planned.variant.id} cold"

    def measure(self, job, runner):
        with attempt_in(runner.folder, OUTCOME, Execution) as attempt:
            runner.run(attempt, Options())

    def collect(self, run, planned, task, readings):
        if readings.add_outcome(run, planned, task).status == "ok":
            attempt = readings.attempts(planned, task)[OUTCOME]
            run.context.provenance["cold_start"] = (attempt.folder / STDOUT).read_text().strip()
        return []


KIND = ColdStart()
