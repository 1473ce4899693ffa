"""Which tasks a variant has: its timing, its profilers and its debug run."""

from perfsweep.config.debugging import DEBUG_ENV, LAST_RESORT_ENV
from perfsweep.config.variant import Variant
from perfsweep.hardware import Hardware
from perfsweep.plan.toolchain import Toolchain
from perfsweep.profilers.registry import PROFILERS
from perfsweep.store.keys import key
from perfsweep.store.plan import Task


def choose_profilers(
    variant: Variant, offered: list[str] | None, hardware: Hardware, tools: Toolchain
) -> tuple[list[str], dict[str, str]]:
    """Those to run, and those that `auto` misses, with the way to get each. `offered` is the site's list."""
    target = hardware.gpu.vendor if variant.gpu and hardware.gpu else "cpu"
    fitting = {name: profiler for name, profiler in PROFILERS.items() if target in profiler.targets}
    wanted = variant.profiling.profilers if variant.profiling.profilers is not None else offered
    if wanted is not None:
        # Counting without a trace would give no times, and no way to pick kernels.
        traces = {fitting[name].needs_trace for name in wanted if name in fitting}
        traces = {name for name in traces if name and all(map(tools.has, PROFILERS[name].programs))}
        return [name for name in fitting if name in wanted or name in traces], {}
    automatic = {name: profiler for name, profiler in fitting.items() if profiler.automatic}
    present = [name for name, profiler in automatic.items() if all(map(tools.has, profiler.programs))]
    replaced = {automatic[name].superseded_by for name in present}
    absent = {
        name: profiler.install
        for name, profiler in automatic.items()
        if name not in present and name not in replaced and not profiler.superseded_by
    }
    return [name for name in present if automatic[name].superseded_by not in present], absent


def profile_tasks(variant: Variant, names: list[str], build: str) -> list[Task]:
    profiling = variant.profiling
    ranks = [rank for rank in profiling.ranks or [] if rank < variant.ranks]
    tasks: dict[str, Task] = {}
    for name in names:
        profiler, options = PROFILERS[name], profiling.options.get(name, {})
        settings = key(options=options, focus=profiling.focus, ranks=variant.ranks > 1 and ranks)
        trace = tasks[profiler.needs_trace].name if profiler.needs_trace in tasks else ""
        required = name in (profiling.profilers or [])
        runs = profiler.most_passes(options)
        tasks[name] = Task("profile", f"{name}-{settings[:10]}", name, build, required, options, runs, trace)
    return list(tasks.values())


def debug_task(variant: Variant, tools: Toolchain, build: str) -> Task:
    vendor = tools.entries[variant.compiler].get("debug", {}).get("env", {})
    last_resort = variant.profiling.last_resort
    env = DEBUG_ENV | vendor | (LAST_RESORT_ENV if last_resort else {})
    return Task("debug", "debug-last-resort" if last_resort else "debug", "debug", build, env=env)
