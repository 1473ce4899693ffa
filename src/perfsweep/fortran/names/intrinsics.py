"""Fortran's own functions: the type and rank of each one's result."""

from perfsweep.fortran.names.code import Constant, Expression, Operation
from perfsweep.fortran.names.constants import default_kind
from perfsweep.fortran.names.entities import UNKNOWN_TYPE, Base, Type
from perfsweep.fortran.names.scopes import Scope

_ELEMENTAL = """
abs dabs iabs cabs sign dsign isign dim ddim idim min max min0 max0 amin1 amax1 dmin1 dmax1 mod amod dmod
modulo merge real dble float dfloat sngl dreal cmplx dcmplx aimag dimag conjg dconjg int ifix idint nint
idnint floor ceiling aint dint anint dnint iand ior ieor not ishft ishftc shiftl shiftr btest ibits ibset
ibclr leadz trailz popcnt logical adjustl adjustr len_trim index scan verify lge lgt lle llt char ichar
achar iachar isnan exponent fraction scale spacing nearest sqrt dsqrt csqrt
"""
_TRANSCENDENTAL = """
exp dexp cexp log alog dlog clog log10 alog10 dlog10 sin dsin cos dcos tan dtan asin dasin acos dacos atan
datan atan2 datan2 sinh dsinh cosh dcosh tanh dtanh asinh acosh atanh erf derf erfc derfc erfc_scaled gamma
log_gamma hypot bessel_j0 bessel_j1
"""
#: They look at no element's value.
SHAPE_INQUIRIES = {"size", "lbound", "ubound", "shape", "allocated", "associated", "is_contiguous", "len"}
_TYPE_INQUIRIES = """
present rank kind epsilon huge tiny precision range digits radix minexponent maxexponent bit_size
storage_size selected_real_kind selected_int_kind new_line null command_argument_count iargc
"""
TYPE_INQUIRIES = set(_TYPE_INQUIRIES.split())
TRANSCENDENTAL = set(_TRANSCENDENTAL.split())
ELEMENTAL = {*_ELEMENTAL.split(), *TRANSCENDENTAL}
#: With the operator that joins the elements.
REDUCTIONS = {
    **dict.fromkeys(("sum", "dot_product", "norm2", "count"), "+"),
    **{"product": "*", "maxval": "max", "minval": "min", "any": ".or.", "all": ".and."},
}
_LOCATIONS = {"maxloc", "minloc", "findloc"}
_RESHAPING = {"reshape", "transpose", "spread", "cshift", "eoshift", "pack", "unpack", "matmul", "transfer"}
INTRINSICS = {
    *(*ELEMENTAL, *SHAPE_INQUIRIES, *TYPE_INQUIRIES, *REDUCTIONS, *_LOCATIONS, *_RESHAPING, "trim", "repeat"),
}

_INTEGER = """
int ifix idint nint idnint floor ceiling leadz trailz popcnt len_trim index scan verify ichar iachar
exponent size lbound ubound shape len rank kind precision range digits radix minexponent maxexponent
bit_size storage_size selected_real_kind selected_int_kind command_argument_count iargc count maxloc minloc
findloc
"""
_LOGICAL = "btest logical lge lgt lle llt isnan allocated associated is_contiguous present"
#: The others have the type of their first argument.
_RESULTS: dict[str, tuple[Base, str]] = {
    **dict.fromkeys(_INTEGER.split(), ("integer", "integer")),
    **dict.fromkeys(_LOGICAL.split(), ("logical", "logical")),
    **dict.fromkeys(("real", "float", "sngl"), ("real", "real")),
    **dict.fromkeys(("dble", "dfloat", "dreal", "dimag"), ("real", "doubleprecision")),
    **dict.fromkeys(("char", "achar"), ("character", "character")),
    "cmplx": ("complex", "complex"),
    "dcmplx": ("complex", "doublecomplex"),
}
#: Where `kind` stands among the arguments.
_KIND_PLACES = {
    **dict.fromkeys(("int", "nint", "floor", "ceiling", "real", "aint", "anint", "logical"), 1),
    **dict.fromkeys(("cmplx", "size", "lbound", "ubound", "count"), 2),
}
_ORDER: list[Base] = ["integer", "real", "complex"]


def intrinsic(name: str, given: list[Expression], keywords: dict[str, Expression], scope: Scope) -> Operation:
    """The arguments with keywords follow the others, and a kind is left out."""
    kind = keywords.pop("kind", None)
    if len(given) > _KIND_PLACES.get(name, len(given)):
        *given, kind = given
    operands = (*given, *keywords.values())
    result = _type(name, operands, scope) if given or not keywords else UNKNOWN_TYPE
    if kind:
        result = result._replace(kind=kind.value if isinstance(kind, Constant) else None)
    has_dim = "dim" in keywords or any(
        each.type.base == "integer" for each in given[1 + (name == "findloc") :]
    )
    rank = _rank(name, operands, has_dim) if operands else 0
    return Operation(UNKNOWN_TYPE if rank is None else result, 1 if rank is None else rank, name, operands)


def arithmetic_type(types: list[Type]) -> Type:
    """That of a sum or a product."""
    if any(each.base not in _ORDER for each in types):
        return UNKNOWN_TYPE
    base = max((each.base for each in types), key=_ORDER.index)
    kinds = [each.kind for each in types if base == "integer" or each.base != "integer"]
    return Type(base, None if None in kinds else max(filter(None, kinds), default=None))


def _type(name: str, operands: tuple[Expression, ...], scope: Scope) -> Type:
    first = operands[0].type if operands else UNKNOWN_TYPE
    if first.base == "complex" and name in ("real", "abs", "cabs", "aimag"):
        return Type("real", first.kind)
    if name in _RESULTS:
        base, word = _RESULTS[name]
        return Type(base, default_kind(word, scope))
    if name in ("min", "max", "mod", "modulo", "dot_product", "matmul") and first.base in _ORDER:
        return arithmetic_type([each.type for each in operands])
    return operands[1].type if name == "transfer" else first


def _rank(name: str, operands: tuple[Expression, ...], has_dim: bool) -> int | None:
    """None if it is an array of unknown rank."""
    first = operands[0].rank
    if name in ELEMENTAL:
        return max(each.rank for each in operands)
    if name in REDUCTIONS or name in _LOCATIONS:
        if has_dim and name != "dot_product":
            return first - 1
        return 1 if name in _LOCATIONS else 0
    if name in ("lbound", "ubound", "shape"):
        return 0 if has_dim and name != "shape" else 1
    if name == "reshape":
        shape = operands[1]
        extents = shape.operands if isinstance(shape, Operation) and shape.name == "[]" else (shape,)
        return None if any(each.rank for each in extents) else len(extents)
    second = operands[1].rank if len(operands) > 1 else 0
    ranks = {
        "transpose": 2,
        "spread": first + 1,
        "cshift": first,
        "eoshift": first,
        "pack": 1,
        "unpack": second,
    }
    return (ranks | {"matmul": first + second - 2, "transfer": int(bool(second or operands[2:]))}).get(
        name, 0
    )
