"""The reference in docs/patterns.md. `python -m tests.diagnosis.patterns_page` brings it up to date."""

from pathlib import Path

from perfsweep.analysis.diagnosis import load_patterns
from perfsweep.analysis.diagnosis.facts import FACTS
from perfsweep.knowledge.library import Knowledge

PAGE = Path(__file__).parents[2] / "docs" / "patterns.md"
HEADING = "## Thresholds\n"


def reference():
    knowledge = Knowledge()
    parts = [
        f"### {each.id}\n\n"
        + _table(
            ["Threshold", "Quantity", "Holds", "Reason"],
            [
                [f"`{name}`", " or ".join(f"`{text}`" for text in one.of), _condition(one), one.reason]
                for name, one in each.thresholds.items()
            ],
        )
        for each in load_patterns(knowledge)
    ]
    figures = [
        [f"`{name}`", f"{each['value']:g}", each["reason"]]
        for name, each in knowledge.topic("diagnosis").items()
    ]
    parts.append("### Shared figures\n\n" + _table(["Figure", "Value", "Reason"], figures))
    facts = [[f"`{name}`", meaning] for name, meaning in FACTS.items()]
    parts.append("### Quantities besides the metrics\n\n" + _table(["Quantity", "Meaning"], facts))
    return "\n" + "\n".join(parts)


def _condition(threshold):
    return f"{threshold.side.replace('_', ' ')} {threshold.limit}"


def _table(header, rows):
    lines = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(HEADING)[0] + HEADING + reference())
