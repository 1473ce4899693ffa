"""Caliper: a library in the application, which a recipe in CALI_CONFIG switches on."""

import json
import re
from collections.abc import Mapping
from typing import Any

from perfsweep.errors import ConfigError
from perfsweep.hardware import Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.profilers.failures import explainer
from perfsweep.profilers.interface import Pass, Profiler, Request

DEFAULT = "runtime-profile"
#: The recipe was renamed in Caliper 2.14, which still answers to the old name.
_SPELLING = {DEFAULT: "hatchet-region-profile"}
#: The activity reports reject region.count, and openmp-report counts each OpenMP construct as a call.
_WITHOUT_CALLS = ("cuda-activity-report", "rocm-activity-report", "openmp-report")
_VENDORS = {"cuda": "nvidia", "rocm": "amd"}


def forward_regions(request: Request, service: str) -> dict[str, str]:
    """The environment in which Caliper hands its regions to a GPU trace, as nvtx or roctx ranges."""
    return {"CALI_SERVICES_ENABLE": service} if request.options.get("caliper_regions") else {}


def _passes(request: Request) -> list[Pass]:
    vendor = request.vendor
    asked = dict.fromkeys(request.options.get("recipes", []))
    fitting = [recipe for recipe in asked if _VENDORS.get(recipe.partition("-")[0], vendor) == vendor]
    return [_record(request, recipe) for recipe in fitting or [DEFAULT]]


def _record(request: Request, recipe: str) -> Pass:
    is_profile = recipe.endswith("-profile")
    output = "profile.cali" if is_profile else "report.txt"
    options = [f"output={request.out}/{output}", *(["output.format=cali"] if is_profile else [])]
    if request.mpi:
        # By default rank 0 writes for all, and waits for ranks that are not being profiled.
        options.append("use.mpi=false" if is_profile else "aggregate_across_ranks=false")
    if request.focus:
        options.append(f'include_regions="{",".join(map(_containing, request.focus))}"')
    options += request.options.get("options", [] if recipe in _WITHOUT_CALLS else ["region.count"])
    config = f"{_SPELLING.get(recipe, recipe)}({','.join(options)})"
    files = {"options.json": request.options["load_file"]} if "load_file" in request.options else {}
    environment = {"CALI_CONFIG": f"load({request.out}/options.json),{config}" if files else config}
    if recipe == "openmp-report":
        # The OpenMP runtime may start before Caliper. With any other recipe this setting can crash it.
        environment["CALI_USE_OMPT"] = "1"
    return Pass(recipe, request.command, [output], environment, files)


def _containing(part: str) -> str:
    """Caliper's parser has no quoting for punctuation, so any character stands in for it."""
    letters = (f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in re.sub(r"(?a)\W", ".", part))
    return f"regex(.*{''.join(letters)}.*)"


def _check(options: Mapping[str, Any], hardware: Hardware, knowledge: Knowledge) -> None:
    try:
        json.loads(options.get("load_file", "{}"))
    except json.JSONDecodeError as error:
        cause = f"load_file, line {error.lineno}: not valid JSON: {error.msg}"
        raise ConfigError(cause, remedy="Correct the file.") from error


_CAUSES = {
    r"CALI_CONFIG: error: Unknown config or parameter: (\S+)": (
        r"This Caliper has no recipe \1. The cuda, rocm and openmp recipes need a Caliper built with "
        "WITH_CUPTI, WITH_ROCM and WITH_OMPT."
    ),
    r"CALI_CONFIG: error: Unknown option: (\S+)": (
        r"This Caliper has no option \1 for the recipe. Options also depend on how it was built "
        "(main_thread_only needs WITH_GOTCHA); `cali-query --help=configs` lists them."
    ),
    r"CALI_CONFIG: error: (\w+) service required for (\S+)": (
        r"The option \2 needs Caliper's \1 service. Link a Caliper that was built with it."
    ),
    r"CALI_CONFIG: error: (.*\S)": r"Caliper refused its configuration: \1. Check `options` and `load_file`.",
}

CALIPER = Profiler(
    name="caliper",
    programs=(),
    targets=("cpu", "nvidia", "amd", "intel"),
    passes=_passes,
    explain=explainer(_CAUSES),
    most_passes=lambda options: max(1, len(options.get("recipes", []))),
    if_empty="Link the program with Caliper, and mark regions with cali_begin_region and cali_end_region.",
    install="Link the application with Caliper (-lcaliper).",
    automatic=False,
    check_options=_check,
)
