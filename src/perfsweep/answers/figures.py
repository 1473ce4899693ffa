"""Holds a printed number to its bounds and to the reference."""

import dataclasses
import math

from perfsweep.answers.check import Check, Fault, Match, Reference
from perfsweep.answers.fields import as_match
from perfsweep.collect.printed import Output, Printed, read_figure
from perfsweep.config.answer_rules import FigureRule
from perfsweep.fields.evidence import Outcome
from perfsweep.store.cache import cached, code_stamp


def figure_fault(
    name: str, value: float, expected: float, tolerance: dict[str, float], whose: str, size: float
) -> Fault | None:
    """`rtol` is relative to `size`."""
    allowed = tolerance.get("atol", 0) + tolerance.get("rtol", 0) * size
    if abs(value - expected) <= allowed:
        return None
    found = f"{value!r}, but {expected!r} in {whose}"
    return Fault(f"The figure {name} is {found}; they may differ by {allowed:.3g}.")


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
        values = self._read(reference.output, reference).values
        return bool(values) and all(map(math.isfinite, values))

    def compare(self, output: Output, reference: Reference) -> Match:
        ours = read_figure(output, self.rule)
        theirs = self._read(reference.output, reference)
        agree = self.rule.agree
        if len(ours.texts) != len(theirs.texts):
            counts = f"{len(ours.texts)} times, but {len(theirs.texts)} times by {reference.whose}"
            return Match(Fault(f"The figure {self.name} was printed {counts}."))
        if isinstance(agree, dict) and ours.texts == theirs.texts and ours.decimal == theirs.decimal:
            return Match()
        for index, (own, other) in enumerate(zip(ours.words, theirs.words, strict=True)):
            if own and other and own != other:
                found = f"{ours.texts[index].strip()}, but {theirs.texts[index].strip()}"
                return Match(Fault(f"The figure {self.name} is {found} in {reference.whose}."))
        if isinstance(agree, dict) and len(ours.texts) == 1 and not (ours.long or theirs.long):
            value, expected = ours.values[0], theirs.values[0]
            return Match(figure_fault(self.name, value, expected, agree, reference.whose, abs(expected)))
        rounded = reference.rounded if agree == "auto" else None
        others = (
            [self._read(each, reference) for each in (rounded.ordinary, *rounded.directed)] if rounded else []
        )
        key = [self.name, agree, ours, theirs, others, code_stamp("fields"), code_stamp("collect")]
        outcome = cached(output.store, key, Outcome, lambda: self._compare_series(ours, theirs, others))
        return as_match(outcome, reference.whose)

    def _read(self, output: Output, reference: Reference) -> Printed:
        """An output of the reference's build, which may have printed it in other words."""
        printed = read_figure(output, self.rule)
        earlier = dataclasses.replace(reference.figures.get(self.name, self.rule), match=self.rule.match)
        return printed if printed.texts else read_figure(output, earlier)

    def _compare_series(self, ours: Printed, theirs: Printed, rounded: list[Printed]) -> Outcome:
        """`rounded` is as printed under ordinary rounding, and then in each directed mode."""
        # Imported here, since they need numpy.
        from perfsweep.fields.answer import Answer
        from perfsweep.fields.comparison import Comparison
        from perfsweep.fields.spread import measure_spread
        from perfsweep.fields.text import printed_series

        def answer(printed: Printed) -> Answer:
            series = printed_series(
                self.name, printed.texts, printed.values, printed.long, printed.is_checksum
            )
            return Answer([series])

        comparison = Comparison(answer(ours), answer(theirs), "")
        if isinstance(self.rule.agree, dict):
            return comparison.within(self.rule.agree)
        directed = [answer(each) for each in rounded[1:] if each.texts]
        has_spread = directed and rounded[0].texts
        return comparison.within_spread(measure_spread(answer(rounded[0]), directed) if has_spread else None)
