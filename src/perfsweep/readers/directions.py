"""One set of labels for the directions of copies, which every tool spells in its own way."""

import functools
import re

TO_DEVICE = "host to device"
TO_HOST = "device to host"
ON_DEVICE = "device to device"
ON_HOST = "host to host"
#: A copy whose direction the tool does not tell.
COPY = "copy"
MEMSET = "memset"
#: Follows the direction of pages that migrated on demand.
UNIFIED = " (unified memory)"

_DEVICE = "device|array|peer|[dap]"
_ENDS = re.compile(rf"(?:\b|copy)(host|h|{_DEVICE}) ?to ?(host|h|{_DEVICE})\b")
#: By whether the source and the destination are on the host.
_LABELS = {(True, False): TO_DEVICE, (False, True): TO_HOST, (False, False): ON_DEVICE, (True, True): ON_HOST}


@functools.lru_cache(maxsize=256)
def direction(name: str) -> str:
    """The label of `[CUDA memcpy HtoD]`, `MEMORY_COPY_HOST_TO_DEVICE`, `CopyHostToDevice` and the like."""
    words = re.sub(r"[-_]", " ", name.lower())
    if "memset" in words or "fill" in words:
        return MEMSET
    if not (ends := _ENDS.search(words)):
        return COPY
    label = _LABELS[ends[1].startswith("h"), ends[2].startswith("h")]
    return label + UNIFIED if "unified" in words else label
