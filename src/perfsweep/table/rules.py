"""The catalogue's formulas, compiled and put in an order in which they can be applied."""

import functools
import graphlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from perfsweep.errors import ConfigError, suggest
from perfsweep.formulas import names_in
from perfsweep.knowledge.library import Knowledge
from perfsweep.table.metrics import FAMILIES

_COUNTER = re.compile(r"\{([^{}]*)\}")
#: Constants that chips.yaml does not spell out.
_COMPUTED_CONSTANTS = ("compute_units", "dies", "peak_memory_bandwidth")
_REMEDY = "Correct it in the study's config/metrics.yaml."


@dataclass(frozen=True)
class Input:
    #: Its name in the rule's expression.
    name: str
    #: The metrics, constants or counter keys that can stand for it, best first.
    choices: tuple[str, ...]
    optional: bool = False


@dataclass(frozen=True)
class Rule:
    """One way to compute one metric."""

    metric: str
    expression: str
    inputs: tuple[Input, ...]
    #: Whether the result is divided by the time of the pass that counted the inputs.
    is_rate: bool = False


@functools.lru_cache(maxsize=2**14)
def counter_key(counter: str) -> str:
    """One key for the spellings of a counter, in braces so that it is never a metric's name.

    Alike are `cycles` and `cycles:u`; `DP MFLOP/s` and `DP [MFLOP/s]`; `TCC_EA0_RDREQ_sum` and
    `TCC_EA_RDREQ`; and a GPU counter and LIKWID's name for it. Case counts outside NVIDIA's names:
    LdsBankConflict is not LDSBankConflict.
    """
    name = re.sub(r":[ukhpGHP]+$", "", counter.strip())
    name = re.sub(r"[\W_]+", "_", name.upper() if "__" in name else name).strip("_")
    name = name.removeprefix("ROCP_").removesuffix("_sum").replace("TCC_EA0_", "TCC_EA_")
    return f"{{{name}}}"


class Rules:
    """A metric's rules are together, best first, and after those of its inputs."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.catalogue: dict[str, dict[str, Any]] = knowledge.topic("metrics")
        by_metric = {name: list(_compile(name, entry)) for name, entry in self.catalogue.items()}
        needs = {
            name: dict.fromkeys(choice for rule in rules for item in rule.inputs for choice in item.choices)
            for name, rules in by_metric.items()
        }
        constants = [name for chip in knowledge.topic("chips").values() for name in chip.get("constants", ())]
        _check_names(needs, {*self.catalogue, *constants, *_COMPUTED_CONSTANTS})
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            cause = f"metrics are defined by each other: {' > '.join(error.args[1])}"
            raise ConfigError(cause, remedy=_REMEDY) from error
        self.all = [rule for name in order for rule in by_metric.get(name, ())]
        self.counters = self.counters_of(self.catalogue)
        self._applicable: dict[frozenset[str], list[Rule]] = {}

    def counters_of(self, metrics: Collection[str]) -> frozenset[str]:
        inputs = (item for rule in self.all if rule.metric in metrics for item in rule.inputs)
        return frozenset(choice for item in inputs for choice in item.choices if choice.startswith("{"))

    def applicable(self, known: frozenset[str]) -> list[Rule]:
        """The rules whose inputs are known or can be derived. Most regions share the answer."""
        if known not in self._applicable:
            reachable, rules = set(known), []
            for rule in self.all:
                if all(item.optional or not reachable.isdisjoint(item.choices) for item in rule.inputs):
                    reachable.add(rule.metric)
                    rules.append(rule)
            self._applicable[known] = rules
        return self._applicable[known]


@functools.lru_cache(maxsize=4)
def rules_of(knowledge: Knowledge) -> Rules:
    return Rules(knowledge)


def _compile(metric: str, entry: dict[str, Any]) -> Iterator[Rule]:
    for part in (*(entry.get(family, {}) for family in FAMILIES), entry):
        for formula in part.get("formulas", ()):
            yield _rule(metric, formula)
    if total := entry.get("rate_of"):
        yield Rule(metric, total, (Input(total, (total,)),), is_rate=True)


def _rule(metric: str, formula: str) -> Rule:
    counters: dict[str, Input] = {}

    def name_counter(found: re.Match[str]) -> str:
        spellings = [spelling.strip() for spelling in found[1].split("|")]
        keys = tuple(counter_key(spelling) for spelling in spellings if spelling != "0")
        return counters.setdefault(found[1], Input(f"counter_{len(counters)}", keys, "0" in spellings)).name

    expression = _COUNTER.sub(name_counter, formula)
    try:
        others = names_in(expression) - {item.name for item in counters.values()}
    except ConfigError as error:
        raise ConfigError(
            f"metric '{metric}' has the faulty formula '{formula}'", remedy=error.remedy
        ) from error
    return Rule(metric, expression, (*counters.values(), *(Input(name, (name,)) for name in sorted(others))))


def _check_names(needs: dict[str, dict[str, None]], known: set[str]) -> None:
    for metric, names in needs.items():
        for name in names:
            if name not in known and not name.startswith("{"):
                remedy = f"{suggest(name, known)} A tool's counter goes in braces."
                raise ConfigError(f"metric '{metric}' uses the unknown name '{name}'", remedy=remedy)
