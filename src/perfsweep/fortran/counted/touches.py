"""Which of the program's arrays a nest or a statement on the host touches, under whatever name."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from perfsweep.fortran.counted.streams import Flow, Stream
from perfsweep.fortran.counted.survey import UNSEEN, Touch
from perfsweep.fortran.effects.tree import Step


class Touches:
    def __init__(self, flow: Flow) -> None:
        self.flow, self.run = flow, flow.run
        #: By the key of a dummy argument, those of the variables that were passed, and how often.
        self._passed: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for _, step, site in (each for callers in [*self.run.callers.values()] for each in callers):
            if times := self.run.times(step, site):
                for dummy, view in site.views.items():
                    if dummy.shape or not dummy.type.is_intrinsic:
                        self._passed[dummy.key][Stream(view.path, (), False).key] += times
        self._roots = functools.cache(self._find_roots)
        self.of_step = functools.cache(self._of_step)

    def of_array(self, key: str, times: float, read: float, written: float) -> Iterator[Touch]:
        for root, part in self._roots(key).items():
            yield Touch(root, times * part, read * part, written * part)

    def _of_step(self, step: Step) -> list[Touch]:
        runs = self.run.runs(step)
        sizes = [(each, count * each.bytes) for each, count in self.flow.of_statement(step).items()]
        for view, is_write, _ in (use for use in step.uses if use.is_unseen):
            stream = Stream(view.path, (), is_write)
            sizes.append((stream, UNSEEN if view.axes else runs * stream.bytes))
        return [
            touch
            for stream, size in sizes
            for touch in self.of_array(stream.key, runs, *((0, size) if stream.is_write else (size, 0)))
        ]

    def _find_roots(self, key: str) -> dict[str, float]:
        """The arrays that a dummy argument stands for, each with its share of the calls."""
        dummy, mark, rest = key.partition("%")
        if not (actuals := self._passed.get(dummy)):
            return {key: 1.0}
        roots: dict[str, float] = defaultdict(float)
        total = sum(actuals.values())
        for actual, times in actuals.items():
            for root, share in self._roots(actual + mark + rest).items():
                roots[root] += share * times / total
        return roots


def largest(touches: Iterable[Touch]) -> list[Touch]:
    """Those of each array that no other outdoes."""
    by_array = defaultdict(list)
    for touch in sorted(touches, key=lambda each: -each.times):
        by_array[touch.array].append(touch)
    kept = []
    for own in by_array.values():
        read = written = 0.0
        for touch in own:
            if touch.read > read or touch.written > written:
                kept.append(touch)
                read, written = max(read, touch.read), max(written, touch.written)
    return kept
