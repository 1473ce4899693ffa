"""Tells which kernel names, as different tools and files print them, are the same kernel."""

from collections import defaultdict
from collections.abc import Iterable

from perfsweep.readers.names import decode, kernel_labels, without_descriptor
from perfsweep.readers.records import Reading

_CUT = "..."


def label_kernels(readings: Iterable[Reading]) -> dict[str, str]:
    """One label for each kernel of a run, under each of its names. Traces should come first.

    A file's own labels will not do: two kernels that share a source line are numbered in the trace, but not
    in a pass that counted only one of them.
    """
    known = _Known()
    symbols: dict[str, str] = {}
    for reading in readings:
        names = dict.fromkeys(record.region for record in reading.records if record.kind == "kernel")
        here = {symbols.get(name) or without_descriptor(name) for name in names}
        for name in names:
            if name not in symbols:
                symbols[name] = known.identify(without_descriptor(name), here)
                here.add(symbols[name])
    labels = kernel_labels(set(symbols.values()))
    return {name: labels[symbol] for name, symbol in symbols.items()}


class _Known:
    def __init__(self) -> None:
        self.symbols: set[str] = set()
        self.by_routine: dict[str, list[str]] = defaultdict(list)

    def identify(self, symbol: str, taken: set[str]) -> str:
        """The earlier symbol that this one stands for, if just one can be meant; else itself.

        Kernels that are `taken` by other names in the same file are different kernels.
        """
        if symbol in self.symbols:
            return symbol
        if len(matches := self._matches(symbol)) == 1 and matches[0] not in taken:
            return matches[0]
        self.symbols.add(symbol)
        self.by_routine[_routine(symbol)].append(symbol)
        return symbol

    def _matches(self, symbol: str) -> list[str]:
        namesakes, label = self.by_routine[_routine(symbol)], decode(symbol).label
        if same := [other for other in namesakes if decode(other).label == label]:
            return same
        if symbol.endswith(_CUT):
            return [other for other in self.symbols if other.startswith(symbol.removesuffix(_CUT))]
        if label == symbol and (templates := [other for other in namesakes if "<" in decode(other).routine]):
            return templates  # By default ncu prints a function's bare name.
        return [other for other in self.by_routine[_CUT] if symbol.startswith(other.removesuffix(_CUT))]


def _routine(symbol: str) -> str:
    return _CUT if symbol.endswith(_CUT) else decode(symbol).routine.partition("<")[0]
