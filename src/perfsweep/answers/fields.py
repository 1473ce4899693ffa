"""Holds output files to the reference's, point by point."""

import contextlib
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from perfsweep.answers.check import Check, Fault, Match, Reference, Rounded
from perfsweep.collect.printed import Output
from perfsweep.config.answer_rules import FieldRule
from perfsweep.errors import FormatError, suggest
from perfsweep.fields.evidence import WHOSE, Outcome
from perfsweep.store.cache import cached, code_stamp

# These need numpy, so they are imported only when a result is not in the cache.
if TYPE_CHECKING:
    from perfsweep.fields.answer import Answer
    from perfsweep.fields.spread import Spread

T = TypeVar("T")


def as_match(outcome: Outcome, whose: str) -> Match:
    fault, unjudged, *notes = (
        text.replace(WHOSE, whose) for text in (outcome.fault, outcome.unjudged, *outcome.notes)
    )
    return Match(Fault(fault) if fault else None, unjudged, notes, outcome.evidence)


class FieldCheck(Check):
    kind = "field"
    compares = True

    def __init__(self, rule: FieldRule) -> None:
        self.name, self.rule = rule.files, rule

    def inspect(self, output: Output) -> Fault | None:
        def find() -> str:
            from perfsweep.fields.soundness import find_flaw

            with self._opened(output) as answer:
                return find_flaw(answer, self.name)

        if not self._files(output):
            written = [path.name for path in output.files("*") if not path.is_symlink()]
            step = (
                suggest(self.name, written[:200])[:300]
                if written
                else "Check that it writes where it starts."
            )
            return Fault(f"The program wrote no {self.name}. {step}")
        try:
            flaw = self._cached("inspect", [output], str, find)
        except FormatError as error:
            flaw = _sentence(error)
        return Fault(flaw) if flaw else None

    def compare(self, output: Output, reference: Reference) -> Match:
        rounded = reference.rounded if self.rule.agree == "auto" else None
        outputs = [output, reference.output, *([rounded.ordinary, *rounded.directed] if rounded else [])]
        make = functools.partial(self._compare, output, reference.output, rounded)
        try:
            return as_match(self._cached("compare", outputs, Outcome, make), reference.whose)
        except FormatError as error:
            if Path(error.file or "").is_relative_to(output.folder):
                return Match(Fault(_sentence(error)))
            cause = f"{Path(error.file or '').name} of {reference.whose} {error.cause}"
            return Match(unjudged=f"{cause}. Restore it, or replace it with `perfsweep accept`.")

    def _compare(self, output: Output, reference: Output, rounded: Rounded | None) -> Outcome:
        from perfsweep.fields.comparison import Comparison

        spreads = self._spreads(rounded) if rounded else None
        with self._opened(output) as ours, self._opened(reference) as theirs:
            comparison, agree = Comparison(ours, theirs, self.name), self.rule.agree
            return comparison.within_spread(spreads) if agree == "auto" else comparison.within(agree)

    def _spreads(self, rounded: Rounded) -> "dict[str, Spread] | None":
        from perfsweep.fields.spread import Spread, measure_spread

        def measure() -> dict[str, Spread]:
            with contextlib.ExitStack() as stack:
                directed = []
                for each in filter(self._files, rounded.directed):
                    with contextlib.suppress(FormatError):
                        directed.append(stack.enter_context(self._opened(each)))
                ordinary = stack.enter_context(self._opened(rounded.ordinary))
                return measure_spread(ordinary, directed) if directed else {}

        return self._cached("spread", [rounded.ordinary, *rounded.directed], dict[str, Spread], measure)

    def _files(self, output: Output) -> dict[str, Path]:
        """A wildcard passes over the inputs that were linked into the run folder."""
        run, paths = output.folder / "run", output.files(self.name)
        if paths != [run / self.name]:
            paths = [
                path
                for path in paths
                if not path.is_symlink() or path.resolve().is_relative_to(run.resolve())
            ]
        return {os.path.relpath(path, run).removeprefix("../"): path for path in paths}

    def _opened(self, output: Output) -> "contextlib.AbstractContextManager[Answer]":
        from perfsweep.fields.answer import opened

        return opened(self._files(output), self.rule, output.ranks)

    def _cached(self, job: str, outputs: list[Output], kind: Any, make: Callable[[], T]) -> T:
        """Not by folder, since a reference is a run's files linked into another."""
        stamps = [
            [
                each.started,
                each.ranks,
                *([os.fsencode(name), *_stamp(path)] for name, path in self._files(each).items()),
            ]
            for each in outputs
        ]
        return cached(outputs[0].store, [job, stamps, self.rule, code_stamp("fields")], kind, make)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _sentence(error: FormatError) -> str:
    name = error.file.name if isinstance(error.file, Path) else error.file
    return f"{name} {error.cause}. {error.remedy}"
