"""Samples without line numbers count an inlined routine as its caller, so runs beside them must too."""

from collections.abc import Sequence

from perfsweep.analysis.snapshot import Snapshot

#: A caller can hide a routine if it has at least this part of the share that the routine has elsewhere.
LEAST_ROOM = 0.25


def find_hosts(variants: Sequence[Snapshot]) -> dict[str, str]:
    """For each routine that one variant hides in a caller, that caller."""
    shares = [_shares(variant) for variant in variants]
    callers = {routine: caller for variant in variants for routine, caller in variant.callers.items()}
    hosts = {}
    for variant, own in zip(variants, shares, strict=True):
        if variant.has_lines:
            continue
        for routine, share in (entry for other in shares for entry in other.items()):
            host = next((each for each in _chain(routine, callers) if each in own), routine)
            if host != routine and own[host] >= LEAST_ROOM * share:
                hosts[routine] = host
    return {routine: _chain(routine, hosts)[-1] for routine in hosts}


def _shares(variant: Snapshot) -> dict[str, float]:
    times = {timing.label: timing.time for timing in variant.timings if timing.is_sampled}
    total = sum(times.values())
    return {label: time / total for label, time in times.items()}


def _chain(routine: str, above: dict[str, str]) -> list[str]:
    chain = [routine]
    while chain[-1] in above and above[chain[-1]] not in chain:
        chain.append(above[chain[-1]])
    return chain
