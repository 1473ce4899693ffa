"""Holds an answer to that of earlier results, for `perfsweep compare`."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from perfsweep.answers.check import Check, Reference, Rounded
from perfsweep.answers.figures import figure_fault
from perfsweep.collect.printed import Output
from perfsweep.collect.run import Status
from perfsweep.config.answer_rules import Tolerance

WHOSE = "the earlier results"
STORES = "both whole results folders, with their stores"
#: A saved figure beyond this, such as a 64-bit checksum, has lost its last digits.
_LARGEST_EXACT = 2**53


@dataclass(frozen=True)
class SavedFigure:
    """A figure, for a comparison in which a side has no store."""

    value: float
    #: The mean size of its matches, to which `rtol` is relative.
    size: float
    tolerance: Tolerance | None = None


@dataclass
class Agreement:
    #: What differs.
    faults: list[str] = field(default_factory=list)
    #: Why a check that was made found the answer neither right nor wrong.
    doubts: list[str] = field(default_factory=list)
    #: Why a check had nothing to compare.
    gaps: list[str] = field(default_factory=list)
    passed: int = 0

    @property
    def status(self) -> Status:
        """A check with nothing to compare is passed over, as long as another has passed."""
        if self.faults:
            return "wrong_answer"
        return "unjudged" if self.doubts or (self.gaps and not self.passed) else "ok"

    @property
    def reason(self) -> str:
        return next(iter([*self.faults, *self.doubts, *self.gaps]), "")


def compare_outputs(
    outputs: list[Output],
    earlier: Reference,
    checks: list[Check],
    rounded: Callable[[Check], Rounded | None],
) -> Agreement:
    agreement = Agreement()
    for check in checks:
        if not check.is_in(earlier):
            agreement.gaps.append(f"The earlier results have no {check.name} to compare with.")
            continue
        reference = dataclasses.replace(earlier, rounded=rounded(check))
        for output in outputs:
            match = check.compare(output, reference)
            if match.fault:
                return Agreement(faults=[match.fault.reason])
            if match.unjudged:
                agreement.doubts.append(match.unjudged)
            else:
                agreement.passed += 1
    return agreement


def compare_saved(
    later: Mapping[str, SavedFigure], earlier: Mapping[str, SavedFigure], compared: list[str], slack: float
) -> Agreement:
    """`compared` names the later side's checks. `slack` is added to `rtol`, for figures that were rounded."""
    agreement, judged = Agreement(), set()
    for name in later.keys() & earlier.keys():
        old, new = earlier[name], later[name]
        tolerance = old.tolerance if new.tolerance is None else new.tolerance
        if tolerance == "auto" and new.value == old.value:
            tolerance = {}
        if not isinstance(tolerance, dict):
            continue
        widened = tolerance | {"rtol": tolerance.get("rtol", 0) + slack}
        if fault := figure_fault(name, new.value, old.value, widened, WHOSE, old.size):
            agreement.faults.append(fault.reason)
        elif old.size < _LARGEST_EXACT or any(tolerance.values()):
            judged.add(name)
    agreement.passed = len(judged)
    agreement.faults.sort()
    agreement.gaps = [f"Comparing {name} needs {STORES}." for name in compared if name not in judged]
    return agreement
