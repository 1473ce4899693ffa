"""Compilers' symbols to module, routine and line, so that one loop has one name everywhere.

Labels are `module::routine:line`, less whatever the symbol does not tell. gfortran numbers its loops
instead of giving their lines: `module::routine#2`.
"""

import contextlib
import functools
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from pycxxfilt import itanium_demangle

#: Longer template arguments are replaced by their checksum.
_TEMPLATE_CHARACTERS = 48
_REDUCTION = " (reduction)"


@dataclass(frozen=True)
class Name:
    routine: str
    module: str = ""
    line: int | None = None
    #: gfortran's number for the loop, which rises through the source file.
    ordinal: int | None = None
    #: The second kernel that nvfortran makes to finish a reduction.
    reduction: bool = False

    @property
    def label(self) -> str:
        scope = f"{self.module}::" if self.module else ""
        line = "" if self.line is None else f":{self.line}"
        ordinal = "" if self.ordinal is None else f"#{self.ordinal}"
        return f"{scope}{self.routine}{line}{ordinal}{_REDUCTION if self.reduction else ''}"

    @property
    def key(self) -> str:
        """The routine alone: coarser than the label, but the same whatever the compiler."""
        return self.routine.lower()

    def same_routine(self, other: "Name") -> bool:
        """Allows for a missing module, and for nvfortran, which joins module and routine with `_`."""
        if self.reduction != other.reduction:
            return False
        if self.module and other.module:
            return (self.module.lower(), self.key) == (other.module.lower(), other.key)
        module = (self.module or other.module).lower()
        short, long = sorted((self.key, other.key), key=len)
        return long in (short, f"{module}_{short}")


_DESCRIPTOR = re.compile(r"( \[clone \.kd\]| \(\.kd\)|\.kd)$")
_CLONE = re.compile(r"(\.(constprop|isra|part|cold|lto_priv|llvm)(\.\d+)?| \[clone [^]]*\])+$")

#: Outlined loops. `host` is the symbol of the routine that holds the loop.
_LOOPS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<host>.+?)\$ck_L(?P<line>\d{1,9})_\d+.*",  # Cray
        r"(?P<host>.+?)_cray\$mt\$p(?P<ordinal>\d{1,9})",  # Cray OpenMP on the host
        r"(?P<host>.+?)\.(?:LOOP|REGION|ACC_\w+)@li\.(?P<line>\d{1,9})",  # CrayPat
        r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(?P<host>.+)_l(?P<line>\d{1,9})"
        r"(?:_\d+)?(?:_debug__|_cce\$.*)?",
        r"nvkernel_(?P<host>.+)_F\d+L(?P<line>\d{1,9})_\d+_?",  # NVIDIA OpenMP
        r"__nv_(?P<host>.+)_F\d+L\d+_\d+_?",  # NVIDIA OpenMP on the host
        r"(?P<host>\w+)_(?P<line>\d{1,9})_gpu(?P<reduction>__?red)?",  # NVIDIA OpenACC
        r"(?P<host>.+?)[.$]_omp_fn[.$](?P<ordinal>\d{1,9})(?:\$impl)?",  # gfortran
        r"(?P<host>.+?)\$omp\$\w+(?:@(?P<line>\d{1,9}))?",  # Intel
        r"(?P<host>.+?)(?:\.DIR\.OMP\.|\.\.omp_par|\.omp_outlined|\.extracted).*",  # ifx, flang, clang
    )
]

_ROUTINES = [
    re.compile(pattern)
    for pattern in (
        r"__(?P<module>\w+?)(?:\.\w+)?_MOD_(?P<routine>\w+)",  # gfortran
        r"_Q(?:M(?P<module>[a-z0-9_]+))?(?:[SF][a-z0-9_]*)*P(?P<routine>[a-z0-9_]+)",  # flang
        r"(?P<routine>\w+)(?:\$\w+)*\$(?P<module>\w+)_",  # Cray
        r"(?P<module>\w+?)_mp_(?:\w+_IP_)?(?P<routine>\w+)_",  # Intel
        r"\w+?_IP_(?P<routine>\w+)_",  # Intel, internal procedure
        r"(?P<routine>[a-z]\w*)[.$]\d+",  # gfortran, internal procedure
        r"(?P<routine>[a-z]\w*)_",  # an external procedure
    )
]

