"""Which variables belong to a routine alone, and which paths may lead to the same memory."""

from perfsweep.fortran.names.entities import Path, Variable, root_of
from perfsweep.fortran.names.scopes import Scope


def is_own(variable: Variable, routine: Scope) -> bool:
    """Whether each call has its own, which no caller sees."""
    attributes = variable.attributes
    is_passed = "dummy" in attributes and "value" not in attributes
    is_lasting = "save" in attributes and routine.kind != "program"
    is_common = bool(variable.storage and isinstance(variable.storage.block, str))
    return variable.scope.unit is routine and not (is_passed or is_lasting or is_common)


def is_outside(path: Path, routine: Scope) -> bool:
    """Whether code that cannot be seen may reach it, without getting it as an argument."""
    root = root_of(path)
    if is_target(path) or routine.hands_out_routines:
        return True
    return not (is_own(root, routine) or ("dummy" in root.attributes and root.scope is routine))


def last_pointer(path: Path) -> int:
    """The length of the path up to it, or 0. The target of an argument may be that of another, too."""
    for length in range(len(path), 0, -1):
        if "pointer" in path[length - 1].attributes:
            return length
    return 1 if path[0].attributes >= {"dummy", "target"} and not path[0].described else 0


def is_through_pointer(path: Path) -> bool:
    """Whether it is what a pointer points to. The pointer itself is its descriptor."""
    return any("pointer" in part.attributes for part in path)


def is_target(path: Path) -> bool:
    return "target" in path[0].attributes or is_through_pointer(path)


def overlap(one: Path, other: Path) -> bool:
    """Whether one is a part of the other."""
    return one[: len(other)] == other[: len(one)]


def share_storage(one: Variable, other: Variable) -> bool:
    return one is not other and bool(one.storage and other.storage and one.storage.overlaps(other.storage))


def may_alias(one: Path, other: Path) -> bool:
    """Through a pointer. Two paths that part only after their last pointer do not."""
    ours, theirs = last_pointer(one), last_pointer(other)
    if not (ours or theirs) or not (is_target(one) and is_target(other)) or one[:ours] == other[:theirs]:
        return False
    a, b = one[-1], other[-1]
    if not (a.type.is_intrinsic and b.type.is_intrinsic):
        return True
    if None not in (a.type.kind, b.type.kind) and a.type.kind != b.type.kind:
        return False
    if a.type.base != b.type.base and {a.type.base, b.type.base} != {"real", "complex"}:
        return False
    # Unless a pointer leads to the very end of one path, both must end in the same component.
    is_direct = ours == len(one) or theirs == len(other)
    return is_direct or (a.name == b.name and len(one) > 1 and len(other) > 1)
