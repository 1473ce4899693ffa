"""The conditions that a combination of an experiment's values has to meet."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping

from perfsweep import limits
from perfsweep.config.study import Layer
from perfsweep.config.variant import RESERVED_NAMES
from perfsweep.errors import ConfigError, suggest
from perfsweep.formulas import holds, names_in


class Constraints:
    def __init__(self, experiment: Layer, parameters: Collection[str]) -> None:
        self.layer = experiment
        self.texts = [re.sub(r"\{(\w+)\}", r"\1", text) for text in experiment.values.get("constraints", [])]
        known = [*parameters, *RESERVED_NAMES]
        for index, text in enumerate(self.texts):
            try:
                unknown = sorted(names_in(text, with_text=True).difference(known))
            except ConfigError as error:
                raise experiment.error(("constraints", index), error.cause, error.remedy) from error
            if unknown:
                remedy = f"{suggest(unknown[0], known)} Put a value that is text in quotes."
                raise experiment.error(("constraints", index), f"unknown name '{unknown[0]}'", remedy)

    @property
    def tied_to_workers(self) -> set[str]:
        """The names in equations such as `nx == 30 * ranks`."""
        equations = (names_in(text, with_text=True) for text in self.texts if "==" in text)
        return {name for names in equations if names & {"threads", "ranks"} for name in names}

    def allow(self, choice: Mapping[str, str], setup: str) -> bool:
        values = {name: _number(text) for name, text in choice.items() if self.texts} | {"setup": setup}
        for index, text in enumerate(self.texts):
            try:
                if not holds(text, values):
                    return False
            except ConfigError as error:
                remedy = "Do arithmetic only with values that are numbers."
                raise self.layer.error(("constraints", index), error.cause, remedy) from error
        return True

    def combinations(
        self, axes: Mapping[str, list[str]], setup: str, only_first: bool
    ) -> Iterator[dict[str, str]]:
        """In the order of the lists."""
        if not only_first:
            choices = (dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values()))
            return (choice for choice in choices if self.allow(choice, setup))
        named = {name for text in self.texts for name in names_in(text, with_text=True)}
        fewer = {name: values if name in named else values[:1] for name, values in axes.items()}
        choices = (dict(zip(axes, each, strict=True)) for each in itertools.product(*fewer.values()))
        looked_at = itertools.islice(choices, limits.CONSTRAINED_COMBINATIONS)
        return itertools.islice((choice for choice in looked_at if self.allow(choice, setup)), 1)


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
