"""The patterns of knowledge/patterns, and how their rules decide."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from perfsweep.analysis.diagnosis.clues import Clues
from perfsweep.analysis.diagnosis.facts import FACTS
from perfsweep.analysis.quantities import quantity, scale
from perfsweep.errors import ConfigError, suggest
from perfsweep.formulas import evaluate, names_in
from perfsweep.knowledge.document import Document, read_document
from perfsweep.knowledge.library import Knowledge

#: The quantities known about one scope. What was not measured is absent.
Facts = Mapping[str, float]
#: A share can pass 1 where it compares two rates, but one beyond this was meant as a percentage.
MOST_FRACTION = 3
_DIRECTIVES = re.compile(r"\[\[(?P<openacc>.*?)\|\|(?P<openmp>.*?)\]\]")


@dataclass(frozen=True)
class Threshold:
    of: list[str]
    side: Literal["below", "at_least"]
    value: float
    says: str
    reason: str
    unit: str = ""

    def holds(self, facts: Facts) -> bool | None:
        measured = first_value(self.of, facts)
        return None if measured is None else (measured < self.value) == (self.side == "below")

    @property
    def limit(self) -> str:
        divisor, symbol = (0.01, "%") if self.unit == "fraction" else scale(self.value, self.unit)
        symbol = {"%": "%", "count": "", "": ""}.get(symbol, f" {symbol}")
        return f"{self.value / divisor:,g}{symbol}"

    def clause(self, facts: Facts) -> str:
        measured = quantity(first_value(self.of, facts), self.unit)
        return f"{self.says.replace('{}', measured)} (threshold {self.limit})"


@dataclass(frozen=True)
class Rule:
    status: Literal["found", "clear"]
    when: list[str]
    unless: list[str] = field(default_factory=list)
    also: list[str] = field(default_factory=list)
    confidence: Literal["measured", "likely", "possible"] = "measured"
    note: str = ""
    gain: list[str] = field(default_factory=list)
    share: list[str] = field(default_factory=list)
    points_at: str = ""
    explains: list[str] = field(default_factory=list)
    stake: str = ""
    sampled: bool = False
    evicts: bool = False

    def local_gain(self, facts: Facts) -> float:
        """At most this share of the scope's own time can be saved: all of it, if nothing says less."""
        return max(0.0, min([1.0, *_values(self.gain, facts)]))


@dataclass(frozen=True)
class Advice:
    """A remedy, with the evidence that points to it."""

    text: str
    when: list[str] = field(default_factory=list)
    unless: list[str] = field(default_factory=list)
    #: Regular expressions for the clues of the same names.
    source: str = ""
    line: str = ""
    remark: str = ""
    flags: str = ""
    #: Whether it follows the remedy, and does not replace it.
    adds: bool = False

    def fits(self, met: set[str], clues: Clues) -> bool:
        sought = (
            (self.source, clues.source),
            (self.line, clues.line),
            (self.remark, clues.remark),
            (self.flags, clues.flags),
        )
        is_shown = all(re.search(pattern, text, re.IGNORECASE) for pattern, text in sought)
        return is_shown and met >= {*self.when} and met.isdisjoint(self.unless)


@dataclass(frozen=True)
class Pattern:
    id: str
    title: str
    order: int
    devices: list[str]
    applies_to: list[str]
    signature: str
    thresholds: dict[str, Threshold]
    rules: list[Rule]
    remedy: str
    remedies: list[Advice] = field(default_factory=list)
    settle: dict[str, str] = field(default_factory=dict)
    tries: dict[str, dict[str, Any]] = field(default_factory=dict)
    fault: bool = False
    parallel: bool = False
    merges: bool = False

    @classmethod
    def from_entry(cls, name: str, entry: dict[str, Any]) -> "Pattern":
        thresholds = {key: Threshold(**each) for key, each in entry["thresholds"].items()}
        rules = [Rule(**each) for each in entry["rules"]]
        remedies = [
            Advice(each, [key]) if isinstance(each, str) else Advice(**each)
            for key, each in entry.get("remedies", {}).items()
        ]
        plain = {key: value for key, value in entry.items() if key not in ("thresholds", "rules", "remedies")}
        return cls(name, thresholds=thresholds, rules=rules, remedies=remedies, **plain)

    @property
    def device(self) -> str:
        return self.devices[0]

    def decide(self, facts: Facts) -> Rule | None:
        met = self._met(facts)
        return next(
            (rule for rule in self.rules if met >= {*rule.when} and met.isdisjoint(rule.unless)), None
        )

    def evidence(self, rule: Rule, facts: Facts, *, note: bool = True) -> str:
        supporting = [name for name in rule.also if self.thresholds[name].holds(facts)]
        names = [condition.removeprefix("not ") for condition in rule.when] + supporting
        return f"{self._sentence(names, facts)} {rule.note if note else ''}".strip()

    def advice(self, facts: Facts, clues: Clues) -> str:
        """The one remedy that the evidence points to, in the directives that the program uses."""
        met = self._met(facts)
        fitting = [each for each in self.remedies if each.fits(met, clues)]
        remedy = next((each.text for each in fitting if not each.adds), self.remedy)
        text = " ".join([remedy, *(each.text for each in fitting if each.adds)])
        return _DIRECTIVES.sub(
            lambda both: both.groupdict().get(clues.offload) or " or ".join(both.groups()), text
        )

    def doubt(self, facts: Facts) -> str:
        """Why no rule decided: what the rules that would measure the pattern lack, and what is known."""
        known = [name for name, threshold in self.thresholds.items() if threshold.holds(facts) is not None]
        sure = (rule for rule in self.rules if (rule.status, rule.confidence) == ("found", "measured"))
        needed = (condition.removeprefix("not ") for rule in sure for condition in rule.when)
        inputs = (names_in(self.thresholds[name].of[0]) for name in needed if name not in known)
        absent = sorted({name.replace("_", " ") for names in inputs for name in names if name not in facts})
        lacks = f"Not measured: {', '.join(absent)}." if absent else "The measurements do not decide it."
        hints = [name for name in known if self.thresholds[name].holds(facts) and name in self._signs]
        return f"{lacks} {self._sentence(hints, facts)}".strip()

    @property
    def _signs(self) -> set[str]:
        """Thresholds that speak for the pattern in one rule, and whose failure clears it in another."""
        wanted = {(rule.status, condition) for rule in self.rules for condition in rule.when}
        return {name for name in self.thresholds if {("found", name), ("clear", f"not {name}")} <= wanted}

    def _met(self, facts: Facts) -> set[str]:
        """Each threshold that was measured, as `NAME` or as `not NAME`."""
        holds = {name: threshold.holds(facts) for name, threshold in self.thresholds.items()}
        return {name if held else f"not {name}" for name, held in holds.items() if held is not None}

    def _sentence(self, names: list[str], facts: Facts) -> str:
        text = "; ".join(self.thresholds[name].clause(facts) for name in names)
        return f"{text[:1].upper()}{text[1:]}." if text else ""


