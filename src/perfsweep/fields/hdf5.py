"""HDF5 files that NetCDF did not write."""

from pathlib import Path
from typing import Any

import h5py

from perfsweep.fields.arrays import Box, Sheet, own_name
from perfsweep.fields.conventions import ATTRIBUTES, Stored, counts_steps
from perfsweep.fields.handles import Handles, reading


class _File:
    def __init__(self, path: Path) -> None:
        # Lustre and NFS often refuse locks.
        self.root = h5py.File(path, "r", locking=False)
        self.name, self.current = "", self.root

    def fetch(self, name: str, box: Box) -> Any:
        if name != self.name:
            self.name, self.current = name, self.root[name]
        return self.current[box]

    def close(self) -> None:
        self.root.close()


def is_netcdf(path: Path) -> bool:
    with h5py.File(path, "r", locking=False) as root:
        members = (root.get(name) for name in root)
        return "_NCProperties" in root.attrs or any(
            "_Netcdf4Dimid" in each.attrs for each in members if each is not None
        )


def read_hdf5(path: Path, name: str, handles: Handles) -> Sheet:
    sheet = Sheet(name, {})

    def add(full_name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            sheet.arrays.update(_stored(path, full_name, item, handles).arrays(full_name))

    handles.get(path, _File).root.visititems(add)
    return sheet


def _stored(path: Path, name: str, dataset: Any, handles: Handles) -> Stored:
    labels = tuple(_label(dataset, index) for index in range(dataset.ndim))
    # An element that is itself an array reads as further axes.
    dtype, inner = dataset.dtype.subdtype or (dataset.dtype, ())

    def fetch(box: Box) -> Any:
        with reading(path):
            values = handles.get(path, _File).fetch(name, box[: len(labels)])
        return values[(..., *box[len(labels) :])] if inner else values

    return Stored(
        (*dataset.shape, *inner),
        dtype,
        labels if all(labels) and not inner else (),
        bool(labels) and counts_steps(labels[0], dataset.maxshape[0] is None),
        {key: dataset.attrs[key] for key in ATTRIBUTES if key in dataset.attrs},
        None if inner else dataset.chunks,
        bool(dataset.compression),
        fetch,
        is_text=h5py.check_string_dtype(dtype) is not None,
    )


def _label(dataset: Any, index: int) -> str:
    """An axis is named by its label, or else by the dataset that is its scale."""
    axis = dataset.dims[index]
    if axis.label:
        return str(axis.label)
    if dataset.is_scale and dataset.ndim == 1:
        return own_name(dataset.name)
    return own_name(axis[0].name) if len(axis) else ""
