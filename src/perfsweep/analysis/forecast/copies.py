"""The copies between host and GPU that a partial port cannot avoid."""

from collections import defaultdict
from collections.abc import Container

from perfsweep.fortran.counted.survey import Survey, Touch


class Copies:
    """Nests go by their places in the survey. Only what the other side has changed is copied."""

    def __init__(self, survey: Survey, bandwidth: float, latency: float) -> None:
        self.bandwidth, self.latency = bandwidth, latency
        self.touches: dict[str, list[tuple[int | None, Touch]]] = defaultdict(list)
        for number, nest in enumerate(survey.nests):
            for touch in nest.touches:
                self.touches[touch.array].append((number, touch))
        for touch in (each for each in survey.host if each.array in self.touches):
            self.touches[touch.array].append((None, touch))

    def seconds(self, array: str, ported: Container[int | None]) -> float:
        device = [touch for number, touch in self.touches[array] if number in ported]
        host = [touch for number, touch in self.touches[array] if number not in ported]
        if not device:
            return 0.0
        home = self._one_way([(t.times, t.written) for t in device], [(t.times, t.read) for t in host])
        return home + self._one_way([(t.times, t.read) for t in device], [(t.times, t.written) for t in host])

    def _one_way(self, device: list[tuple[float, float]], host: list[tuple[float, float]]) -> float:
        """Each use is its times and its bytes in all. A copy needs a use on both sides since the last one."""
        device = [(times, size) for times, size in device if times and size]
        launches, volume = sum(times for times, _ in device), sum(size for _, size in device)
        largest = max((size / times for times, size in device), default=0)
        costs = (
            min(times, launches) * self.latency + min(size, volume, times * largest) / self.bandwidth
            for times, size in host
            if size
        )
        return max(costs, default=0.0)
