"""Tells the program's own work from time inside the OpenMP, MPI and GPU runtimes."""

import functools
import re
from typing import Literal

#: `system` is the kernel and the C library, which act for whoever called them.
Owner = Literal["program", "system", "openmp", "mpi", "gpu"]

#: Libraries decide before symbols: installed runtimes are stripped, so perf names their samples not at all,
#: or after the nearest exported symbol.
_LIBRARIES: dict[Owner, str] = {
    "gpu": r"lib(?:cuda|cudart|amdhip64|hsa-runtime64|gomp-plugin|omptarget|accdevice|acccuda|crayacc|ze_)"
    r"|libacc(?:host|devaux)",
    "openmp": r"lib(?:gomp|omp|iomp5|nvomp|craymp|pgmp)[-.\d]",
    "mpi": r"lib(?:mpi|open-(?:pal|rte)|pmi|fabric|uc[pstmc][._]|psm|hcoll|cxi|xpmem|ibverbs|mlx5|event)"
    r"|(?:lib)?mca_",
    "system": r"\[(?:kernel|vdso)|vmlinux|(?:lib(?:c|pthread|rt)|ld)[-.]",
}
#: For runtimes that were linked statically.
_SYMBOLS: dict[Owner, str] = {
    "openmp": r"(?:GOMP|gomp|_*kmpc?)_|_cray\$mt_|<omp (?:idle|barrier|overhead)",
    "mpi": r"P?MPI(?:[DRU]\w*)?_[A-Za-z]|(?:ompi|opal)_",
}
_RUNTIMES = {"openmp": "OpenMP runtime", "mpi": "MPI library", "gpu": "GPU runtime"}
_FUNCTIONS = r"(pow[if]?|exp(2|10|m1)?|log(2|10|1p)?|a?(sin|cos|tan)h?|atan2|sincos|cbrt|erfc?|hypot|fmod)f?"
#: The plain names, and the variants of glibc, Intel, NVIDIA, Cray and AMD.
_MATHS = re.compile(
    rf"{_FUNCTIONS}(@.*|_inline)?|(_ZGV\w+?_|__(ieee754_|libm_|svml_d?|[fgpr][sd]_|f[sv][sd]_|mth_i_d?|cray2?_)?|amd_(opt_)?)"
    rf"{_FUNCTIONS}\d*([_@.].*)?"
)
_YIELDING = re.compile(r"futex|sched|yield|task_switch|syscall|poll")


@functools.lru_cache(maxsize=2**14)
def owner_of(symbol: str, library: str) -> Owner:
    name = library.rpartition("/")[2]
    by_library = (owner for owner, pattern in _LIBRARIES.items() if re.match(pattern, name))
    by_symbol = (owner for owner, pattern in _SYMBOLS.items() if re.match(pattern, symbol))
    return next(by_library, None) or next(by_symbol, "program")


def runtime_name(owner: Owner) -> str:
    """The label shared by all routines of a runtime. Empty for other code."""
    return _RUNTIMES.get(owner, "")


def is_maths(symbol: str) -> bool:
    return bool(_MATHS.fullmatch(symbol))


def is_kernel(library: str) -> bool:
    return library.startswith("[kernel") or library.endswith(("vmlinux", ".ko", ".ko.xz", ".ko.zst"))


def is_yielding(symbol: str) -> bool:
    """Whether a system routine is one through which a waiting thread gives up its core."""
    return bool(_YIELDING.search(symbol))
