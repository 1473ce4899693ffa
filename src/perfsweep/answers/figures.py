"""Holds a printed number to its bounds and to the reference."""

import dataclasses
import math

from perfsweep.answers.check import Check, Fault, Match, Reference
from perfsweep.collect.printed import Output, read_figure
from perfsweep.config.variant import FigureRule


class FigureCheck(Check):
    kind = "figure"

    def __init__(self, name: str, rule: FigureRule) -> None:
        self.name, self.rule = name, rule
        self.vouches = rule.min is not None or rule.max is not None
        self.compares = rule.agree is not None

    def inspect(self, output: Output) -> Fault | None:
        printed, rule = read_figure(output, self.rule), self.rule

        def fault(what: str) -> Fault:
            return Fault(f"The figure {self.name} {what}.", printed.file)

        if not printed.texts and (self.vouches or self.compares):
            return fault("was not printed. If the answer is right, check its pattern")
        for text, value in zip(printed.texts, printed.values, strict=True):
            if math.isnan(value):
                return fault(f"is {text.strip()[:40] or 'empty'}, not a finite number")
            if rule.min is not None and value < rule.min:
                return fault(f"is {value:.10g}, below its minimum of {rule.min:g}")
            if rule.max is not None and value > rule.max:
                return fault(f"is {value:.10g}, above its maximum of {rule.max:g}")
        return None

    def is_in(self, reference: Reference) -> bool:
        values = self._expected(reference)
        return bool(values) and all(map(math.isfinite, values))

    def compare(self, output: Output, reference: Reference) -> Match:
        return Match(
            self._difference(
                read_figure(output, self.rule).values, self._expected(reference), reference.whose
            )
        )

    def _expected(self, reference: Reference) -> list[float]:
        earlier = dataclasses.replace(reference.figures.get(self.name, self.rule), match=self.rule.match)
        return (
            read_figure(reference.output, self.rule).values or read_figure(reference.output, earlier).values
        )

    def _difference(self, ours: list[float], theirs: list[float], whose: str) -> Fault | None:
        name, tolerance = self.name, self.rule.agree if isinstance(self.rule.agree, dict) else {}
        if len(ours) != len(theirs):
            return Fault(
                f"The figure {name} was printed {len(ours)} times, but {len(theirs)} times by {whose}."
            )
        for value, expected in zip(ours, theirs, strict=True):
            allowed = tolerance.get("atol", 0) + tolerance.get("rtol", 0) * abs(expected)
            if not abs(value - expected) <= allowed:
                found = f"{value!r}, but {expected!r} in {whose}"
                return Fault(f"The figure {name} is {found}; they may differ by {allowed:.3g}.")
        return None
