"""What Slurm says about itself."""

import os
import re
from dataclasses import dataclass, field

from perfsweep.config.durations import parse_duration
from perfsweep.plan.detect import output_of


@dataclass
class Partition:
    """Where its nodes differ, the counts are those that every node with a GPU, or else every node, has."""

    name: str
    cores: int
    gpus: int
    nodes: int
    max_seconds: float | None = None


@dataclass
class Cluster:
    #: From `scontrol show config`.
    settings: dict[str, str] = field(default_factory=dict)
    partitions: dict[str, Partition] = field(default_factory=dict)
    default_partition: str = ""


def ask_slurm() -> Cluster | None:
    """None if Slurm is not installed or does not answer."""
    settings = output_of(["scontrol", "show", "config"], os.environ, timeout=30)
    if not settings:
        return None
    listing = output_of(["sinfo", "--noheader", "--exact", "--all", "--format=%P|%X|%Y|%G|%D|%l"], os.environ)
    return parse_cluster(settings, listing) if listing else None


def parse_cluster(settings: str, listing: str) -> Cluster:
    cluster = Cluster(dict(re.findall(r"(?m)^(\w+) *= *(.*?)\s*$", settings)))
    kinds: dict[str, list[Partition]] = {}
    for row in re.finditer(r"(?m)^([^|*\s]+)(\*?)\|(\d+)\+?\|(\d+)\+?\|([^|]*)\|(\d+)\|(\S+)", listing):
        name, default, sockets, cores, resources, nodes, limit = row.groups()
        gpus = sum(map(int, re.findall(r"(?:^|,)gpu:(?:[^:,(]+:)?(\d+)(?=$|[,(])", resources)))
        kind = Partition(name, int(sockets) * int(cores), gpus, int(nodes), parse_duration(limit))
        kinds.setdefault(name, []).append(kind)
        cluster.default_partition = name if default else cluster.default_partition
    for name, rows in kinds.items():
        chosen = [kind for kind in rows if kind.gpus] or rows
        cores, gpus = min(kind.cores for kind in chosen), min(kind.gpus for kind in chosen)
        cluster.partitions[name] = Partition(
            name, cores, gpus, sum(k.nodes for k in rows), rows[0].max_seconds
        )
    return cluster
