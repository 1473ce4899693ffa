"""The obstacles that arise where two names may stand for the same memory."""

from collections import defaultdict
from collections.abc import Iterator

from perfsweep.fortran.effects.aliases import is_target, last_pointer, may_alias, share_storage
from perfsweep.fortran.effects.effects import Access, Condition, Obstacle, Seen
from perfsweep.fortran.effects.regions import Spans
from perfsweep.fortran.names.entities import Path, name_of, root_of


def sharing_obstacles(accesses: dict[Access, Seen], born: int) -> Iterator[Obstacle]:
    """Of one iteration of a loop whose index was born then."""
    shared = {
        each: seen for each, seen in accesses.items() if is_target(each.path) or root_of(each.path).storage
    }
    written = {
        each.path: seen.statement for each, seen in shared.items() if each.is_write and each.role != "unseen"
    }
    paths = [*dict.fromkeys(each.path for each in shared)]
    all_written = {each.path for each in accesses if each.is_write}
    moving = {each.path for each in shared if each.role == "moving"}
    holders: dict[Path, set[Spans]] = defaultdict(set)
    for each in shared:
        holders[each.path[: last_pointer(each.path)]].add(_holder(each))
    reported = set()
    for path, statement in written.items():
        root, pointer = root_of(path), path[: last_pointer(path)]
        if path in moving or _is_repointed(path, all_written):
            why = f"`{name_of(pointer)}` is a pointer that changes inside the loop"
            yield Obstacle("unknown", why, statement, variable=root)
        elif pointer and not _is_one_pointer(holders[pointer], born):
            condition = Condition("pointers differ", f"no two of the pointers `{name_of(pointer)}` overlap")
            yield Obstacle(
                "unknown", f"the pointers `{name_of(pointer)}` may overlap", statement, condition, (), root
            )
        for other in paths:
            is_stored = share_storage(root, root_of(other))
            if (is_stored or may_alias(path, other)) and frozenset((path, other)) not in reported:
                reported.add(frozenset((path, other)))
                names = "`{}` and `{}`".format(*sorted(map(name_of, (path, other))))
                apart = None if is_stored else Condition("pointers differ", f"{names} do not overlap")
                yield Obstacle("unknown", f"{names} may be the same memory", statement, apart, (), root)


def _holder(access: Access) -> Spans:
    """The subscripts that choose its last pointer."""
    before = access.path[: max(0, last_pointer(access.path) - 1)]
    return access.spans[: sum(len(part.shape) for part in before)]


def _is_one_pointer(holders: set[Spans], born: int) -> bool:
    return len(holders) == 1 and all(
        span.is_point and span.latest < born for each in holders for span in each
    )


def _is_repointed(path: Path, written: set[Path]) -> bool:
    pointers = [place for place, part in enumerate(path) if "pointer" in part.attributes]
    holders = {path[:length] for length in range(1, max(pointers, default=0) + 1)}
    return not written.isdisjoint(
        {*holders, *((*path[:place], path[place].descriptor) for place in pointers)}
    )
