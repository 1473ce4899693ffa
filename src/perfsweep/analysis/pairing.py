"""Which variant of one results folder is which in another."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import PurePath

from perfsweep.analysis.snapshot import Snapshot

Key = Callable[[Snapshot], Hashable]

#: From strict to loose. Experiments get renamed; another machine has another compiler and count of cores.
KEYS: list[Key] = [
    lambda v: v.id,
    lambda v: (v.experiment, v.setup, v.parameters, v.threads, v.ranks, v.flag_set),
    lambda v: (v.setup, v.parameters, v.threads, v.ranks, v.flag_set, v.compiler) if not v.imported else v.id,
    lambda v: (v.experiment, v.setup, v.parameters, v.threads, v.ranks),
    lambda v: (v.experiment, v.setup, v.parameters, v.ranks, v.flag_set),
    lambda v: PurePath(v.id).name if v.imported else v.id,
    lambda v: "the only import" if v.imported else v.id,
]


def pair_variants(before: list[Snapshot], after: list[Snapshot]) -> list[tuple[Snapshot, Snapshot]]:
    """In the order of `after`. Two variants pair under the first key that singles out both."""
    partners: dict[str, Snapshot] = {}
    for key in KEYS:
        taken = {variant.id for variant in partners.values()}
        old = _singled_out([variant for variant in before if variant.id not in taken], key)
        new = _singled_out([variant for variant in after if variant.id not in partners], key)
        partners |= {variant.id: old[mark] for mark, variant in new.items() if mark in old}
    return [(partners[variant.id], variant) for variant in after if variant.id in partners]


def _singled_out(variants: list[Snapshot], key: Key) -> dict[Hashable, Snapshot]:
    sharing = defaultdict(list)
    for variant in variants:
        sharing[key(variant)].append(variant)
    return {mark: same[0] for mark, same in sharing.items() if len(same) == 1}
