"""Arguments that several commands share."""

import argparse
from pathlib import Path

from perfsweep.config.study import Study
from perfsweep.errors import ConfigError, StoreError, suggest
from perfsweep.store.layout import Store
from perfsweep.store.locks import is_locked
from perfsweep.store.plan import Plan, VariantPlan
from perfsweep.workflow.planning import last_used_slurm


def add_study(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-d", "--study", type=Path, default=Path(), metavar="DIR", help="the study (default: here)"
    )


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    default = "default: as in the last call, or else if the site has Slurm settings"
    group.add_argument("--slurm", action="store_true", help=f"as for `snakemake --profile slurm` ({default})")
    group.add_argument("--local", action="store_true", help="as for `snakemake --cores N`")


def uses_slurm(arguments: argparse.Namespace, study: Study) -> bool:
    if arguments.slurm or arguments.local:
        return bool(arguments.slurm)
    return last_used_slurm(study)


def refuse_while_running(store: Store) -> None:
    if any(map(is_locked, store.lock("call").parent.glob("*"))):
        raise StoreError("the study is running", file=store.results, remedy="Wait for it, or stop it.")


def chosen_variants(plan: Plan, names: list[str]) -> list[VariantPlan]:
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
