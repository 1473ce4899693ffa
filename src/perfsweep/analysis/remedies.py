"""The advice that needs no edit, as a run's compiler takes it."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from perfsweep.analysis.findings import Finding
from perfsweep.collect.run import Run
from perfsweep.config.variant import Remedy
from perfsweep.knowledge.library import Knowledge

_FORTRAN = re.compile(r"(?i)\.(f|for|ftn|f77|f90|f95|f03|f08|h|inc|h90)")


def remedies_for(run: Run, findings: Iterable[Finding], knowledge: Knowledge) -> list[Remedy]:
    """For its findings that cost time, without those that it has already."""
    found: dict[str, Remedy] = {}
    costly = (each.pattern for each in findings if each.status == "found" and each.costs_time)
    for pattern in dict.fromkeys(costly) if not run.imported else []:
        for name, entry in knowledge.topic("patterns").get(pattern, {}).get("tries", {}).items():
            flags, env = entry.get("flags", {}).get(run.variant.compiler, ""), entry.get("env", {})
            if _applies(entry, run) and _is_new(flags, env, run):
                remedy = found.setdefault(name, Remedy(name, entry["title"], flags, env))
                remedy.patterns.append(pattern)
                if entry.get("settles"):
                    remedy.settles.append(pattern)
    return list(found.values())


def remedies_to_try(run: Run, findings: Iterable[Finding], knowledge: Knowledge) -> list[Remedy]:
    """Also those that need no build. What they save may be spread too thinly for any finding."""
    found = {each.name: each for each in remedies_for(run, findings, knowledge)}
    for pattern in knowledge.topic("patterns").values():
        for name, entry in pattern.get("tries", {}).items():
            is_for_device = ("gpu" if run.uses_gpu else "cpu") in pattern["devices"]
            if (
                is_for_device
                and "flags" not in entry
                and _applies(entry, run)
                and _is_new("", entry["env"], run)
            ):
                found.setdefault(name, Remedy(name, entry["title"], "", entry["env"]))
    return list(found.values())


def count_remedies(knowledge: Knowledge) -> int:
    return len({name for entry in knowledge.topic("patterns").values() for name in entry.get("tries", {})})


def _applies(entry: dict[str, Any], run: Run) -> bool:
    if entry.get("offload", run.variant.offload) != run.variant.offload or (
        entry.get("threads") and run.threads == 1
    ):
        return False
    if not (needed := entry.get("source")):
        return True
    files = (path for path in Path(run.context.source_folder).rglob("*") if _FORTRAN.fullmatch(path.suffix))
    pattern = re.compile(needed.encode(), re.IGNORECASE)
    return bool(run.context.source_folder) and any(
        p.is_file() and pattern.search(p.read_bytes()) for p in files
    )


def _is_new(flags: str, env: dict[str, str], run: Run) -> bool:
    """A program that comes without a build cannot take flags."""
    if flags:
        present = run.context.provenance.get("flags", "").split()
        return bool(present) and not set(shlex.split(flags)) <= set(present)
    return not env.items() <= run.context.env.items()
