"""What compilers say about their optimisations, from build logs, listings and reports."""

from perfsweep.readers.records import Reader
from perfsweep.readers.remarks.build_log import holds_remarks, read_remarks

__all__ = ["READERS", "read_remarks"]

READERS: list[Reader] = [Reader("compiler remarks", holds_remarks, read_remarks)]
