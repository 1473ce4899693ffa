"""What Slurm says about itself."""

import os
import pwd
import re
from dataclasses import dataclass, field

from perfsweep.config.durations import parse_duration
from perfsweep.plan.detect import output_of

#: Snakemake's Slurm plugin removes these from the environment.
AT_START = {name: value for name, value in os.environ.items() if name.startswith(("SLURM_", "SLURMD_"))}


@dataclass
class Partition:
    """Where its nodes differ, the counts are those that every node with a GPU, or else every node, has."""

    name: str
    cores: int
    gpus: int
    nodes: int
    max_seconds: float | None = None


@dataclass
class Limits:
    """What the QoS and the user's account allow."""

    max_seconds: float | None = None
    jobs: int | None = None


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
    listing = listing or "\n".join(map(_as_listed, shown("partition")))
    return parse_cluster(settings, listing) if listing else None


def ask_limits(cluster: Cluster, partition: str, qos: str, account: str) -> Limits:
    if "slurmdbd" not in cluster.settings.get("AccountingStorageType", ""):
        return Limits()
    user = f"user={pwd.getpwuid(os.getuid()).pw_name}"
    columns = "format=maxwall,maxsubmit,maxjobs,defaultqos,qos,account,partition"
    own = _accounted("association", user, f"cluster={cluster.settings.get('ClusterName', '')}", columns)
    account = account or "".join(row[0] for row in _accounted("user", user, "format=defaultaccount")[:1])
    rows = [row for row in own if len(row) == 7 and row[5] == account.lower() and row[6] in ("", partition)]
    qos = qos or next((row[3] or row[4] for row in rows if row[3] or "," not in row[4]), "normal")
    of_partition = "".join(each.get("QoS", "") for each in shown("partition", partition))
    known = {
        row[3]: row for row in _accounted("qos", "format=maxwall,maxsubmitpu,maxjobspu,name") if len(row) == 4
    }
    rows += [known[name] for name in (qos.lower(), of_partition) if name in known]
    seconds = filter(None, (parse_duration(row[0]) for row in rows if row[0]))
    jobs = (int(cell) for row in rows for cell in row[1:3] if cell.isdigit())
    return Limits(min(seconds, default=None), min(jobs, default=None))


def shown(*what: str) -> list[dict[str, str]]:
    lines = output_of(["scontrol", "--oneliner", "show", *what], os.environ, timeout=30).splitlines()
    return [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines if "=" in line]


def _accounted(*what: str) -> list[list[str]]:
    printed = output_of(["sacctmgr", "--noheader", "--parsable2", "show", *what], os.environ, timeout=30)
    return [line.split("|") for line in printed.splitlines()]


def _as_listed(partition: dict[str, str]) -> str:
    """Where sinfo is denied, a partition's totals tell of its mean node. They count hardware threads."""
    nodes, cpus = (int(partition.get(name, 0)) for name in ("TotalNodes", "TotalCPUs"))
    gpus = re.search(r"gres/gpu(?::[^=,]+)?=(\d+)", partition.get("TRES", ""))
    name = partition.get("PartitionName", "")
    if partition.get("Default") == "YES":
        name += "*"
    each = [cpus // max(nodes, 1), int(gpus[1]) // max(nodes, 1) if gpus else 0]
    return f"{name}|1|{each[0]}|gpu:{each[1]}|{nodes}|{partition.get('MaxTime', 'UNLIMITED')}"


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
