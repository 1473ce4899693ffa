"""Run folders that the tests fill, and the check that compares them."""

import struct
import uuid

import h5py
import netCDF4
import numpy as np

from perfsweep.answers.check import Match, Reference, Rounded
from perfsweep.answers.fields import FieldCheck
from perfsweep.collect.printed import Output
from perfsweep.config.answer_rules import FieldRule
from perfsweep.store.layout import Store

AXES = ("time", "z", "y", "x")
#: Pairs that differ in one digit, as programs print them.
CHECKSUMS = [
    (str(2**53 + 1), str(2**53)),
    (str(-(2**63) + 1), str(-(2**63) + 2)),
    (str(2**127 + 1), str(2**127)),
    ("3FF0A2B4C5D6E7F8", "3FF0A2B4C5D6E7F9"),
    ("DEADBEEF", "DEADBEEE"),
    ("1234E567", "1234E568"),
    ("0x1f", "0x1e"),
    ("d41d8cd98f00b204e9800998ecf8427e", "d41d8cd98f00b204e9800998ecf8427f"),
]


def field(*shape):
    return np.random.default_rng(0).uniform(1, 2, shape)


def changed(values, index, to):
    values = values.copy()
    values[index] = to
    return values


def netcdf(kind="NETCDF4", attributes=None, options=None, about=None, **variables):
    """A writer. A variable is an array whose axes are time, y and x, or a pair of axes and an array."""

    def write(path):
        with netCDF4.Dataset(path, "w", format=kind) as file:
            file.setncatts(about or {})
            for name, given in variables.items():
                usual = {1: AXES[:1], 2: AXES[2:], 3: ("time", "y", "x"), 4: AXES}
                axes, values, *own = given if isinstance(given, tuple) else (usual[given.ndim], given)
                values, own = np.asarray(values), dict(own[0] if own else attributes or {})
                for axis, size in zip(axes, values.shape, strict=True):
                    if axis not in file.dimensions:
                        file.createDimension(axis, None if axis == "time" else size)
                fill = own.pop("_FillValue", None)
                variable = file.createVariable(name, values.dtype, axes, fill_value=fill, **options or {})
                variable.set_auto_maskandscale(False)
                variable.setncatts(own)
                variable[...] = values

    return write


def hdf5(**datasets):
    def write(path):
        with h5py.File(path, "w", userblock_size=512) as file:
            for name, values in datasets.items():
                file[name.replace("__", "/")] = values

    return write


def records(*payloads):
    return b"".join(
        struct.pack(f"<i{len(each)}si", len(each), each, len(each)) for each in map(bytes, payloads)
    )


class Bench:
    """A file's content is a writer, text, bytes or an array. Several files are a mapping from their names."""

    def __init__(self, folder):
        self.store = Store(folder)

    def output(self, files, ranks=1):
        folder = self.store.root / uuid.uuid4().hex
        (folder / "run").mkdir(parents=True)
        for name, content in (files if isinstance(files, dict) else {"out": files}).items():
            path = folder / "run" / name
            if callable(content):
                content(path)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else bytes(content))
        return Output(self.store, folder, folder.name, ranks)

    def flaw(self, files, ranks=1, **rule):
        fault = FieldCheck(FieldRule("out*", {}, **rule)).inspect(self.output(files, ranks))
        return fault.reason if fault else ""

    def match(self, ours, theirs, agree=None, directed=None, **rule):
        check = FieldCheck(FieldRule("out*", agree or {}, **rule))
        ours, theirs = (each if isinstance(each, Output) else self.output(each) for each in (ours, theirs))
        reference = Reference(
            theirs, "REF", rounded=directed and Rounded(theirs, [*map(self.output, directed)])
        )
        assert check.is_in(reference), check.inspect(theirs)
        return Match(fault) if (fault := check.inspect(ours)) else check.compare(ours, reference)

    def reason(self, *arguments, **rule):
        """Empty if it passes."""
        match = self.match(*arguments, **rule)
        assert not match.unjudged
        return match.fault.reason if match.fault else ""
