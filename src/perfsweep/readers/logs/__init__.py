"""What runtimes print in a debug run."""

from perfsweep.readers.logs.runtime_log import DEBUG_TOOLS, RUNTIME_LOG, read_runtime_log

__all__ = ["DEBUG_TOOLS", "READERS", "read_runtime_log"]

READERS = [RUNTIME_LOG]
