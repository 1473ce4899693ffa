"""Whatever happens to a study, no wrong answer is ok, and nothing outside its results changes."""

import contextlib
import os
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.pipeline.direct import accept, measure
from tests.pipeline.harness import Study, state_of

EXAMPLES = int(os.environ.get("PERFSWEEP_TEST_SEQUENCES", 12))
#: Each is an action with a number, whose meaning depends on the action.
ACTIONS = ["edit", "rename", "flag", "size", "variable", "setups", "purge", "interrupt", "accept", "call"]
steps = st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 40)), min_size=6, max_size=14)
PURGES = [
    *("references/**/notes.log", "references/**/stdout.txt", "references/**/kept.json", "references/**/*"),
    *("references/**/right.json", "references/**/field.txt", "copies/**/*", "builds/**/app", "raw/**/*"),
]
SETUPS = ["[cpu_serial]", "[cpu_serial, cpu_parallel]", "[cpu_parallel]"]


class User:
    """The program prints its problem's size times a factor. A factor is right once it was accepted."""

    def __init__(self, folder):
        self.study = Study(folder / "study")
        self.factor, self.comment = 1, 0
        self.name, self.flag, self.size, self.variable, self.setups = "e", "", 1, 0, SETUPS[0]
        #: By problem, once it has been right.
        self.right = {}
        self.accepted = {1}
        self.call()

    def call(self, _=None):
        self._write()
        with self._only_results_change():
            runs = measure(self.study)
        for run in runs.values():
            if run.status == "ok":
                assert self.factor in self.right.get(self._problem, self.accepted), run.id
                self.right[self._problem] = {self.factor}
        return runs

    def edit(self, number):
        self.factor, self.comment = number % 3 + 1, number

    def rename(self, number):
        self.name = f"{self.name}{number}"

    def purge(self, number):
        for path in self.study.results.glob(f"store/{PURGES[number % len(PURGES)]}"):
            if path.is_file():
                path.unlink()

    def interrupt(self, number):
        self._write()
        with self._only_results_change(), self._interrupted(number):
            measure(self.study)

    def accept(self, number):
        """An `accept` that was interrupted may have taken effect or not."""
        runs = self.call()
        self.accepted.add(self.factor)
        self.right.get(self._problem, set()).add(self.factor)
        with self._only_results_change(), self._interrupted(number // 4 if number % 2 else 1000):
            accept(self.study, *runs)
            self.right[self._problem] = {self.factor}
            assert {run.status for run in self.call().values()} == {"ok"}

    def do(self, action, number):
        choices = {"flag": ["", "-O1", "-O3"], "size": [1, 2, 3], "variable": [0, 1], "setups": SETUPS}
        if action in choices:
            setattr(self, action, choices[action][number % len(choices[action])])
        else:
            getattr(self, action)(number)

    @property
    def _problem(self):
        return self.size, self.variable

    def _write(self):
        answer = f"$(({self.factor} * $1 + ${{V:-0}}))"
        self.study.script(f"# {self.comment}\necho norm = {answer} | tee notes.log field.txt")
        env = "env: {V: 1}, " if self.variable else ""
        self.study.configure(
            "applications: {app: {source: app, build: cp app.sh app, binary: app,\n",
            "  figures: {norm: {pattern: 'norm = (.*)', agree: {}}},\n",
            "  fields: [{from: field.txt, agree: {}}]}}\n",
            f"experiments: {{{self.name}: {{application: app, setups: {self.setups},",
            f" args: [{self.size}], {env}",
            f"flags: '{self.flag}', threads: 1, repeats: 1, warmup: 0, profilers: []}}}}\n",
        )

    @contextlib.contextmanager
    def _only_results_change(self):
        folder, ours = self.study.folder.parent, [self.study.results, self.study.tally]
        before = state_of(folder, without=ours)
        yield
        assert state_of(folder, without=ours) == before

    @contextlib.contextmanager
    def _interrupted(self, after):
        """At one of the moments at which the call itself, not one of its jobs, moves a file into place."""
        caller, left = os.getpid(), [after]

        def interrupting(real):
            def move(*arguments, **options):
                left[0] -= 1
                if left[0] == -1 and os.getpid() == caller:
                    raise KeyboardInterrupt
                return real(*arguments, **options)

            return move

        moves = {name: interrupting(getattr(os, name)) for name in ("rename", "replace")}
        with mock.patch.multiple(os, **moves), contextlib.suppress(KeyboardInterrupt):
            yield


@settings(
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(steps)
def test_no_wrong_answer_is_ever_ok(sequence):
    with tempfile.TemporaryDirectory() as folder:
        user = User(Path(folder))
        for action, number in sequence:
            user.do(action, number)
        user.call()
