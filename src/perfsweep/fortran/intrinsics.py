"""Fortran's own functions, and the work of one call for one element."""

_INQUIRIES = """
size lbound ubound shape rank allocated associated present is_contiguous kind len epsilon huge tiny
precision range digits radix minexponent maxexponent bit_size storage_size
"""
#: They look at no value.
INQUIRIES = {*_INQUIRIES.split()}
#: With the operator that joins the elements.
REDUCTIONS = {
    "sum": "+",
    "dot_product": "+",
    "norm2": "+",
    "count": "+",
    "product": "*",
    "maxval": "max",
    "minval": "min",
    "any": ".or.",
    "all": ".and.",
}
#: The functions that a reduction may use, each with its name in a directive.
JOINING_FUNCTIONS = {
    **dict.fromkeys(("max", "max0", "amax1", "dmax1"), "max"),
    **dict.fromkeys(("min", "min0", "amin1", "dmin1"), "min"),
    **{name: name for name in ("iand", "ior", "ieor")},
}
INTEGER_VALUED = {"size", "lbound", "ubound", "min", "max", "mod", "modulo", "abs", "iand", "ior", "ishft"}

_FREE = """
dint dnint idnint isign dfloat dreal dimag ishftc ishftl leadz trailz popcnt repeat scan verify lge lgt lle
llt abs dabs iabs sign dsign min max min0 max0 amin1 amax1 dmin1 dmax1 merge real dble float sngl cmplx
dcmplx aimag conjg int ifix idint nint floor ceiling aint anint iand ior ieor not ishft btest ibits ibset
ibclr shiftl shiftr logical maxval minval maxloc minloc findloc any all count reshape transpose spread
cshift eoshift pack unpack transfer trim adjustl adjustr len_trim index char ichar achar iachar isnan
ieee_is_nan ieee_is_finite null selected_real_kind selected_int_kind exponent fraction scale spacing nearest
"""
_FUNCTIONS = """
dasin dacos dsinh dcosh dtanh derf derfc erfc_scaled cexp clog bessel_j0 bessel_j1 exp dexp log alog dlog
log10 alog10 dlog10 sin dsin cos dcos tan dtan asin acos atan datan atan2 datan2 sinh cosh tanh asinh acosh
atanh erf erfc gamma log_gamma hypot
"""
OPERATIONS: dict[str, dict[str, float]] = {
    **{name: {} for name in (*_FREE.split(), *INQUIRIES)},
    **{name: {"flops": 1, "functions": 1} for name in _FUNCTIONS.split()},
    **{name: {"flops": 1, "divisions": 1} for name in ("sqrt", "dsqrt", "mod", "amod", "dmod", "modulo")},
    **{name: {"flops": 1} for name in ("sum", "product", "dim")},
    **{name: {"flops": 2} for name in ("dot_product", "norm2", "matmul")},
}
