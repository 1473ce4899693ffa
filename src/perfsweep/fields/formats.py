"""Tells a file's format from its first bytes."""

import re
from pathlib import Path

from perfsweep.config.answer_rules import FieldRule
from perfsweep.errors import FormatError
from perfsweep.fields.arrays import Sheet
from perfsweep.fields.binary import read_binary
from perfsweep.fields.handles import UNFINISHED, Handles, reading
from perfsweep.fields.strings import without_remarks
from perfsweep.fields.text import read_text

_HDF5 = b"\x89HDF\r\n\x1a\n"
#: HDF5's signature may follow a user block.
_HDF5_STARTS = (0, *(2**power for power in range(9, 16)))


def read_sheet(path: Path, name: str, rule: FieldRule, handles: Handles) -> Sheet:
    """netCDF4 and h5py take long to import, so each waits until a file needs it."""
    with reading(path):
        with path.open("rb") as file:
            start = file.read(2**16)
        if not start:
            raise FormatError("is empty", file=path, remedy=UNFINISHED)
        is_hdf5 = any(start.startswith(_HDF5, offset) for offset in _HDF5_STARTS)
        if is_hdf5:
            from perfsweep.fields.hdf5 import is_netcdf, read_hdf5

            if not is_netcdf(path):
                return without_remarks(read_hdf5(path, name, handles))
        if is_hdf5 or start.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05")):
            from perfsweep.fields.netcdf import read_netcdf

            return without_remarks(read_netcdf(path, name, handles))
        if rule.type:
            return read_binary(path, name, rule, handles)
        if not _is_text(start):
            raise _unknown(path, start)
        return read_text(path, name)


def _is_text(start: bytes) -> bool:
    text = start.decode(errors="replace")
    # Fortran prints an unset string as a few zero bytes. An array of 0.3 has one odd byte in eight.
    return len(re.findall("[\0-\x08\x0e-\x1a\ufffd]", text)) < len(text) / 16


def _unknown(path: Path, start: bytes) -> FormatError:
    if start.startswith(b"GRIB"):
        return FormatError("is GRIB", file=path, remedy="Compare it with a `command`, such as grib_compare.")
    if path.suffix in (".nc", ".nc4", ".h5", ".hdf5"):
        return FormatError("does not start as NetCDF or HDF5 does", file=path, remedy=UNFINISHED)
    remedy = "Give the `type` of its numbers under `fields`: float64, float32, int64 or int32."
    return FormatError("is binary, and neither NetCDF nor HDF5", file=path, remedy=remedy)
