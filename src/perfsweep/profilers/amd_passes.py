"""What rocprof and rocprofv3 share: which counters go into which run, and which API to trace."""

from collections.abc import Mapping
from typing import Any

from perfsweep.errors import ConfigError
from perfsweep.hardware import Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.profilers.counters.amd import MOST_PASSES, plan_lines, plan_passes
from perfsweep.profilers.interface import Request
from perfsweep.profilers.kernels import choose_kernels, focus_parts, function_name
from perfsweep.profilers.pmc_file import line_error, parse_pmc_file


def traced_api(request: Request) -> str:
    compiler = request.knowledge.topic("compilers").get(request.compiler, {})
    return str(request.options.get("trace", compiler.get("amd_api", "hsa")))


def counter_runs(options: Mapping[str, Any], hardware: Hardware, knowledge: Knowledge) -> list[list[str]]:
    """The counters of each run after the trace."""
    if options.get("trace_only"):
        return []
    architecture = hardware.gpu.architecture if hardware.gpu else ""
    extra = options.get("counters", [])
    if "pmc_file" in options:
        runs = _planned_file(options["pmc_file"], architecture, knowledge)
        return runs + (plan_lines([extra], architecture, knowledge) if extra else [])
    try:
        return plan_passes(architecture, knowledge, extra)
    except ConfigError:
        if extra or architecture in knowledge.topic("counters"):
            raise
        # A chip without a counter table still gets its trace.
        return []


def _planned_file(text: str, architecture: str, knowledge: Knowledge) -> list[list[str]]:
    runs = []
    for number, counters in parse_pmc_file(text).runs.items():
        try:
            runs += plan_lines([counters], architecture, knowledge)
        except ConfigError as error:
            raise line_error(number, error.cause, error.remedy) from error
    return runs


def file_filters(options: Mapping[str, Any]) -> dict[str, str]:
    return parse_pmc_file(options["pmc_file"]).filters if "pmc_file" in options else {}


def kernel_parts(request: Request) -> list[str]:
    """Parts of the names of the kernels to count. Empty for all."""
    if named := file_filters(request.options).get("kernel"):
        return named.split()
    if kernels := choose_kernels(request):
        return list(dict.fromkeys(function_name(kernel.name) for kernel in kernels))
    return focus_parts(request)


def most_passes(options: Mapping[str, Any]) -> int:
    if options.get("trace_only"):
        return 1
    extra = len(options.get("counters", []))
    if "pmc_file" not in options:
        return 1 + MOST_PASSES + extra
    # At worst, each counter gets a run of its own.
    return 1 + extra + sum(map(len, parse_pmc_file(options["pmc_file"]).runs.values()))


def check_options(options: Mapping[str, Any], hardware: Hardware, knowledge: Knowledge) -> None:
    file_filters(options)
    if hardware.gpu and hardware.gpu.vendor == "amd" and hardware.gpu.architecture:
        counter_runs(options, hardware, knowledge)
