"""Plans a study in this process, for a machine that the test describes."""

import textwrap

from perfsweep.config.study import load_study
from perfsweep.hardware import Gpu, Hardware
from perfsweep.plan.machine import Machine, Nodes
from perfsweep.workflow.planning import make_plan

APPLICATION = """\
applications:
  ocean:
    source: ocean
    build: make
    binary: ocean
"""


def write_study(folder, config):
    (folder / "ocean").mkdir(parents=True, exist_ok=True)
    (folder / "ocean" / "deck.nml").write_text("&run size = {size} /\n")
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config" / "runs.yaml").write_bytes(
        config if isinstance(config, bytes) else textwrap.dedent(config).encode()
    )
    return folder


def planned(folder, config, machine=None):
    """By default for a workstation with eight cores and an NVIDIA GPU."""
    study = load_study(write_study(folder, config))
    nodes = Nodes({"cpu": "test"}, 8)
    workstation = Machine(False, nodes, nodes, Hardware(gpu=Gpu("nvidia", "test", "sm_90", 1)))
    return make_plan(study, machine(study) if machine else workstation).plan


def variants(folder, config):
    return [one.variant for one in planned(folder, config).variants]


def experiment(settings, application=""):
    return f"{APPLICATION}{application}experiments:\n  run: {{application: ocean, {settings}}}\n"