_LABEL = re.compile(
    r"(?:(?P<module>[\w:]+)::)?(?P<routine>\w+(?:<.*>)?)(?::(?P<line>\d{1,9}))?(?:#(?P<ordinal>\d{1,9}))?"
    rf"(?P<reduction>{re.escape(_REDUCTION)})?"
)


def without_descriptor(name: str) -> str:
    """rocprof names a kernel's descriptor, and spells that suffix in three ways."""
    return _DESCRIPTOR.sub("", name.strip())


@functools.lru_cache(maxsize=2**16)
def decode(name: str) -> Name:
    """What a symbol, or a label, tells. A name in no known style is its own routine."""
    symbol = without_descriptor(name)
    if len(symbol) > 20_000:
        return Name(symbol)
    symbol = _CLONE.sub("", symbol)
    for pattern in _LOOPS:
        if found := pattern.fullmatch(symbol):
            return _placed(_routine(found["host"]), found)
    if not symbol.isidentifier() and (found := _LABEL.fullmatch(symbol)) and "<" not in symbol:
        return _placed(Name(found["routine"], found["module"] or ""), found)
    return _routine(symbol)


def _placed(host: Name, found: re.Match[str]) -> Name:
    parts = found.groupdict()
    line, ordinal = (int(parts[key]) if parts.get(key) else None for key in ("line", "ordinal"))
    return replace(host, line=line, ordinal=ordinal, reduction=bool(parts.get("reduction")))


def _routine(symbol: str) -> Name:
    if symbol in ("MAIN__", "MAIN_", "MAIN", "_QQmain"):
        return Name("main")
    # The demangler refuses a symbol that was cut short.
    with contextlib.suppress(ValueError):
        if symbol.startswith("_Z") and (signature := itanium_demangle(symbol)):
            return decode(signature)
    for pattern in _ROUTINES:
        if found := pattern.fullmatch(symbol):
            return Name(found["routine"], found.groupdict().get("module") or "")
    if found := re.fullmatch(r"_(\d{1,4})(\w+)", symbol):
        # nvc puts the source file's name, and its length, before a routine's.
        return Name(found[2][int(found[1]) + 1 :] or symbol)
    return _cpp(symbol) or Name(symbol)


def _cpp(signature: str) -> Name | None:
    """A demangled signature without its return type and parameters."""
    text = re.sub(r"(\(anonymous namespace\)|<unnamed>)::", "", signature)
    outline, depth = [], 0
    for character in text:
        if character in ">)":
            depth -= 1
        outline.append(character if depth == 0 else "~")
        if character in "<(":
            depth += 1
    found = re.search(r"(?:^|[ *&])((?:\w+(?:<~*>)?::)*)(\w+)(<~*>)?(\(~*\))?(?: const)?$", "".join(outline))
    if not found or not (found[3] or found[4]):
        return None
    # nsys casts template values, as in (int)3, and rocprof writes 3u.
    arguments = re.sub(r"\([\w: ]+\)(?=-?\d)|(?<=\d)u?l{0,2}\b| ", "", text[slice(*found.span(3))])
    if len(arguments) > _TEMPLATE_CHARACTERS:
        arguments = f"<{zlib.crc32(arguments.encode()):08x}>"
    return Name(found[2] + arguments, re.sub(r"<~*>", "", found[1]).removesuffix("::"))


def kernel_labels(names: Iterable[str]) -> dict[str, str]:
    """A label for each kernel of one file. Kernels that would share one are numbered: `step:40 [2]`."""
    names = list(names)
    sharing = defaultdict(set)
    for name in names:
        sharing[decode(name).label].add(without_descriptor(name))
    labels = {}
    for label, symbols in sharing.items():
        for number, symbol in enumerate(sorted(symbols, key=_build_independent), 1):
            labels[symbol] = label if len(symbols) == 1 else f"{label} [{number}]"
    return {name: labels[without_descriptor(name)] for name in names}


def _build_independent(symbol: str) -> tuple[int, str, str]:
    stable = re.sub(r"^__omp_offloading_[0-9a-f]+_[0-9a-f]+", "", symbol)
    return len(stable), stable, symbol
