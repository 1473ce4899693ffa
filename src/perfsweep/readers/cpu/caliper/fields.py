"""Sorts the fields of a .cali or JSON record into its place and its measurements."""

import math
from collections.abc import Mapping

from perfsweep.readers.cpu.caliper.columns import KERNELS, RANKS, THREADS
from perfsweep.readers.cpu.caliper.profile import Place, Row

#: Sampled profiles have a call path, or only a function, where others have nested regions.
PATHS = (
    "source.function#callpath.address",
    "path",
    "source.function#cali.sampler.pc",
    "Function",
    "mpi.function",
)


def make_row(fields: Mapping[str, object]) -> Row:
    """Numbers are measurements; a path is a list of names, or one name."""
    path = next((fields[name] for name in PATHS if fields.get(name)), ())
    values = {
        name: float(value)
        for name, value in fields.items()
        if _is_finite(value) and isinstance(value, int | float)
    }
    kernel = next((str(fields[name]) for name in KERNELS if fields.get(name)), "")
    names = tuple(map(str, path)) if isinstance(path, list | tuple) else (str(path),)
    return Place(names, _identifier(fields, RANKS), _identifier(fields, THREADS), kernel), values


def _is_finite(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else type(value) is int and abs(value) < 2**64


def _identifier(fields: Mapping[str, object], names: tuple[str, ...]) -> int | None:
    texts = (str(fields[name]).removesuffix(".0") for name in names if name in fields)
    return next((int(text) for text in texts if text.isascii() and text.isdigit() and len(text) < 10), None)
