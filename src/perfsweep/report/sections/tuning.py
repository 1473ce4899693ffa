"""How the time depends on each parameter under `tune`."""

import math
from collections.abc import Iterator

from perfsweep.analysis.ranking import Case, Score
from perfsweep.collect.printed import fortran_number
from perfsweep.report.blocks import Picture
from perfsweep.report.charts.chart import Chart

#: As many as there are colours that stay distinct.
MOST_CURVES = 6


def tuning_pictures(case: Case) -> Iterator[Picture]:
    run = case.scores[0].run
    for name in run.variant.tuned:
        best: dict[tuple[str, str], Score] = {}
        for each in case.ranked:
            best.setdefault((_series(each), each.run.variant.parameters[name]), each)
        shown = list(dict.fromkeys(series for series, _ in best))[:MOST_CURVES]
        values = list(dict.fromkeys(score.run.variant.parameters[name] for score in case.scores))
        if not any(math.isnan(fortran_number(value)) for value in values):
            values.sort(key=fortran_number)
        rows = [
            {"series": series, "value": value, "median": score.measure.value}
            | {"least": min(score.run.ranking.values), "most": max(score.run.ranking.values)}
            for value in values
            for series in shown
            if (score := best.get((series, value))) and score.measure
        ]
        if len({row["value"] for row in rows}) > 1:
            unit = case.ranked[0].run.ranking.unit
            labels = {"parameter": name, "measure": run.rank_by or "Wall time", "unit": unit}
            others = ", with the best values of the other parameters" if len(run.variant.tuned) > 1 else ""
            caption = f"{case.name}: the median and range for each {name} that gave a right answer{others}."
            yield Picture(Chart("tuning", f"{case.name} {name}", rows, labels), caption)


def _series(score: Score) -> str:
    run = score.run
    tuned = {f"{name}={run.variant.parameters[name]}" for name in run.variant.tuned}
    text = run.id.removeprefix(f"{run.variant.relations.case}/")
    for part in tuned:
        text = text.replace(f"/{part}", "", 1)
    return text
