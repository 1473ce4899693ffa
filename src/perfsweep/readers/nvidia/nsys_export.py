"""The SQLite export of Nsight Systems."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from perfsweep.hardware import Gpu, Hardware
from perfsweep.readers.database import Database, has_table, open_database
from perfsweep.readers.records import Reading
from perfsweep.readers.traces.batches import Batch, Integers, Operation, batched
from perfsweep.readers.traces.counters import shape
from perfsweep.readers.traces.trace import Trace, trace_reader

_KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
_COPIES = "CUPTI_ACTIVITY_KIND_MEMCPY"
_API_TABLES = {
    "CUPTI_ACTIVITY_KIND_RUNTIME": "nameId",
    **dict.fromkeys(
        (f"MPI_{part}_EVENTS" for part in ("P2P", "COLLECTIVES", "START_WAIT", "RMA", "OTHER")), "textId"
    ),
}
#: By CUPTI's number for them. Old exports lack the table that names them.
_COPY_NAMES = {
    1: "Host-to-Device",
    2: "Device-to-Host",
    3: "Host-to-Array",
    4: "Array-to-Host",
    5: "Array-to-Array",
    6: "Array-to-Device",
    7: "Device-to-Array",
    8: "Device-to-Device",
    9: "Host-to-Host",
    10: "Peer-to-Peer",
    11: "Unified Host-to-Device",
    12: "Unified Device-to-Host",
    13: "Unified Device-to-Device",
}
_PAGEABLE = 0
#: Push/pop and start/end ranges, from NVTX and from NVTXT files.
_RANGE_TYPES = "59, 60, 70, 71"
_DOMAIN_CREATED = 75
_INTERVAL = {"start": "start", "duration": '"end" - start'}
_PLACE = {"device": "deviceId", "stream": "streamId"}
#: With the bits that CUDA's limits let each take. They are fetched as one number, which is much faster.
_SHAPE = {
    "block_threads": ("blockX * blockY * blockZ", 12),
    "registers": ("registersPerThread", 9),
    "shared_bytes": ("staticSharedMemory + dynamicSharedMemory", 21),
    "scratch_bytes": ("localMemoryPerThread", 21),
}
_LOST_EVENTS = re.compile(r"(?i)not all .*events might have been collected|events? (were|was) (lost|dropped)")


@contextlib.contextmanager
def open_export(path: Path) -> Iterator[Trace]:
    with open_database(path) as database:
        reading = Reading("nsys", hardware=Hardware(gpu=_gpu(database)), warnings=_warnings(database))
        for table in ("EXPORT_META_DATA", "META_DATA_EXPORT"):
            for row in database.dicts(table):
                if row["name"] == "EXPORT_PRODUCT_VERSION":
                    reading.provenance["nsys version"] = row["value"]
        duration = max((row.get("duration") or 0 for row in database.dicts("ANALYSIS_DETAILS")), default=0)
        yield Trace(reading, _batches(database), duration or None, lists_kernels=True)


def _batches(database: Database) -> Iterator[Batch]:
    def string(number: int) -> str:
        row = database.execute("SELECT value FROM StringIds WHERE id = ?", [number]).fetchone()
        return str(row[0]) if row else f"unnamed {number}"

    yield from _kernels(database, string)
    yield from _copies(database)
    for table, name in _API_TABLES.items():
        for columns in database.integers(table, {"name": name, "duration": _INTERVAL["duration"]}):
            # nsys stats, too, drops the version that ends a runtime call's name: cudaMalloc_v3020.
            names, codes = _named(columns["name"], lambda number: re.sub(r"_v\d{4,}$", "", string(number)))
            yield Batch("api", names, codes, np.zeros_like(codes), columns["duration"])
    yield from batched(_ranges(database))


def _named(numbers: Integers, name: Callable[[int], str]) -> tuple[list[str], Integers]:
    distinct, codes = np.unique(numbers, return_inverse=True)
    return [name(number) for number in distinct.tolist()], codes


def _on_device(batch: Batch, columns: dict[str, Integers]) -> Batch:
    batch.start, batch.end = columns["start"], columns["start"] + columns["duration"]
    batch.device, batch.stream, batch.bytes = columns["device"], columns["stream"], columns.get("bytes")
    return batch


def _kernels(database: Database, string: Callable[[int], str]) -> Iterator[Batch]:
    wanted = {"name": "demangledName", **_INTERVAL, **_PLACE, "blocks": "gridX * gridY * gridZ"}
    shifts = dict(
        zip(_SHAPE, itertools.accumulate((bits for _, bits in _SHAPE.values()), initial=0), strict=False)
    )
    packed = " | ".join(f"(ifnull({sql}, 0) << {shifts[metric]})" for metric, (sql, _) in _SHAPE.items())
    for columns in database.integers(_KERNELS, wanted | {"shape": packed}):
        batch = _on_device(Batch("kernel", *_named(columns["name"], string)), columns)
        parts = {name: (columns["shape"] >> shifts[name]) % 2**bits for name, (_, bits) in _SHAPE.items()}
        for metric, values in ({"grid_threads": columns["blocks"] * parts["block_threads"]} | parts).items():
            batch.add_column(shape(metric), values)
        yield batch


def _copies(database: Database) -> Iterator[Batch]:
    def name(kind: int) -> str:
        return f"[CUDA memcpy {_COPY_NAMES.get(kind, 'Unknown')}]"

    wanted = {**_INTERVAL, **_PLACE, "bytes": "bytes"}
    pageable = f"srcKind = {_PAGEABLE} OR dstKind = {_PAGEABLE}"
    for columns in database.integers(_COPIES, {**wanted, "kind": "copyKind", "pageable": pageable}):
        batch = Batch("transfer", *_named(columns["kind"], name), pageable=columns["pageable"] == 1)
        yield _on_device(batch, columns)
    for columns in database.integers("CUPTI_ACTIVITY_KIND_MEMSET", wanted):
        yield _on_device(Batch("transfer", ["[CUDA memset]"], np.zeros_like(columns["start"])), columns)


def _ranges(database: Database) -> Iterator[Operation]:
    if "NVTX_EVENTS" not in database.tables:
        return
    # Registered strings came with nsys 2020.
    registered = "(SELECT value FROM StringIds WHERE id = textId)"
    text = f"coalesce({registered}, text)" if "textId" in database.columns("NVTX_EVENTS") else "text"
    select = f'SELECT domainId, {text}, start, "end" FROM NVTX_EVENTS WHERE eventType'
    domains = {domain: name for domain, name, *_ in database.execute(f"{select} = {_DOMAIN_CREATED}")}
    for domain, name, start, end in database.execute(f'{select} IN ({_RANGE_TYPES}) AND "end" IS NOT NULL'):
        scope = f"{domains[domain]}:" if domains.get(domain) else ""
        yield Operation("region", f"{scope}{name or 'unnamed'}", start, end)


def _gpu(database: Database) -> Gpu | None:
    """Exports up to 2021 keep most of this in another table, under other names."""
    rows = [row for row in database.dicts("TARGET_INFO_GPU") if "smCount" in row]
    rows = rows or list(database.dicts("TARGET_INFO_CUDA_GPU"))
    if not rows:
        return None
    row = rows[0]
    major, minor = (
        row.get(f"compute{part}", row.get(f"computeCapability{part}")) for part in ("Major", "Minor")
    )
    return Gpu(
        vendor="nvidia",
        model=row.get("name") or "",
        architecture=f"sm_{major}{minor}" if major else "",
        count=len({gpu.get("id", gpu.get("deviceId")) for gpu in rows}),
        compute_units=row.get("smCount", row.get("numMultiprocessors")),
        memory_bytes=row.get("totalMemory", row.get("globalMemorySize")),
    )


def _warnings(database: Database) -> list[str]:
    texts = dict.fromkeys(str(row.get("text")) for row in database.dicts("DIAGNOSTIC_EVENT"))
    return [f"nsys reported: {text}" for text in texts if _LOST_EVENTS.search(text) and "CUDA" in text]


def _recognises(path: Path, head: str) -> bool:
    return has_table(path, head, "StringIds", _KERNELS)


NSYS_EXPORT = trace_reader("nsys SQLite export", _recognises, open_export)
