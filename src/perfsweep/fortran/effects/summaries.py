"""What is left of a routine's effects for its callers."""

from collections.abc import Callable

from perfsweep.fortran.effects.aliases import is_own, is_through_pointer
from perfsweep.fortran.effects.effects import Effects, Obstacle, Reach
from perfsweep.fortran.effects.regions import ANYWHERE
from perfsweep.fortran.effects.steps import Stepper
from perfsweep.fortran.effects.tree import Routine
from perfsweep.fortran.names.actions import runs_code
from perfsweep.fortran.names.entities import Variable, root_of

#: A routine that reaches more variables than this is a model's driver, and is taken as unseen code.
#: Otherwise each level of callers would repeat the work of all below it.
MOST_VARIABLES = 600


def summarise(routine: Routine, start: Stepper) -> None:
    """`start` takes what happens before the first statement."""
    scope, values = routine.scope, start.values
    parts = (each for own in scope.specification.declared.values() for each in own)
    derived = (each.name for each in parts if each.type and each.type.word in ("type", "class"))
    for variable in map(scope.lookup, dict.fromkeys([*scope.dummies, *derived])):
        if isinstance(variable, Variable):
            _begin(variable, routine, start)
    # Reading one bound may ask for those of another array.
    for bound in values.read_at_start:
        start.read(bound)
    effects = start.effects
    effects.then(routine.body.effects)
    effects.jumps = ()
    routine.summary = without(effects, lambda variable: is_own(variable, scope))
    if len(routine.summary.accesses) > MOST_VARIABLES:
        routine.summary = _as_unseen(routine)


def without(effects: Effects, is_dropped: Callable[[Variable], bool]) -> Effects:
    """What a dropped pointer points to stays, but it is no longer known where that is."""
    kept = Effects(obstacles=effects.obstacles, jumps=effects.jumps, unseen=effects.unseen)
    for root, own in effects.accesses.items():
        if not is_dropped(root):
            kept.accesses[root] = {**own}
            continue
        for access in (each for each in own if is_through_pointer(each.path)):
            anywhere = (ANYWHERE,) * len(access.spans)
            kept.merge(access._replace(spans=anywhere, role="moving", is_hidden=True), own[access])
    kept.written = {path: boxes for path, boxes in effects.written.items() if not is_dropped(root_of(path))}
    return kept


def _begin(variable: Variable, routine: Routine, start: Stepper) -> None:
    attributes = variable.attributes
    if "dummy" in attributes and variable.shape:
        routine.bounds[variable] = start.values.whole(variable).extents
    is_renewed = "intent(out)" in attributes or is_own(variable, routine.scope)
    if not is_renewed or "pointer" in attributes or "result" in attributes:
        return
    if variable.type.derived and runs_code(variable.type):
        start.unseen_call(f"`{variable.name}`, whose type may call a routine")
    # It is deallocated, or its components get their default values.
    if "allocatable" in attributes:
        start.access(start.values.whole(variable).descriptor(), is_write=True)
    if "allocatable" in attributes or variable.type.derived:
        start.access(start.values.whole(variable), is_write=True)


def _as_unseen(routine: Routine) -> Effects:
    """Only what it does to its arguments is kept."""
    scope, own = routine.scope, routine.summary
    why = f"a call of `{scope.name}`, which reaches too many variables to follow"
    obstacles = (*own.obstacles, Obstacle("unknown", why, scope.node.statement))
    is_contained = scope.host and scope.host.kind not in ("module", "submodule")
    effects = Effects(obstacles=obstacles, unseen=Reach.EVERYTHING if is_contained else Reach.OUTSIDE)
    effects.accesses = {root: each for root, each in own.accesses.items() if "dummy" in root.attributes}
    return effects
