import contextlib

import pytest

from tests.pipeline.harness import Study
from tests.slurm.cluster import Cluster, need_slurm


@pytest.fixture(scope="module")
def on_cluster(tmp_path_factory):
    """Starts a cluster, and returns it with an empty study that would submit to it."""
    need_slurm()
    with contextlib.ExitStack() as stack:

        def start(**settings):
            cluster = stack.enter_context(Cluster(**settings)).start()
            return cluster, Study(tmp_path_factory.mktemp("slurm") / "my study", cluster.env)

        yield start
