"""Each timed execution of a variant, with when and where it ran: what a fair comparison needs to know."""

import math
from dataclasses import dataclass, field

from perfsweep.collect.printed import Output, read_figure
from perfsweep.config.variant import LOOKS, Variant
from perfsweep.store.layout import Store
from perfsweep.store.migrations import were_timed_without_rounds
from perfsweep.store.plan import VariantPlan
from perfsweep.store.records import Attempt, Execution


@dataclass(frozen=True)
class Trial:
    #: As in its record.
    round: str
    #: ISO 8601, UTC.
    started: str
    seconds: float
    #: The figure that it is ranked by, if any.
    figure: float | None = None
    #: The part of `seconds` in which other work kept it from its core.
    delay: float = 0.0
    hosts: str = ""
    processor: str = ""
    is_control: bool = False


@dataclass(frozen=True)
class Trials:
    trials: list[Trial] = field(default_factory=list)
    #: Equal where the same code ran with the same settings and inputs.
    program: str = ""
    exclusive: bool = False
    #: The partition and constraint that it asked Slurm for.
    node_kind: str = ""
    #: One thread on a CPU, so that its delay is all the time that other work cost it.
    is_serial: bool = False
    #: How often `repeats: auto` could have stopped.
    looks: int = 1
    libraries: dict[str, str] = field(default_factory=dict)

    @property
    def repeats(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.is_control]


def lack_rounds(*sides: Trials) -> bool:
    return were_timed_without_rounds(trial.round for side in sides for trial in side.trials)


def read_trials(
    planned: VariantPlan, store: Store, repeats: list[Attempt[Execution]], controls: list[Attempt[Execution]]
) -> Trials:
    if not repeats:
        return Trials()
    variant, request = planned.variant, planned.allocation
    trials = [_trial(attempt, variant, store, is_control=False) for attempt in repeats]
    trials += [
        _trial(each, variant, store, is_control=True) for each in controls if each.ok and each.record.round
    ]
    return Trials(
        trials,
        program="/".join(repeats[0].folder.parts[-4:-2]),
        exclusive=all(attempt.record.exclusive for attempt in repeats),
        node_kind=f"{request.partition} {request.constraint}".strip() if request else "",
        is_serial=variant.threads * variant.ranks == 1 and not variant.gpu,
        looks=len(LOOKS) if variant.schedule.auto_repeats else 1,
        libraries={name: about for attempt in repeats for name, about in attempt.record.libraries.items()},
    )


def _trial(attempt: Attempt[Execution], variant: Variant, store: Store, is_control: bool) -> Trial:
    record, figure = attempt.record, math.nan
    if variant.scoring.rank_by:
        output = Output.of(store, attempt)
        figure = read_figure(output, variant.answer.figures[variant.scoring.rank_by]).mean
    seconds = record.seconds or 0.0
    # While it waits for its own children or threads, those use the core, and that is no delay.
    busy = (record.cpu_seconds or 0.0) / (variant.threads * variant.ranks)
    return Trial(
        record.round,
        record.started,
        seconds,
        None if math.isnan(figure) else figure,
        min(record.delayed_seconds, max(0.0, seconds - busy)),
        " ".join(sorted({placement.host for placement in record.placements})),
        record.hardware.cpu.model if record.hardware.cpu else "",
        is_control,
    )
