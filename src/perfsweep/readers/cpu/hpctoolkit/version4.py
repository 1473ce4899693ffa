"""A version 4 database: names and the tree in meta.db, values in profile.db. See its FORMATS.md."""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.hpctoolkit.binary import MAGIC, Binary
from perfsweep.readers.cpu.hpctoolkit.tree import Tree, Values, build_reading, is_clock
from perfsweep.readers.cpu.samples import Worker
from perfsweep.readers.records import Reader, Reading

#: meta.db's sections, in the order of its header.
_KIND_NAMES, _METRICS, _CONTEXTS = 1, 2, 3
#: The scope whose values include all descendants.
_EXECUTION = 2
_SUM = 0
_HAS_FUNCTION, _HAS_SOURCE, _HAS_POINT = 1, 2, 4
_FUNCTION = 0
_CONTEXT_BYTES = 0x20


def _meta_file(path: Path) -> Path:
    return path / "meta.db" if path.is_dir() else path


def _recognises(path: Path, head: str) -> bool:
    if not (meta := _meta_file(path)).is_file():
        return False
    with meta.open("rb") as file:
        return file.read(len(MAGIC) + 4) == MAGIC + b"meta"


def _read(path: Path) -> Reading:
    meta = Binary(_meta_file(path), b"meta")
    if not (values_file := meta.path.with_name("profile.db")).is_file():
        raise FormatError(
            "profile.db, which holds the values, is missing",
            file=meta.path.parent,
            remedy="Copy the whole folder.",
        )
    profiles = Binary(values_file, b"prof")
    tree = Tree(meta.path)
    frames = _add_frames(meta, tree)
    summed, of_threads = _metric_names(meta)
    pointer, count, stride = profiles.unpack("QIB", profiles.section(0))
    for number, (*block, identity, flags) in enumerate(profiles.array("QQI4xQQI", pointer, count, stride)):
        if number == 0:
            for frame, metric, value in _values(profiles, block, frames, summed):
                tree.totals[metric][frame] = value
            tree.clock = next(
                (name for name in summed.values() if is_clock(name) and name in tree.totals), ""
            )
            of_threads = {key: name for key, name in of_threads.items() if name == tree.clock}
        elif not flags & 1 and (worker := _worker(meta, profiles, identity)):
            for frame, _, value in _values(profiles, block, frames, of_threads):
                values: Values = tree.workers.setdefault(worker, {})
                values[frame] = values.get(frame, 0.0) + value
    return build_reading(tree)


def _metric_names(meta: Binary) -> tuple[dict[int, str], dict[int, str]]:
    """The inclusive metrics by their ids in the summary profile, and in those of the threads."""
    pointer, count, stride, scope_stride, summary_stride = meta.unpack("QIBBB", meta.section(_METRICS))
    summed, of_threads = {}, {}
    for name, scopes, summaries, scope_count, summary_count in meta.array("QQQHH", pointer, count, stride):
        for scope, key in meta.array("QH", scopes, scope_count, scope_stride):
            if meta.unpack("B", scope + 8)[0] == _EXECUTION:
                of_threads[key] = meta.text(name)
        for scope, formula, combine, key in meta.array("QQBxH", summaries, summary_count, summary_stride):
            if (
                meta.unpack("B", scope + 8)[0] == _EXECUTION
                and combine == _SUM
                and meta.text(formula) == "$$"
            ):
                summed[key] = meta.text(name)
    return summed, of_threads


def _add_frames(meta: Binary, tree: Tree) -> dict[int, int]:
    """Adds the contexts that are calls, not loops or lines, and returns their frames by context id."""
    frames, seen = {0: 0}, set()
    pointer, count, stride = meta.unpack("QHB", meta.section(_CONTEXTS))
    pending = []
    for size, children, context, name in meta.array("QQI4xQ", pointer, count, stride):
        frames[context] = tree.add_frame(0, f"<{meta.text(name)}>", "", "")
        pending.append((children, children + size, frames[context]))
    while pending:
        offset, end, parent = pending.pop()
        if offset >= end:
            continue
        if offset in seen:
            raise meta.damaged(f"the context at byte {offset} is its own ancestor")
        seen.add(offset)
        size, children, context, flags, relation, lexical_type, words = meta.unpack("QQIBBBB", offset)
        frame = parent
        if relation or lexical_type == _FUNCTION:
            frame = frames[context] = tree.add_frame(parent, *_callee(meta, offset + _CONTEXT_BYTES, flags))
        pending += [(offset + _CONTEXT_BYTES + 8 * words, end, parent), (children, children + size, frame)]
    return frames


def _callee(meta: Binary, offset: int, flags: int) -> tuple[str, str, str]:
    """Name, library and location. Without hpcstruct, a call leads to a bare address in a library."""
    name, module, file, line = 0, 0, 0, 0
    if flags & _HAS_FUNCTION:
        name, module, _, file, line = meta.unpack("QQQQI", meta.unpack("Q", offset)[0])
    elif flags & _HAS_POINT:
        module = meta.unpack("Q", offset + (16 if flags & _HAS_SOURCE else 0))[0]
    library, source = (meta.text(meta.unpack("Q", each + 8)[0]) if each else "" for each in (module, file))
    nameless = f"[{PurePosixPath(library).name}]" if library else "<unknown procedure>"
    return meta.text(name) or nameless, library, f"{source}:{line}" if source and line else ""


def _values(
    profiles: Binary, block: list[int], frames: dict[int, int], names: dict[int, str]
) -> Iterator[tuple[int, str, float]]:
    """Frame, metric and value, from a block that lists where each context's values begin."""
    value_count, values, context_count, contexts = block
    starts = list(profiles.array("IQ", contexts, context_count))
    for (context, start), (_, end) in zip(starts, [*starts[1:], (0, value_count)], strict=False):
        if not start <= end <= value_count:
            raise profiles.damaged(f"the values of context {context} are out of order")
        if context in frames:
            for key, value in profiles.array("Hd", values + 10 * start, end - start):
                if key in names and math.isfinite(value):
                    yield frames[context], names[key], value


def _worker(meta: Binary, profiles: Binary, offset: int) -> Worker | None:
    """None for a GPU's stream."""
    pointer, count = meta.unpack("QB", meta.section(_KIND_NAMES))
    kinds = dict(enumerate(meta.text(name) for (name,) in meta.array("Q", pointer, count)))
    parts = profiles.array("B3xI8x", offset + 8, profiles.unpack("H", offset)[0])
    identity = {kinds.get(kind): number for kind, number in parts}
    return Worker(identity.get("RANK"), identity["THREAD"]) if "THREAD" in identity else None


HPCTOOLKIT_V4 = Reader("HPCToolkit database", _recognises, _read)