def load_patterns(knowledge: Knowledge) -> list[Pattern]:
    """The patterns and the experiment's own faults, with the study's overrides."""
    for document in _overrides(knowledge):
        _check_spelling(document, document.data, Knowledge().topic("patterns"))
    patterns = [Pattern.from_entry(name, entry) for name, entry in knowledge.topic("patterns").items()]
    known = {*knowledge.topic("metrics"), *FACTS}
    for pattern in patterns:
        try:
            _check(pattern, known, {each.id for each in patterns})
        except ConfigError as error:
            cause = f"in the pattern {pattern.id}, {error.cause}"
            for document in (each for each in _overrides(knowledge) if pattern.id in each.data):
                raise document.error((pattern.id,), cause, error.remedy) from error
            raise
    return sorted(patterns, key=lambda pattern: pattern.order)


def list_patterns(knowledge: Knowledge) -> list[Pattern]:
    """The method's patterns, in its order."""
    return [pattern for pattern in load_patterns(knowledge) if not pattern.fault]


def _check(pattern: Pattern, quantities: set[str], ids: set[str]) -> None:
    """What the schema cannot: a misspelt name would leave a pattern not measured for ever."""
    formulas = [formula for threshold in pattern.thresholds.values() for formula in threshold.of]
    formulas += [
        formula for rule in pattern.rules for formula in (*rule.gain, *rule.share, rule.stake) if formula
    ]
    conditions = [name for rule in pattern.rules for name in (*rule.when, *rule.unless, *rule.also)]
    conditions += [name for each in pattern.remedies for name in (*each.when, *each.unless)]
    for kind, names, known in (
        ("quantity", {name for formula in formulas for name in names_in(formula)}, quantities),
        ("threshold", {name.removeprefix("not ") for name in conditions}, set(pattern.thresholds)),
        ("pattern", {name for rule in pattern.rules for name in rule.explains}, ids),
    ):
        if unknown := sorted(names - known):
            raise ConfigError(f"the {kind} '{unknown[0]}' is unknown", remedy=suggest(unknown[0], known))
    for expression in (
        text for each in pattern.remedies for text in (each.source, each.line, each.remark, each.flags)
    ):
        try:
            re.compile(expression)
        except re.error as error:
            raise ConfigError(
                f"'{expression}' is no regular expression: {error}", remedy="Correct it."
            ) from error
    for name, threshold in pattern.thresholds.items():
        if threshold.unit == "fraction" and threshold.value > MOST_FRACTION:
            remedy = f"Write {threshold.value:g}% as {threshold.value / 100:g}."
            raise ConfigError(f"the threshold '{name}' is a fraction", remedy=remedy)


def _check_spelling(document: Document, given: Any, shipped: dict[str, Any], *key: str) -> None:
    """The schema would take a misspelt name for the start of a new entry, and ask for the rest of it."""
    kind, mark = ("threshold", "of") if key else ("pattern", "rules")
    for name, entry in given.items() if isinstance(given, dict) else []:
        if not isinstance(entry, dict):
            continue
        if name not in shipped and mark not in entry:
            raise document.error((*key, name), f"the {kind} '{name}' is unknown", suggest(name, shipped))
        if name in shipped and not key:
            _check_spelling(
                document, entry.get("thresholds"), shipped[name]["thresholds"], name, "thresholds"
            )


def _overrides(knowledge: Knowledge) -> list[Document]:
    config = knowledge.config
    files = [*config.glob("patterns.yaml"), *sorted(config.glob("patterns/*.yaml"))] if config else []
    return [read_document(path) for path in reversed(files)]


def first_value(formulas: Iterable[str], facts: Facts) -> float | None:
    return next(_values(formulas, facts), None)


def _values(formulas: Iterable[str], facts: Facts) -> Iterator[float]:
    for formula in formulas:
        if formula in facts:
            yield facts[formula]
        elif facts.keys() >= names_in(formula) and (value := evaluate(formula, facts)) is not None:
            yield value
