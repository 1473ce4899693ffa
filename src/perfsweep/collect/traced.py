"""The kernels of a trace, from which a job picks those to count."""

from pathlib import Path

from perfsweep.errors import UnknownFormatError
from perfsweep.profilers.interface import TracedKernel
from perfsweep.readers.registry import read_path


def traced_kernels(paths: list[Path]) -> list[TracedKernel]:
    """Longest first."""
    # Launches are counted within one rank, and one trace may be there in several forms.
    totals: dict[tuple[str, str], dict[str, float]] = {}
    for path in paths:
        own: dict[tuple[str, str, str], float] = {}
        try:
            records = read_path(path).records
        except UnknownFormatError:
            continue
        for record in records:
            if record.kind == "kernel" and record.metric in ("time", "calls") and record.value:
                key = (record.region, record.label, record.metric)
                own[key] = own.get(key, 0) + record.value
        for (name, label, metric), value in own.items():
            kernel = totals.setdefault((name, label), {"time": 0, "calls": 0})
            kernel[metric] = max(kernel[metric], value)
    kernels = [TracedKernel(*names, int(total["calls"]), total["time"]) for names, total in totals.items()]
    return sorted(kernels, key=lambda kernel: -kernel.seconds)
