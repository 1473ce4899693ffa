"""Every profiler by name, in the order in which they run."""

from perfsweep.profilers.interface import Profiler
from perfsweep.profilers.ncu import NCU
from perfsweep.profilers.nsys import NSYS
from perfsweep.profilers.perf import PERF

PROFILERS: dict[str, Profiler] = {profiler.name: profiler for profiler in (NSYS, NCU, PERF)}
