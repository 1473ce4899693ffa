"""For each fault that call stacks can show: the time at stake, and the line to blame."""

from perfsweep.analysis.stakes.gpu import gpu_stakes
from perfsweep.analysis.stakes.host import host_stakes
from perfsweep.analysis.stakes.stake import Stake
from perfsweep.collect.run import Run


def find_stakes(run: Run) -> dict[str, Stake]:
    """By the name of the quantity that the patterns know each as. Empty without call stacks."""
    return host_stakes(run) | gpu_stakes(run) if run.calls.costs else {}
