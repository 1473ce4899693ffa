"""NetCDF files, classic and 4."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from perfsweep.fields.arrays import Box, Placement, Sheet
from perfsweep.fields.classic import Extent, find_extents
from perfsweep.fields.conventions import ATTRIBUTES, Stored, counts_steps
from perfsweep.fields.direct import Stream
from perfsweep.fields.handles import Handles, reading, without_locks

with without_locks():
    import netCDF4

#: For compressed chunks. Others are read without a cache, which saves a copy.
_CACHE_BYTES = 64 * 2**20
_INHERITED = ("units", "calendar", "positive")


class _File:
    def __init__(self, path: Path) -> None:
        with without_locks():
            self.root: Any = netCDF4.Dataset(path)
        self.root.set_auto_maskandscale(False)
        self.root.set_auto_chartostring(False)
        self.name = ""
        self.current: Any = None

    def fetch(self, name: str, box: Box) -> Any:
        if name != self.name:
            # Each variable has its own cache of chunks, which only this empties.
            if self.name:
                self.current.set_var_chunk_cache(0)
            self.name, self.current = name, self.root[name]
            self.current.set_var_chunk_cache(_CACHE_BYTES * any(self.current.filters().values()))
        if not box:
            return self.current[...]
        # Indexing would copy the values once more.
        starts, counts = [each.start for each in box], [each.stop - each.start for each in box]
        return self.current._get(starts, counts, [1] * len(box))

    def close(self) -> None:
        self.root.close()


def read_netcdf(path: Path, name: str, handles: Handles) -> Sheet:
    root = handles.get(path, _File).root
    extents = iter(find_extents(path) if root.data_model.startswith("NETCDF3") else [])
    sheet = Sheet(name, {}, placements=_nemo_placements(root) or _fms_placements(root))
    sheet.tiles = int(np.ravel(_attributes(root, "DOMAIN_number_total", "NumFilesInSet", default=0))[0])
    variables = dict(_variables(root, ""))
    # The bounds of a coordinate have its units and calendar.
    bounded = {str(_attributes(each, "bounds", "climatology")): each for each in variables.values()}
    for full_name, variable in variables.items():
        attributes = _conventions(variable)
        if (parent := bounded.get(variable.name)) is not None:
            attributes = {
                key: each for key, each in _conventions(parent).items() if key in _INHERITED
            } | attributes
        stored = _stored(path, full_name, variable, attributes, next(extents, None), handles)
        sheet.arrays.update(stored.arrays(full_name))
        array = sheet.arrays.get(full_name)
        if array and array.axes == (full_name,) and array.shape[0]:
            sheet.time = float(array.read(array.step(0)).values.item())
    return sheet


def _variables(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, variable in group.variables.items():
        if variable.dtype is str or not isinstance(variable.datatype, netCDF4.VLType):
            yield prefix + name, variable
    for name, inner in group.groups.items():
        yield from _variables(inner, f"{prefix}{name}/")


def _conventions(variable: Any) -> dict[str, Any]:
    return {key: variable.getncattr(key) for key in variable.ncattrs() if key in ATTRIBUTES}


def _stored(
    path: Path, name: str, variable: Any, attributes: dict[str, Any], extent: Extent | None, handles: Handles
) -> Stored:
    dtype, chunks = np.dtype(variable.dtype), variable.chunking()
    stream = Stream(path, handles).add(extent.start, path.stat().st_size) if extent else None

    def fetch(box: Box) -> Any:
        if stream and extent:
            return stream.read(box, dtype.newbyteorder(">"), extent.strides)
        with reading(path):
            return handles.get(path, _File).fetch(name, box)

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
        is_text=dtype.kind in "SU" and all(variable.shape[-1:]),
    )


def _attributes(owner: Any, *names: str, default: Any = None) -> Any:
    """The first of these that it has."""
    return next((owner.getncattr(name) for name in names if name in owner.ncattrs()), default)


def _nemo_placements(root: Any) -> dict[str, Placement]:
    first, whole = (_attributes(root, f"DOMAIN_{name}") for name in ("position_first", "size_global"))
    if first is None or whole is None:
        return {}
    first, whole, axes, placements = np.ravel(first), np.ravel(whole), list(root.dimensions), {}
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
            # At the domain's own edges there is no neighbour, and so no halo to take off.
            trim = (
                int(before[index]) if start > 0 else 0,
                int(after[index]) if start + size < int(whole[index]) else 0,
            )
            placements[axis] = Placement(start, size, int(whole[index]), trim)
    return placements


def _fms_placements(root: Any) -> dict[str, Placement]:
    placements = {}
    for axis in root.dimensions.keys() & root.variables.keys():
        if len(ends := np.ravel(_attributes(root[axis], "domain_decomposition", default=[]))) == 4:
            start, end, own_start, _ = map(int, ends)
            placements[axis] = Placement(own_start - start, len(root.dimensions[axis]), end - start + 1)
    return placements
