"""Loop nests with made-up counts."""

from perfsweep.fortran.survey import Level, Nest, Touch, Traffic

LAUNCHES = 100


def nest(line=10, width=1e7, flops=1, parallel="yes", reads="", writes="", **fields):
    """Each letter of `reads` and `writes` is an array, which every launch goes through."""
    points = width * LAUNCHES
    traffic = Traffic(16 * points, 16 * points, 16 * width, 2 * points, width=width)
    touches = [Touch(name, LAUNCHES, read=8 * points) for name in reads]
    touches += [Touch(name, LAUNCHES, written=8 * points) for name in writes]
    levels = [Level("i", line, line + 2, parallel)]
    fields["is_kernel"] = parallel == "yes"
    work = {"flops": flops * points}
    return Nest(
        f"ocean::at{line}", "ocean.f90", levels, [], LAUNCHES, work, traffic, touches=touches, **fields
    )
