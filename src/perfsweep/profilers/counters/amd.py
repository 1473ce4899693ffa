"""Plans the counter passes of rocprof and rocprofv3, with names that both accept."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_

from perfsweep.errors import ConfigError, suggest
from perfsweep.knowledge.library import Knowledge
from perfsweep.profilers.counters.packing import Group, pack

#: Of the shipped groups. Each extra counter adds at most one.
MOST_PASSES = 3
#: One instance of a block, or a reduction over all of them.
_INSTANCES = re.compile(r"(_sum|_max|_min|_avr|\[\d+\])$")
#: It adds up whichever counter stands before it, so a pass can hold only one.
_ACCUMULATOR = "SQ_ACCUM_PREV"


def plan_passes(architecture: str, knowledge: Knowledge, extra: Sequence[str] = ()) -> list[list[str]]:
    """The counters behind the catalogue's metrics, with the user's own in the slots left over."""
    chip = _Chip(architecture, knowledge)
    defaults = pack([chip.together(names) for names in chip.groups], chip.limits)
    return [list(one.names) for one in pack(chip.apart(extra), chip.limits, defaults)]


def plan_lines(lines: Iterable[Sequence[str]], architecture: str, knowledge: Knowledge) -> list[list[str]]:
    """A user's `pmc:` lines, each split if it is over a block's limit."""
    chip = _Chip(architecture, knowledge)
    lines = list(lines)
    chip.check([name for line in lines for name in line])
    return [list(one.names) for line in lines for one in pack(chip.apart(line), chip.limits)]


class _Chip:
    def __init__(self, architecture: str, knowledge: Knowledge) -> None:
        chips, tables = knowledge.topic("chips"), knowledge.topic("counters")
        asked = architecture.partition(":")[0].lower()
        self.name = next((name for name, chip in chips.items() if asked in chip.get("aliases", ())), asked)
        if self.name not in tables or "block_limits" not in chips.get(self.name, {}):
            raise ConfigError(
                f"no counters are known for the GPU architecture '{architecture}'",
                remedy=f"Known are {', '.join(tables)}. Add it in config/counters.yaml and chips.yaml.",
            )
        table = tables[self.name]
        self.limits: dict[str, int] = chips[self.name]["block_limits"] | {_ACCUMULATOR: 1}
        self.groups: list[list[str]] = list(table["groups"].values())
        self._derived: dict[str, list[str]] = table.get("derived", {})
        self._replaced: list[str] = table.get("replaced", [])
        self._spellings: dict[str, str] = table.get("spellings", {})
        base = [f"{prefix}_{name}" for prefix, names in table["base"].items() for name in names]
        self._base = {self._spell(name) for name in (*base, *table.get("more", ()))}

    def check(self, names: Iterable[str]) -> None:
        if unknown := [name for name in dict.fromkeys(names) if not self._knows(name)]:
            nearest = suggest(unknown[0], filter(self._knows, [*self._derived, *self._base]))
            advice = nearest if nearest.startswith("Did") else "`rocprof --list-basic` lists the counters."
            raise ConfigError(
                f"{self.name} has no counter {', '.join(unknown)}",
                remedy=f"{advice} One that only a newer ROCm has can be added in config/counters.yaml.",
            )

    def together(self, names: Sequence[str]) -> Group:
        self.check(names)
        group = reduce(or_, map(self._group, names), Group())
        if any(counter.startswith(_ACCUMULATOR) for _, counter in group.slots):
            group |= Group(slots=frozenset({(_ACCUMULATOR, " ".join(names))}))
        if not group.fits(self.limits):
            raise ConfigError(
                f"{' '.join(names)} needs more counters of one block than a pass on {self.name} can hold",
                remedy="Split the group in config/counters.yaml.",
            )
        return group

    def apart(self, names: Sequence[str]) -> list[Group]:
        self.check(names)
        runs: list[list[str]] = []
        for name in names:
            if runs and name.startswith(_ACCUMULATOR):
                runs[-1].append(name)
            else:
                runs.append([name])
        return [self.together(run) for run in runs]

    def _knows(self, name: str) -> bool:
        inputs = self._derived.get(name, [name])
        known = all(self._base_of(one) in self._base for one in inputs)
        return known and all(_block(one) in self.limits for one in inputs)

    def _group(self, name: str) -> Group:
        """A derived counter's inputs come with it at no cost, and give true ratios over many launches."""
        inputs = [self._spell(one) for one in self._derived.get(name, [name])]
        own = [name] if name in self._derived and name not in self._replaced else []
        slots = frozenset((_block(one), self._base_of(one)) for one in inputs)
        accumulates = own and any(one.startswith(_ACCUMULATOR) for one in inputs)
        return Group((name,) if accumulates else (*own, *inputs), slots)

    def _spell(self, name: str) -> str:
        for usual, own in self._spellings.items():
            if name.startswith(usual):
                return own + name.removeprefix(usual)
        return name

    def _base_of(self, name: str) -> str:
        return _INSTANCES.sub("", self._spell(name))


def _block(name: str) -> str:
    prefix = name.partition("_")[0]
    return "SQ" if prefix == "SQC" else prefix
