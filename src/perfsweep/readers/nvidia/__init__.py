"""Output of NVIDIA's profilers."""

from perfsweep.readers.records import Reader

READERS: list[Reader] = []
