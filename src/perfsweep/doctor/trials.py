"""Builds a tiny program for each setup and runs it under each profiler, just as the study's own would be."""

import dataclasses
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from perfsweep.config.variant import Recipe, Variant
from perfsweep.doctor.checks import Checked
from perfsweep.jobs.pending import build_jobs, measurement_jobs
from perfsweep.plan.flags import OFFLOAD_DEFINES
from perfsweep.plan.planner import Planner
from perfsweep.profilers.registry import PROFILERS
from perfsweep.store.layout import Store
from perfsweep.store.plan import Job, VariantPlan
from perfsweep.store.progress import Progress, last_failure
from perfsweep.store.records import OUTCOME, STDOUT
from perfsweep.workflow.job import run

_PROBE = Path(__file__).with_name("probe")


def check_setups(real: Planner) -> Iterator[Checked]:
    """Under Slurm it only builds: running would need a job."""
    variants = (planned.variant for planned in real.plan.variants if planned.tasks)
    probes: dict[tuple[object, ...], Variant] = {}
    for variant in variants:
        tools = real.tools(variant)
        if tools.problem:
            later = real.machine.slurm and real.site.builds == "compute"
            yield Checked("note" if later else "problem", "modules", tools.problem)
        elif not tools.compiler(variant.compiler).version:
            text = "Not on PATH. Install it, or add its module to the site's `modules`."
            yield Checked("problem" if variant.recipe.command else "note", variant.compiler, text)
        else:
            kind = (
                variant.setup,
                variant.compiler,
                variant.offload,
                variant.invocation.mpi,
                *variant.invocation.steps,
            )
            probes[(*kind, str(variant.profiling.profilers), variant.recipe.flags)] = _probe(variant)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(real.study.folder, Path(folder))
        planner = Planner(real.study, real.machine, store, real.kinds)
        plan = planner.extended([], list(probes.values()))
        planner.copies.write(planner.copies.trees)
        _run(build_jobs(Progress(plan, store)), store)
        if not plan.slurm:
            _run(measurement_jobs(Progress(plan, store)), store)
        progress = Progress(plan, store)
        for planned in plan.variants:
            yield _check_setup(planned, progress)
            yield from _check_profilers(planned, progress, planner)


def _probe(like: Variant) -> Variant:
    defines = f"{OFFLOAD_DEFINES[like.offload]} {'-DUSE_MPI' if like.invocation.mpi else ''}"
    command = f'"$FC" $OFFLOAD_FFLAGS {defines} probe.F90 -o probe $LDFLAGS'
    return replace(
        like,
        recipe=Recipe(
            str(_PROBE), "probe", command, like.recipe.flags, like.recipe.preset, env=like.recipe.env
        ),
        invocation=dataclasses.replace(like.invocation, args=[], inputs=[], stdin="", timeout=60),
        answer=dataclasses.replace(like.answer, figures={}, fields=[]),
        schedule=replace(like.schedule, repeats=1, warmup=int(like.gpu)),
        threads=1,
        ranks=2 if like.invocation.mpi and like.parallel else 1,
        profiling=dataclasses.replace(
            like.profiling, ceilings=False, debug=False, focus=[], options={}, ranks=None
        ),
    )


def _run(jobs: list[Job], store: Store) -> None:
    for job in jobs:
        run(job, store)


def _check_setup(planned: VariantPlan, progress: Progress) -> Checked:
    variant, timing = planned.variant, planned.timing
    subject = f"{variant.setup} with {variant.compiler}{' and MPI' if variant.invocation.mpi else ''}"
    build = progress.builds[timing.build]
    if not build or not build.ok:
        remedy = "Check the flags that `perfsweep plan` shows."
        if variant.gpu and variant.compiler == "gfortran":
            remedy += " gfortran needs its offload compiler, such as Debian's gcc-offload-nvptx."
        return Checked(
            "problem", subject, f"A test program does not build. {build and build.record.reason} {remedy}"
        )
    version = build.record.provenance.get("compiler_version", "")
    if progress.plan.slurm:
        return Checked("ok", subject, f"A test program builds with {version}. It is not run on a login node.")
    executions = progress.executions(progress.folder(planned, timing))
    if failure := last_failure(executions):
        return Checked("problem", subject, f"A test program builds, but: {failure.record.reason}")
    sizes = set(
        re.findall(r"ranks = (\d+)", (executions["repeat-1"].folder / STDOUT).read_text(errors="replace"))
    )
    if sizes != {str(variant.ranks)}:
        remedy = "The launcher and the MPI library do not match: check the site's `mpi` settings."
        return Checked("problem", subject, f"Each of {variant.ranks} ranks ran alone. {remedy}")
    where = " on the GPU" if variant.gpu else ""
    return Checked("ok", subject, f"A test program builds and runs{where} with {version}.")


def _check_profilers(planned: VariantPlan, progress: Progress, planner: Planner) -> Iterator[Checked]:
    tools = planner.tools(planned.variant)
    for name, install in planned.absent.items():
        yield Checked("note", name, f"Not installed. {install}")
    for task in planned.tasks_of("profile"):
        profiler = PROFILERS[task.tool]
        outcome = progress.executions(progress.folder(planned, task)).get(OUTCOME)
        if not all(map(tools.has, profiler.programs)):
            yield Checked(
                "problem" if task.required else "note", task.tool, f"Not on PATH. {profiler.install}"
            )
        elif outcome is None:
            yield Checked("ok", task.tool, "On PATH. Its access to counters shows only where a job runs.")
        elif outcome.ok:
            yield Checked("ok", task.tool, "It measures a test program.")
        else:
            # Tools that need markers cannot work on the test program, so only a known cause is a problem.
            known = task.required and "left no data" not in outcome.record.reason
            yield Checked("problem" if known else "note", task.tool, outcome.record.reason)
