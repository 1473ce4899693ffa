"""What knowledge/chips.yaml says about the hardware of a run."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from perfsweep.hardware import Ceiling, CeilingName, Cpu, Gpu, Hardware
from perfsweep.knowledge.library import Knowledge

DATA_SHEET = "data sheet"
Entry = dict[str, Any]


@dataclass(frozen=True)
class Chip:
    """A GPU. What cannot be told is left out: a guessed peak would make true rates look impossible."""

    model: str = ""
    #: For formulas: compute_units, wave_size, wave_slots and others.
    constants: dict[str, float] = field(default_factory=dict)
    peaks: dict[CeilingName, float] = field(default_factory=dict)


def chip_of(hardware: Hardware, knowledge: Knowledge, clues: Collection[str] = ()) -> Chip:
    """`clues` are the names of tools and counters, for files that do not name their GPU."""
    gpu = hardware.gpu or Gpu()
    chips = {name: entry for name, entry in knowledge.topic("chips").items() if entry["device"] == "gpu"}
    named = gpu.architecture.partition(":")[0].lower()
    architecture = next((e for name, e in chips.items() if named in (name, *e.get("aliases", ()))), None)
    model, facts = "", None
    if found := _gpu_model(gpu, architecture, list(chips.values())):
        architecture, model, facts = found
    constants: dict[str, float] = {}
    if architecture:
        constants |= architecture.get("constants", {})
    else:
        for name, entry in chips.items():
            told = not named and any(clue in clues for clue in entry.get("telltales", ()))
            if told or name == gpu.vendor:
                constants |= entry.get("constants", {})
    if units := gpu.compute_units or (facts and facts["units"]):
        constants["compute_units"] = units
        if "units_per_die" in constants:
            constants["dies"] = max(1, round(units / constants["units_per_die"]))
    return Chip(model, constants, facts["peaks"] if facts else {})


def data_sheet_ceilings(hardware: Hardware, knowledge: Knowledge) -> list[Ceiling]:
    """One GPU's peaks, and the CPU's for each number of whole sockets."""
    peaks = chip_of(hardware, knowledge).peaks
    gpu = [Ceiling("gpu", name, value, DATA_SHEET) for name, value in peaks.items()]
    return gpu + _cpu_ceilings(hardware.cpu or Cpu(), knowledge)


def _gpu_model(gpu: Gpu, architecture: Entry | None, every: list[Entry]) -> tuple[Entry, str, Entry] | None:
    fitting = [
        (entry, name, model)
        for entry in ([architecture] if architecture else every)
        for name, model in entry.get("models", {}).items()
        if _fits(gpu, model)
    ]
    named = [found for found in fitting if re.search(found[2]["match"], gpu.model, re.IGNORECASE)]
    # AMD's drivers often give no product name, but there the compute units tell.
    if not named and architecture and gpu.compute_units and gpu.architecture.startswith("gfx"):
        named = fitting
    return named[0] if len(named) == 1 else None


def _fits(gpu: Gpu, model: Entry) -> bool:
    """A partition of a GPU has its name, but fewer units and less memory."""
    if gpu.compute_units and gpu.compute_units != model["units"]:
        return False
    if gpu.memory_bytes and "memory_gib" in model:
        return math.isclose(gpu.memory_bytes / 2**30, model["memory_gib"], rel_tol=0.1)
    return True


def _cpu_ceilings(cpu: Cpu, knowledge: Knowledge) -> list[Ceiling]:
    return [
        Ceiling("cpu", name, sockets * value, DATA_SHEET, cores=sockets * model["units"])
        for entry in knowledge.topic("chips").values()
        if entry["device"] == "cpu"
        for model in entry.get("models", {}).values()
        if re.search(model["match"], cpu.model, re.IGNORECASE)
        for sockets in range(1, (cpu.sockets or 2) + 1)
        for name, value in model["peaks"].items()
    ]
