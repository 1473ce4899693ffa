import contextlib
import os

import pytest

from tests.pipeline.harness import Study
from tests.slurm.cluster import Cluster, why_not


@pytest.fixture(scope="module")
def on_cluster(tmp_path_factory):
    """Starts a cluster, and returns it with an empty study that would submit to it."""
    if reason := why_not():
        (pytest.fail if os.environ.get("PERFSWEEP_REQUIRE_SLURM") else pytest.skip)(reason)
    with contextlib.ExitStack() as stack:

        def start(**settings):
            cluster = stack.enter_context(Cluster(**settings)).start()
            return cluster, Study(tmp_path_factory.mktemp("slurm") / "my study", cluster.env)

        yield start
