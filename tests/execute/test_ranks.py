"""How the ranks of one execution add up."""

import pytest

from tests.pipeline.direct import measure
from tests.tools import needs


@needs("mpirun")
@pytest.mark.parametrize("slow", [0, 1])
def test_the_slowest_rank_sets_the_time(study, slow):
    study.script(f'[ "${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}" != {slow} ] || sleep 1')
    study.configure(
        "applications: {app: {binary: app/app.sh}}\n",
        "experiments:\n",
        "  e: {application: app, setups: cpu_parallel, ranks: 2, repeats: 1, warmup: 0, profilers: []}\n",
    )
    (run,) = measure(study).values()
    assert run.timed.times[0] >= 1
