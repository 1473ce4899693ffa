"""Tells from a log why a tool could not measure."""

import re
from collections.abc import Callable, Mapping

NVIDIA_PERMISSION = (
    "Ask the site to allow access to GPU counters "
    "(the nvidia kernel module's option NVreg_RestrictProfilingToAdminUsers=0)."
)
CPU_PERMISSION = (
    "Ask the site for a lower kernel.perf_event_paranoid; some grant it to jobs with a Slurm constraint."
)
AMD_ACCESS = {
    r"Unable to open /dev/kfd|ROCk module is NOT loaded": (
        "The AMD GPU driver (/dev/kfd) cannot be opened. Run on a node with a GPU, "
        "as a member of its render or video group."
    ),
}


def explainer(causes: Mapping[str, str]) -> Callable[[str], str]:
    """`causes` maps patterns to sentences, which may refer to groups.

    The first entry that matches wins, whatever the order in the log: tools often end on a misleading line.
    """

    def explain(log: str) -> str:
        for pattern, sentence in causes.items():
            if match := re.search(pattern, log):
                return match.expand(sentence)
        return ""

    return explain
