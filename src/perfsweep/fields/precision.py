"""How finely numbers were stored or printed."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DOUBLE = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Precision:
    """All zero for integers, which are exact."""

    epsilon: float = 0.0
    #: The finest step of packed integers, or of a fixed count of decimals.
    grain: float = 0.0
    #: The most significant digits that were printed.
    digits: int = 0

    @classmethod
    def of(cls, dtype: np.dtype[Any]) -> "Precision":
        return cls(float(np.finfo(dtype).eps)) if dtype.kind == "f" else cls()

    @property
    def is_integer(self) -> bool:
        return self == Precision()

    def unit(self, size: NDArray[np.float64]) -> NDArray[np.float64]:
        """The last place of numbers of this size."""
        unit = np.maximum(self.epsilon * size, self.grain)
        if self.digits:
            with np.errstate(divide="ignore"):
                unit = np.maximum(unit, 10.0 ** (np.floor(np.log10(size)) - self.digits + 1))
        return unit


class Digits:
    """Learns a column's format from all its numbers, since some compilers drop the zeros of 0.5000."""

    def __init__(self) -> None:
        self.most, self.finest, self.is_real = 0, math.inf, False

    def add(self, mantissa: str, has_exponent: bool, value: float) -> None:
        """The mantissa has no sign, and a point as its only mark."""
        whole, point, decimals = mantissa.partition(".")
        self.is_real |= bool(point) or has_exponent
        if value and math.isfinite(value):
            count = len((whole + decimals).lstrip("0"))
            self.most = max(self.most, count)
            self.finest = min(self.finest, math.floor(math.log10(abs(value))) - count + 1)
        elif decimals and not has_exponent:
            self.finest = min(self.finest, -len(decimals))

    @property
    def precision(self) -> Precision:
        grain = 10.0**self.finest if math.isfinite(self.finest) else 0.0
        return Precision(_DOUBLE, grain, self.most) if self.is_real else Precision()
