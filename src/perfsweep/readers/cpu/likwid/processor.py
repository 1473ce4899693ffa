"""The processor named at the top of any LIKWID output."""

import re
from collections.abc import Mapping

from perfsweep.hardware import Cpu

#: The folder of LIKWID's groups, by words in its `CPU type`. The first that fits counts.
_ARCHITECTURES = {
    **{f"(Zen{generation})": f"zen{generation}" for generation in "2345"},
    "(Zen": "zen",
    "SapphireRapids": "SPR",
    "EmeraldRapids": "EMR",
    "Icelake SP": "ICX",
    "Cascadelake": "CLX",
    "Skylake SP": "skylakeX",
    "Xeon Broadwell": "broadwellEP",
    "Xeon Haswell": "haswellEP",
    "Grace": "nvidia_grace",
    "Neoverse N1": "arm8_n1",
    "A64FX": "arm64fx",
    "Thunder X2": "arm8_tx2",
}
_FIELD = re.compile(r"([A-Z][A-Za-z0-9./() ]{1,40}):[\s,;]+(.*)")


def split_field(line: str) -> tuple[str, str] | None:
    """A `Name: value` line, plain or as CSV."""
    found = _FIELD.fullmatch(line.replace('"', ""))
    return (found[1], found[2].rstrip(",; \t")) if found else None


def named_processor(fields: Mapping[str, str]) -> Cpu | None:
    kind = fields.get("CPU type", "")
    model = fields.get("CPU name") or kind
    architecture = next((short for words, short in _ARCHITECTURES.items() if words in kind), "")
    return Cpu(model, fields.get("CPU short") or architecture) if model else None
