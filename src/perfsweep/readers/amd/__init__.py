"""Output of AMD's profilers."""

from perfsweep.readers.records import Reader

READERS: list[Reader] = []
