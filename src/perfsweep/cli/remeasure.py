"""perfsweep remeasure"""

import argparse
import datetime
from pathlib import Path

from perfsweep.cli.options import add_study, refuse_while_running
from perfsweep.errors import ConfigError, suggest
from perfsweep.store.layout import SET_ASIDE, Store
from perfsweep.store.plan import Plan, VariantPlan
from perfsweep.store.progress import Progress
from perfsweep.workflow.results import stored_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    parser.add_argument("names", nargs="*", metavar="NAME", help="experiments or variants (default: all)")
    only = parser.add_argument_group("only these, instead of timing, profilers and debug runs")
    only.add_argument("--timing", action="store_true", help="the timed repeats")
    only.add_argument(
        "--profiler", action="append", default=[], metavar="NAME", help="one profiler, or `debug`"
    )
    only.add_argument("--ceilings", action="store_true", help="the machine benchmarks")
    only.add_argument("--builds", action="store_true", help="the builds, as after a library has changed")


def run(arguments: argparse.Namespace) -> int:
    store = Store(arguments.study)
    plan = stored_plan(store)
    refuse_while_running(store)
    progress, chosen = Progress(plan, store), _chosen(plan, arguments.names)
    tasks = [(planned, task) for planned in chosen for task in planned.tasks]
    known = {task.tool for _, task in tasks}
    tools = {name.lower() for name in arguments.profiler} | ({"timing"} if arguments.timing else set())
    for name in tools - known:
        raise ConfigError(f"these variants have no profiler '{name}'", remedy=suggest(name, known))
    tools = tools or (set() if arguments.ceilings or arguments.builds else known)

    folders = {progress.folder(planned, task) for planned, task in tasks if task.tool in tools}
    folders |= {store.ceilings(key) for planned in chosen for key in planned.ceilings if arguments.ceilings}
    folders |= {store.build(task.build) for _, task in tasks if arguments.builds}
    count = _set_aside([folder for folder in folders if folder and folder.exists()])
    print(f"Set aside {count} result(s), which stay in {store.root}. Run snakemake to measure them again.")
    return 0


def _chosen(plan: Plan, names: list[str]) -> list[VariantPlan]:
    def named(planned: VariantPlan, name: str) -> bool:
        return f"{planned.variant.id}/".startswith(f"{name.rstrip('/')}/")

    for name in names:
        if not any(named(planned, name) for planned in plan.variants):
            known = {
                planned.variant.id if "/" in name else planned.variant.experiment for planned in plan.variants
            }
            raise ConfigError(
                f"the last call had no experiment or variant '{name}'", remedy=suggest(name, known)
            )
    return [planned for planned in plan.variants if not names or any(named(planned, name) for name in names)]


def _set_aside(folders: list[Path]) -> int:
    moment = datetime.datetime.now(datetime.UTC).strftime("%Y%m%dT%H%M%S%f")
    for folder in folders:
        folder.rename(folder.with_name(f"{folder.name}{SET_ASIDE}{moment}"))
    return len(folders)
