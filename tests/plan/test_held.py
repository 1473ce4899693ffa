"""The allocation in which Snakemake was started, as several releases of Slurm and sites describe it."""

import os

import pytest

from perfsweep.hardware import Hardware
from perfsweep.plan import held
from perfsweep.plan.machine import Machine, Nodes
from perfsweep.store.plan import Allocation

NODES = Nodes({}, 56, partition="g")
MACHINE = Machine(True, NODES, NODES, Hardware())
JOB = {"Partition": "g", "NumNodes": "1", "NumCPUs": "2", "OverSubscribe": "NO", "JobState": "RUNNING"}


@pytest.mark.parametrize(
    ("resources", "fits"),
    [
        ("cpu=2,gres/gpu=8,gres/gpu:mi250=8", True),
        ("cpu=2,gres/gpu:mi250=8", True),
        ("cpu=2,gres/gpu=4,gres/gpu:mi250=4", False),
        ("cpu=2", False),
    ],
)
def test_gpus_are_counted_with_or_without_their_type(resources, fits):
    assert held.fits(Allocation("g", gres="gpu:8"), JOB | {"AllocTRES": resources}, MACHINE) is fits


@pytest.mark.parametrize(
    ("fields", "fits"), [({}, True), ({"Exclusive": "NODE"}, True), ({"Exclusive": "NO"}, False)]
)
def test_two_cores_of_a_shared_node_are_no_whole_node(fields, fits):
    assert held.fits(Allocation("g", options=["--exclusive"]), JOB | fields, MACHINE) is fits


def test_the_cores_per_task_of_the_allocation_do_not_narrow_our_steps():
    given = {"SLURM_JOB_ID": "7", "SLURM_CPUS_PER_TASK": "7", "SLURM_TRES_PER_TASK": "cpu=7"}
    assert held.held_variables(given) == {"SLURM_JOB_ID": "7"}


@pytest.mark.parametrize(("node", "is_used"), [(os.uname().nodename, True), ("nid005000", False)])
def test_an_allocation_is_used_only_from_one_of_its_nodes(monkeypatch, node, is_used):
    answers = {"job": [JOB | {"NodeList": "n1"}], "node": [{"NodeName": "n1", "NodeHostName": node}]}
    monkeypatch.setattr(held, "AT_START", {"SLURM_JOB_ID": "7"})
    monkeypatch.setattr(held, "shown", lambda what, name: answers[what])
    assert bool(held.held_allocation()) is is_used
