"""Output of AMD's profilers."""

from perfsweep.readers.amd import machine
from perfsweep.readers.amd.databases import ROCPD, ROCPROF_DATABASE
from perfsweep.readers.amd.dispatch_csv import DISPATCH_CSV
from perfsweep.readers.amd.range_csv import RANGE_CSV
from perfsweep.readers.amd.rocpd_summary import ROCPD_SUMMARY
from perfsweep.readers.amd.rocprof_json import ROCPROF_JSON
from perfsweep.readers.amd.rocprofv2_console import ROCPROFV2_CONSOLE
from perfsweep.readers.amd.rocprofv3_json import ROCPROFV3_JSON
from perfsweep.readers.amd.rocprofv3_summary import ROCPROFV3_SUMMARY
from perfsweep.readers.amd.stats_csv import STATS_CSV

READERS = [
    *(ROCPD, ROCPROF_DATABASE, ROCPROFV3_JSON, ROCPROF_JSON),
    *(RANGE_CSV, DISPATCH_CSV, STATS_CSV, ROCPROFV2_CONSOLE, ROCPROFV3_SUMMARY, ROCPD_SUMMARY),
    *machine.READERS,
]
