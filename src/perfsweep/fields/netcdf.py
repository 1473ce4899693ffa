"""NetCDF files, classic and 4."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from perfsweep.errors import FormatError
from perfsweep.fields.arrays import Box, Sheet, Span
from perfsweep.fields.conventions import ATTRIBUTES, Stored, counts_steps
from perfsweep.fields.handles import UNFINISHED, Handles, reading


class _File:
    def __init__(self, path: Path) -> None:
        self.root: Any = netCDF4.Dataset(path)
        self.root.set_auto_maskandscale(False)
        self.root.set_auto_chartostring(False)
        self.current: Any = None

    def fetch(self, name: str, box: Box) -> Any:
        variable = self.root[name]
        if variable is not self.current:
            if self.current is not None and isinstance(self.current.chunking(), list):
                # Each variable keeps its own cache of chunks until this empties it.
                self.current.set_var_chunk_cache(*self.current.get_var_chunk_cache())
            self.current = variable
        return variable[box or ...]

    def close(self) -> None:
        self.root.close()


def read_netcdf(path: Path, name: str, handles: Handles) -> Sheet:
    root = handles.get(path, _File).root
    if root.data_model.startswith("NETCDF3") and (size := path.stat().st_size) < (least := _length(root)):
        # The library would give zeros for what is not there.
        cause = f"is cut short: it has {size:,} bytes, and its header calls for {least:,}"
        raise FormatError(cause, file=path, remedy=UNFINISHED)
    sheet = Sheet(name, {}, spans=_nemo_spans(root) or _fms_spans(root))
    sheet.tiles = int(np.ravel(_attributes(root, "DOMAIN_number_total", "NumFilesInSet", default=0))[0])
    for full_name, variable in _variables(root, ""):
        stored = _stored(path, full_name, variable, handles)
        sheet.arrays.update(stored.arrays(full_name))
        if stored.has_steps and stored.dims == (full_name,) and full_name in sheet.arrays and variable.size:
            sheet.time = float(variable[0])
    return sheet


def _variables(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, variable in group.variables.items():
        if not isinstance(variable.datatype, netCDF4.VLType):
            yield prefix + name, variable
    for name, inner in group.groups.items():
        yield from _variables(inner, f"{prefix}{name}/")


def _stored(path: Path, name: str, variable: Any, handles: Handles) -> Stored:
    def fetch(box: Box) -> Any:
        with reading(path):
            return handles.get(path, _File).fetch(name, box)

    dtype, chunks = variable.dtype, variable.chunking()
    attributes = {key: variable.getncattr(key) for key in variable.ncattrs() if key in ATTRIBUTES}
    if dtype.kind in "fiu" and dtype.itemsize > 1:
        attributes.setdefault("_FillValue", np.array(netCDF4.default_fillvals[dtype.str[1:]], dtype))
    return Stored(
        variable.shape,
        dtype,
        variable.dimensions,
        any(counts_steps(axis.name, axis.isunlimited()) for axis in variable.get_dims()[:1]),
        attributes,
        tuple(chunks) if isinstance(chunks, list) else None,
        any((variable.filters() or {}).values()),
        fetch,
    )


def _attributes(owner: Any, *names: str, default: Any = None) -> Any:
    """The first of these that it has."""
    return next((owner.getncattr(name) for name in names if name in owner.ncattrs()), default)


def _nemo_spans(root: Any) -> dict[str, Span]:
    first, whole = (_attributes(root, f"DOMAIN_{name}") for name in ("position_first", "size_global"))
    if first is None or whole is None:
        return {}
    first, whole, axes, spans = np.ravel(first), np.ravel(whole), list(root.dimensions), {}
    ids, before, after = (
        np.ravel(_attributes(root, f"DOMAIN_{name}", default=default))
        for name, default in (
            ("dimensions_ids", [1, 2]),
            ("halo_size_start", [0, 0]),
            ("halo_size_end", [0, 0]),
        )
    )
    for index, letter in enumerate("xy"[: len(first)]):
        # XIOS writes an axis for each grid, such as x_grid_T, and the id of only one.
        named = [axis for axis in axes if re.fullmatch(f"{letter}(_.*)?", axis)]
        for axis in named or axes[ids[index] - 1 : ids[index]]:
            start, size = int(first[index]) - 1, len(root.dimensions[axis])
            trim = int(before[index]) * (start > 0), int(after[index]) * (start + size < int(whole[index]))
            spans[axis] = Span(start, size, int(whole[index]), trim)
    return spans


def _fms_spans(root: Any) -> dict[str, Span]:
    spans = {}
    for axis in root.dimensions.keys() & root.variables.keys():
        if len(ends := np.ravel(_attributes(root[axis], "domain_decomposition", default=[]))) == 4:
            start, end, own_start, _ = map(int, ends)
            spans[axis] = Span(own_start - start, len(root.dimensions[axis]), end - start + 1)
    return spans


def _length(root: Any) -> int:
    """The fewest bytes of a classic file, by the format's grammar in the NetCDF User's Guide."""
    count = 8 if root.data_model == "NETCDF3_64BIT_DATA" else 4
    offset = 4 if root.data_model == "NETCDF3_CLASSIC" else 8

    def padded(size: int) -> int:
        return size + -size % 4

    def attributes(owner: Any) -> int:
        values = {name: owner.getncattr(name) for name in owner.ncattrs()}
        sizes = {
            name: len(value) if isinstance(value, str | bytes) else np.asarray(value).nbytes
            for name, value in values.items()
        }
        return (
            4 + count + sum(2 * count + 4 + padded(len(name)) + padded(size) for name, size in sizes.items())
        )

    total = 12 + 3 * count + attributes(root) + sum(2 * count + padded(len(name)) for name in root.dimensions)
    growing = [
        each for each in root.variables.values() if any(axis.isunlimited() for axis in each.get_dims())
    ]
    for name, each in root.variables.items():
        total += (3 + each.ndim) * count + padded(len(name)) + attributes(each) + 4 + offset
        if each in growing:
            record = math.prod(each.shape[1:]) * each.dtype.itemsize
            total += each.shape[0] * (padded(record) if len(growing) > 1 else record)
        else:
            total += padded(math.prod(each.shape) * each.dtype.itemsize)
    # Some writers leave out the padding at the very end.
    return total - 3
