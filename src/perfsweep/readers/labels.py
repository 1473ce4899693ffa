"""Gives each record the readable name that matches it across tools."""

from perfsweep.readers.directions import direction
from perfsweep.readers.names import decode, kernel_labels
from perfsweep.readers.records import Reading


def fill_labels(reading: Reading) -> None:
    unlabelled = [record for record in reading.records if record.region and not record.label]
    kernels = kernel_labels({record.region for record in unlabelled if record.kind == "kernel"})
    for record in unlabelled:
        if record.kind == "kernel":
            record.label = kernels[record.region]
        elif record.kind == "transfer":
            record.label = direction(record.region)
        elif record.kind in ("region", "remark"):
            record.label = " > ".join(decode(frame).label for frame in record.region.split(" > "))
        else:
            record.label = record.region
