"""perfsweep remeasure"""

import argparse
import os
from pathlib import Path

from perfsweep.cli.options import add_study, chosen_variants, refuse_while_running
from perfsweep.errors import ConfigError, suggest
from perfsweep.jobs.registry import task_kind_of
from perfsweep.plan.dependencies import linked_libraries
from perfsweep.store.files import set_aside
from perfsweep.store.layout import Store
from perfsweep.store.migrations import lacks_its_libraries
from perfsweep.store.plan import VariantPlan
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
    only.add_argument("--builds", action="store_true", help="the builds")


def run(arguments: argparse.Namespace) -> int:
    store = Store(arguments.study)
    plan = stored_plan(store)
    refuse_while_running(store)
    progress, chosen = Progress(plan, store), chosen_variants(plan, arguments.names)
    tasks = [(planned, task) for planned in chosen for task in planned.tasks]
    known = {task.tool for _, task in tasks}
    tools = {name.lower() for name in arguments.profiler} | ({"timing"} if arguments.timing else set())
    for name in tools - known:
        raise ConfigError(f"these variants have no profiler '{name}'", remedy=suggest(name, known))
    tools = tools or (set() if arguments.ceilings or arguments.builds else known)

    folders: set[Path] = set()
    for planned, task in tasks:
        is_wanted = task.tool in tools or (arguments.builds and _may_load_other_libraries(planned, progress))
        if is_wanted and (folder := progress.folder(planned, task)):
            folders.update(task_kind_of(task).stored_folders(folder))
    folders |= {store.ceilings(key) for planned in chosen for key in planned.ceilings if arguments.ceilings}
    folders |= {store.build(task.build) for _, task in tasks if arguments.builds}
    incremental_keys = {plan.builds[task.build].incremental_key for _, task in tasks if arguments.builds}
    folders |= {store.build(key) for key in incremental_keys if key}
    stored = [folder for folder in folders if folder.exists()]
    for folder in stored:
        set_aside(folder)
    print(
        f"Set aside {len(stored)} result(s), which stay in {store.root}. Run snakemake to measure them again."
    )
    return 0


def _may_load_other_libraries(planned: VariantPlan, progress: Progress) -> bool:
    first = progress.executions(progress.folder(planned, planned.timing)).get("repeat-1")
    build = progress.built(planned.timing.build)
    if (
        first
        and build
        and lacks_its_libraries(first.record)
        and (build.folder / build.record.binary).exists()
    ):
        return bool(linked_libraries(build.folder / build.record.binary, os.environ))
    return False
