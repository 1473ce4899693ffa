"""SQLite output: rocprofv3's rocpd, and the unrelated results.db of rocprof."""

import contextlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perfsweep.readers.amd.counters import field_of
from perfsweep.readers.amd.dispatches import Dispatch, dispatch_batches
from perfsweep.readers.amd.machine import Agent, describe_agents
from perfsweep.readers.database import Database, has_table, open_database
from perfsweep.readers.directions import TO_HOST, direction
from perfsweep.readers.records import Reading
from perfsweep.readers.traces.batches import OperationKind
from perfsweep.readers.traces.trace import Trace, trace_reader

#: Columns of rocpd's views that the CSV files call otherwise. Its tables end in a UUID; its views do not.
_ROCPD_FIELDS = {
    **{"start": "start", "end": "end", "size": "bytes", "lds_size": "shared", "agent_log_index": "device"},
    **{f"grid_{axis}": f"grid_{axis}" for axis in "xyz"},
    **{f"workgroup_{axis}": f"block_{axis}" for axis in "xyz"},
    "agent_id": "unused",
}
#: Early versions call it A.
_DISPATCH_TABLES = ("KERN", "A")
_ROCPROF_TABLES: dict[str, OperationKind] = {
    **dict.fromkeys(_DISPATCH_TABLES, "kernel"),
    "OPS": "kernel",
    "COPY": "transfer",
    "HIP": "api",
    "HSA": "api",
    "rocTX": "region",
}


def _fields(row: dict[str, Any]) -> dict[str, float]:
    named = ((_ROCPD_FIELDS.get(column) or field_of(column), value) for column, value in row.items())
    return {field: int(value) for field, value in named if field and str(value).isdecimal()}


def _counted_launches(database: Database) -> Iterator[Dispatch]:
    query = "SELECT * FROM counters_collection ORDER BY guid, agent_id, dispatch_id"
    for _, group in itertools.groupby(
        database.query(query), lambda r: (r["guid"], r["agent_id"], r["dispatch_id"])
    ):
        rows = list(group)
        counters = {row["counter_name"]: row["value"] for row in rows}
        yield Dispatch("kernel", str(rows[0]["kernel_name"]), _fields(rows[0]), counters)


def _traced_operations(database: Database) -> Iterator[Dispatch]:
    for row in database.dicts("kernels"):
        yield Dispatch("kernel", str(row["name"]), _fields(row))
    for row in database.dicts("memory_copies"):
        name = str(row["name"])
        side = "src" if direction(name) == TO_HOST else "dst"
        yield Dispatch("transfer", name, _fields(row | {"agent_log_index": row[f"{side}_agent_log_index"]}))
    for row in database.dicts("regions"):
        times = _fields({"start": row["start"], "end": row["end"]})
        if "MARKER" in str(row["category"]):
            yield Dispatch("region", str(_extra(row).get("message") or row["name"]), times)
        else:
            yield Dispatch("api", str(row["name"]), times)


def _extra(row: dict[str, Any]) -> dict[str, Any]:
    try:
        return dict(json.loads(row.get("extdata") or "{}"))
    except (ValueError, TypeError):
        return {}


@contextlib.contextmanager
def _open_rocpd(path: Path) -> Iterator[Trace]:
    with open_database(path) as database:
        reading = Reading("rocprofv3", counted=any(database.dicts("counters_collection")))
        # With several processes, each lists the node's agents again.
        agents = {row["absolute_index"]: row for row in database.dicts("rocpd_info_agent")}
        reading.hardware = describe_agents(
            Agent(row["type"] == "GPU", row["name"], row["product_name"], _extra(row).get("cu_count"))
            for row in agents.values()
        )
        operations = _counted_launches(database) if reading.counted else _traced_operations(database)
        yield Trace(reading, dispatch_batches(operations))


def _rocprof_operations(database: Database) -> Iterator[Dispatch]:
    # A system trace lists each kernel twice: as a dispatch, and as an operation of HIP.
    has_dispatches = any("BeginNs" in next(database.dicts(table), {}) for table in _DISPATCH_TABLES)
    for table, kind in _ROCPROF_TABLES.items():
        for row in () if table == "OPS" and has_dispatches else database.dicts(table):
            if "BeginNs" in row:
                yield Dispatch(kind, str(row.get("KernelName") or row["Name"]).strip('"'), _fields(row))


@contextlib.contextmanager
def _open_rocprof(path: Path) -> Iterator[Trace]:
    with open_database(path) as database:
        yield Trace(Reading("rocprof"), dispatch_batches(_rocprof_operations(database)))


ROCPD = trace_reader(
    "rocpd database", lambda path, head: has_table(path, head, "rocpd_info_agent"), _open_rocpd
)
ROCPROF_DATABASE = trace_reader(
    "rocprof database", lambda path, head: has_table(path, head, "KERN", "OPS", "HIP", "HSA"), _open_rocprof
)
