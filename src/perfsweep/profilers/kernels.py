"""Picks from a trace the kernels that are worth counting."""

import re
from collections.abc import Iterable

from perfsweep.errors import ConfigError, suggest
from perfsweep.profilers.interface import Request, TracedKernel

MOST_KERNELS = 12
#: A kernel below this share of all kernel time cannot change the verdict.
LEAST_SHARE = 0.005
_COLLECTIVE = re.compile(r"(void |_Z\d+)?[nr]ccl")


def choose_kernels(request: Request) -> list[TracedKernel]:
    """The kernels in `focus`, or else the longest ones. Empty if there is no trace."""
    if not request.kernels:
        return []
    if request.focus:
        return _focused(request.kernels, request.focus)[: request.options.get("kernels")]
    # A collective waits for ranks that are not being replayed, so counting it would hang.
    kernels = [kernel for kernel in request.kernels if not _COLLECTIVE.match(kernel.name)] or request.kernels
    if "kernels" in request.options:
        return kernels[: request.options["kernels"]]
    least = min(LEAST_SHARE * sum(kernel.seconds for kernel in kernels), kernels[0].seconds)
    return [kernel for kernel in kernels if kernel.seconds >= least][:MOST_KERNELS]


def _focused(kernels: list[TracedKernel], focus: list[str]) -> list[TracedKernel]:
    parts = [part.lower() for part in focus]
    chosen = [k for k in kernels if any(part in k.name.lower() or part in k.label.lower() for part in parts)]
    if not chosen:
        cause = f"focus ({', '.join(focus)}) matches no kernel in the trace"
        raise ConfigError(cause, remedy=suggest(focus[0], [k.label for k in kernels[:MOST_KERNELS]]))
    return chosen


def focus_parts(request: Request) -> list[str]:
    """For a tool's own filter where there is no trace. Compilers put Fortran's names in lower case."""
    spellings = (spelling for part in request.focus for spelling in (part, part.lower()))
    return list(dict.fromkeys(map(function_name, spellings)))


def function_name(kernel: str) -> str:
    """The part of a kernel's name on which tools agree: no type, namespace, arguments or suffix."""
    name = re.sub(r"(\s*\[clone \.kd\]|\s*\(\.kd\)|\.kd|\.\.\.)$", "", kernel)
    name = re.split(r"[<(]", re.sub(r"\(anonymous namespace\)|<unnamed>", "", name))[0]
    return re.split(r"::|\s", name.strip())[-1] or kernel


def any_of(names: Iterable[str]) -> str:
    """A regular expression for these literal names. Brackets quote `$` alike in every dialect."""
    quoted = (re.sub(r"\W", _quote, name) for name in dict.fromkeys(names))
    return f"({'|'.join(quoted)})"


def _quote(character: re.Match[str]) -> str:
    # A colon separates the fields of ncu's --kernel-id.
    return "." if character[0] in ":^\\[]" else f"[{character[0]}]"
