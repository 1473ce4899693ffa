"""What a loop's accesses suggest about its speed. Declarations are not read, so it is only ever a hint."""

from perfsweep.fortran.outline import Loop

_INTRINSICS = {"min", "max", "mod", "modulo", "merge", "sign", "real", "int", "atan2", "dim", "size"}

#: Compilers unroll a loop this short, and the next outer one streams each of its arrays.
SHORT_LOOP = 16


def is_short(loop: Loop) -> bool:
    return loop.bound is not None and loop.bound <= SHORT_LOOP


def jumps(loop: Loop, first_line: int) -> list[bool]:
    """For each array reference that moves with the loop, whether an outer loop has its first index.

    Loops that start before `first_line` do not count.
    """
    outer = {index for each in loop.enclosing if each.first >= first_line for index in each.indices}
    accesses = (each for line in loop.statements if not line.is_call for each in (line.written, *line.read))
    arrays = [each for each in accesses if each and each.subscripts and each.name not in _INTRINSICS]
    # Neither sqrt(a(i, j)) nor b(index(i)) has a stride of its own.
    indirect = {each.name for each in arrays}
    references = (subscripts for each in arrays for subscripts in each.subscripts)
    moving = [each for each in references if any(n & loop.indices and not n & indirect for n in each)]
    # In a(i, k + s), a loop over s only walks a stencil's few points.
    if any(names & loop.indices and names & outer for each in moving for names in each):
        return []
    return [bool(each[0] & outer) for each in moving]


def is_chain(loop: Loop) -> bool:
    """Whether an iteration updates a value that the last one left."""
    changing = set(loop.indices)
    for written, read, _ in loop.statements:
        if written and written.text not in changing:
            fixed = not any(names & changing for each in written.subscripts for names in each)
            # A section, as in total(:), holds many values that do not wait for each other.
            if fixed and ":" not in written.text and any(each.text == written.text for each in read):
                return True
            changing.add(written.text)
    return False
