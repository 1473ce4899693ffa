"""What runtimes print in a debug run."""

from perfsweep.readers.records import Reader

READERS: list[Reader] = []
