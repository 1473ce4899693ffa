"""Loop nests with made-up counts."""

from perfsweep.fortran.counted.survey import Clauses, Level, Nest, Touch, Traffic
from perfsweep.fortran.source.origins import Place

LAUNCHES = 100


def nest(line=10, width=1e7, flops=1, parallel="yes", reads="", writes="", reductions=(), **fields):
    """Each letter of `reads` and `writes` is an array, which every launch goes through."""
    points = width * LAUNCHES
    traffic = Traffic(16 * points, 16 * points, 16 * width, 2 * points, width=width)
    touches = [Touch(name, LAUNCHES, read=8 * points) for name in reads]
    touches += [Touch(name, LAUNCHES, written=8 * points) for name in writes]
    levels = [
        Level("i", Place("ocean.f90", line), line + 2, parallel, clauses=Clauses(reductions=dict(reductions)))
    ]
    fields["is_kernel"] = parallel == "yes"
    work = {"flops": flops * points}
    return Nest(f"ocean::at{line}", levels, [], LAUNCHES, work, traffic, touches=touches, **fields)
