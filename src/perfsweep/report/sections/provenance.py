"""How each number was made: machine, versions and exact commands."""

from collections import Counter, defaultdict

from perfsweep import phrases
from perfsweep.analysis.snapshot import describe_hardware
from perfsweep.collect.run import Run
from perfsweep.report.blocks import Block, Facts, Fold, Inline, Items, Section, TextSpan, first_few, note
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.timelines import native_files

#: Characters of provenance in one report. A counter pass's command alone can take several thousand.
BUDGET = 1_500_000
MOST_SOURCES = 12
MOST_BUILDS = 40
BUILD_FACTS = ["compiler version", "flags", "commit"]


def provenance_section(report: Report) -> Section:
    ran = [run for run in report.runs if run.status not in ("skipped", "pending")]
    facts = {run.id: pairs for run in ran if (pairs := _pairs(run))}
    shared = _shared(list(facts.values()))
    blocks: list[Block] = [_facts(shared)] if shared else []
    blocks += _builds(report, ran, [name for name in BUILD_FACTS if name not in dict(shared)])
    folds: list[Block] = []
    spent = 0
    for run, pairs in facts.items():
        own = [pair for pair in pairs if pair not in shared]
        spent += sum(len(name) + len(value) + 30 for name, value in own)
        if spent > BUDGET:
            folds.append(note("snapshot.json has the other variants' provenance."))
            break
        if own:
            folds.append(Fold([run], [_facts(own)]))
    blocks += first_few(folds, "variants")
    if native := native_files(report, [run for run in ran if not run.uses_gpu]):
        blocks.append(Fold(["Files for the profilers' own viewers"], [Items(native)]))
    return Section("provenance", "Provenance", blocks)


def _shared(facts: list[list[tuple[str, str]]]) -> list[tuple[str, str]]:
    """What all runs have in common, and each GPU or tool on which those that used it agree."""
    counts = Counter(pair for pairs in facts for pair in pairs)
    values = Counter(name for name, _ in counts)
    return [
        (name, value)
        for (name, value), count in counts.items()
        if "command" not in name
        and values[name] == 1
        and (count == len(facts) or name.startswith("GPU") or name.endswith(" version"))
    ]


def _builds(report: Report, runs: list[Run], names: list[str]) -> list[Block]:
    builds = defaultdict(list)
    for run in runs:
        if any(values := tuple(run.context.provenance.get(name.replace(" ", "_"), "") for name in names)):
            builds[values].append(report.names[run.id])
    rows: list[list[Inline]] = [
        [phrases.listed(variants, 2), *map(_shown, names, values)] for values, variants in builds.items()
    ]
    return cells.table(["Built for", *map(str.capitalize, names)], rows, MOST_BUILDS, "snapshot.json")


def _pairs(run: Run) -> list[tuple[str, str]]:
    displayed = {
        name: value for reading in run.profile.readings for name, value in reading.provenance.items()
    }
    own = {name.replace("_", " "): value for name, value in run.context.provenance.items()}
    commands = [(f"{tool.tool} command", command) for tool in run.tools for command in tool.commands]
    sources = (
        [] if not run.imported else [f"{reading.source} ({reading.tool})" for reading in run.profile.readings]
    )
    files = "\n".join(list(dict.fromkeys(sources))[:MOST_SOURCES])
    pairs = [*describe_hardware(run).items(), *own.items(), *commands, ("files", files), *displayed.items()]
    return [(name, value) for name, value in dict.fromkeys(pairs) if value]


def _facts(pairs: list[tuple[str, str]]) -> Facts:
    return Facts([(name, _shown(name, value)) for name, value in pairs])


def _shown(name: str, value: str) -> Inline:
    return (
        TextSpan(value, style="code")
        if name.endswith(("command", "flags", "variables", "environment"))
        else value
    )
