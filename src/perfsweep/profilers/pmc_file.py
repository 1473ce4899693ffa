"""rocprof's counter input file: one `pmc:` line for each run, and filters that apply to all of them."""

import re
from dataclasses import dataclass, field

from perfsweep.errors import ConfigError, suggest

#: `hip:` and `hsa:` narrow a trace, which has a pass of its own here.
KEYS = ("pmc", "range", "gpu", "kernel", "hip", "hsa")
_FORMS = {
    "range": (r"(\d+(:\d*)?)?", "Write `range: 3:9`, `range: 3:` or `range: 3`."),
    "gpu": (r"[\d ]*", "List GPU numbers, as in `gpu: 0 1`."),
    "pmc": (r"[\w\[\]: ]+", "List counters, as in `pmc: Wavefronts VALUInsts`."),
}


@dataclass
class PmcFile:
    #: The counters of each run, by line number.
    runs: dict[int, list[str]] = field(default_factory=dict)
    #: range, gpu and kernel, each with its words separated by single spaces.
    filters: dict[str, str] = field(default_factory=dict)


def parse_pmc_file(text: str) -> PmcFile:
    parsed = PmcFile()
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        key, _, rest = line.partition("#")[0].partition(":")
        key = key.strip().lower()
        value = re.sub(r" ?: ?", ":", " ".join(rest.replace(",", " ").split()))
        if not key and not value:
            continue
        if key not in KEYS:
            raise line_error(number, f"unknown key '{key:.40}'", suggest(key, KEYS))
        pattern, remedy = _FORMS.get(key, (".*", ""))
        if not re.fullmatch(pattern, value):
            raise line_error(number, f"cannot read '{line.strip():.60}'", remedy)
        if key == "pmc":
            parsed.runs[number] = value.split()
        elif key not in ("hip", "hsa"):
            parsed.filters[key] = value
    if not parsed.runs:
        raise ConfigError("pmc_file has no `pmc:` line", remedy=_FORMS["pmc"][1])
    return parsed


def line_error(number: int, cause: str, remedy: str) -> ConfigError:
    return ConfigError(f"pmc_file, line {number}: {cause}", remedy=remedy)


def format_pmc_file(counters: list[str], filters: dict[str, str]) -> str:
    lines = {"pmc": " ".join(counters), **filters}
    return "".join(f"{key}: {value}\n" for key, value in lines.items() if value)
