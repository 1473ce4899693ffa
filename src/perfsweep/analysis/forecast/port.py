"""Which nests to port, in which order, and the whole run's time after each step."""

from dataclasses import dataclass

from perfsweep.analysis.forecast.copies import Copies
from perfsweep.analysis.forecast.model import Model, Time
from perfsweep.fortran.counted.survey import Survey

#: A nest that saves less than this share of the ported run's time is not worth porting.
_LEAST_GAIN = 0.005
_PASSES = 4


@dataclass(frozen=True)
class Step:
    """Seconds of the whole run, once this nest and all before it are ported."""

    nest: int
    host: float
    #: With the host's wait for each launch.
    kernels: float
    low: float
    high: float
    copies: float

    @property
    def seconds(self) -> float:
        return self.host + self.kernels + self.copies


@dataclass(frozen=True)
class LeftOut:
    """A parallel nest that the plan does not have."""

    #: The seconds that it would save without copies.
    gain: float
    #: Those whose copies would eat most of that, the dearest first.
    arrays: list[str]


@dataclass(frozen=True)
class Port:
    steps: list[Step]
    #: After the last step, by each array that the GPU uses, the seconds of its copies.
    arrays: dict[str, float]
    left_out: dict[int, LeftOut]


class Planner:
    """`cpu` is each nest's part of the `total` seconds, and `gpu` holds the nests that can be ported."""

    def __init__(
        self, survey: Survey, cpu: list[float], total: float, gpu: dict[int, Time], model: Model, ranks: int
    ) -> None:
        self.nests, self.cpu, self.total, self.gpu, self.ranks = survey.nests, cpu, total, gpu, ranks
        latency = model.ceiling("launch_latency")
        wait = max(0.0, model.launch_seconds - model.target.figures["shortest_kernel"]) / ranks
        self.waits = {number: self.nests[number].launches * wait for number in gpu}
        self.copies = Copies(survey, model.ceiling("host_device") * ranks, latency / ranks)
        self.gains = {number: cpu[number] - gpu[number].value - self.waits[number] for number in gpu}

    def port(self) -> Port:
        """Nests that have directives come first, and stay."""
        done = {number for number in self.gpu if self.nests[number].has_directive}
        starts = ({*self.gpu}, done | {number for number, gain in self.gains.items() if gain > 0}, {*done})
        chosen = min((self._improved(start, done) for start in starts), key=self._seconds)
        steps, ported = [Step(-1, self.total, 0, 0, 0, 0)], set()
        arrays: dict[str, float] = {}
        for number in sorted(chosen, key=lambda number: (number not in done, -self.gains[number], number)):
            ported.add(number)
            arrays |= {array: self.copies.seconds(array, ported) for array in self._arrays(number)}
            last, time, wait = steps[-1], self.gpu[number], self.waits[number]
            kernels = (
                last.kernels + time.value + wait,
                last.low + time.low + wait,
                last.high + time.high + wait,
            )
            steps.append(Step(number, max(0, last.host - self.cpu[number]), *kernels, sum(arrays.values())))
        return Port(
            steps[1:], arrays, {each: self._left_out(each, ported) for each in self.gpu.keys() - ported}
        )

    def _left_out(self, number: int, ported: set[int]) -> LeftOut:
        joined, gain = ported | {number}, self.gains[number]
        more = {
            a: self.copies.seconds(a, joined) - self.copies.seconds(a, ported) for a in self._arrays(number)
        }
        dear = sorted((array for array in more if more[array] > 0), key=lambda array: -more[array])
        return LeftOut(gain, dear if sum(more.values()) > gain / 2 else [])

    def _improved(self, ported: set[int], done: set[int]) -> set[int]:
        """Moves one nest at a time. A small one stays if it keeps its arrays on the GPU."""
        seconds = self._seconds(ported)
        for _ in range(_PASSES):
            for number in sorted(self.gpu.keys() - done, key=self.gains.__getitem__):
                arrays, was_ported = self._arrays(number), number in ported
                ported.discard(number)
                without = sum(self.copies.seconds(array, ported) for array in arrays)
                ported.add(number)
                gain = (
                    self.gains[number] + without - sum(self.copies.seconds(each, ported) for each in arrays)
                )
                if gain < _LEAST_GAIN * min(seconds, self.total):
                    ported.remove(number)
                seconds -= gain * ((number in ported) - was_ported)
        return ported

    def _seconds(self, ported: set[int]) -> float:
        copies = sum(self.copies.seconds(array, ported) for array in self.copies.touches)
        return self.total - sum(self.gains[number] for number in ported) + copies

    def _arrays(self, number: int) -> list[str]:
        return [*dict.fromkeys(touch.array for touch in self.nests[number].touches)]
