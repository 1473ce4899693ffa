"""Printed values that a double cannot stand for: long numbers, hexadecimal checksums and dates."""

import math
import re
from decimal import Decimal

#: This many digits tell any two doubles apart. Compilers differ in how many more they print.
_DOUBLE_DIGITS = 17
_DATE = re.compile(
    r"\s*(\d{4,6})[-/](\d\d?)[-/](\d\d?)(?:[ _T]+(\d\d?)(?:[:._](\d\d?)(?:[:._](\d\d?))?)?)?Z?\s*"
)
#: With a letter in it. Fortran's exponents follow a point or have a sign, and 4096B is a size.
_HEXADECIMAL = (
    r"(?-i:0[xX][\dA-Fa-f]+|(?!\d+[Bd]?\b|\d{1,4}[A-Fa-f]\b|\d\d?[DEde]\d\d?\b)(?:[\dA-F]{4,}|[\da-f]{4,}))"
)
#: It stands alone, which 12345E-3 and ABCD.nc do not.
CHECKSUM = rf"(?<![\w.]){_HEXADECIMAL}(?!\w|\.\w|[-+]\d)"


def long_number(mantissa: str, exponent: str | None) -> Decimal | None:
    """None if a double is as good. The mantissa may have a sign."""
    text = f"{mantissa}e{exponent}" if exponent else mantissa
    if not 0 < abs(float(text)) < math.inf:
        return None
    if exponent or "." in mantissa:
        is_long = len(mantissa.replace(".", "").lstrip("+-0")) > _DOUBLE_DIGITS
    else:
        is_long = abs(float(text)) >= 2**53
    return Decimal(text) if is_long else None


def date_number(text: str) -> int | None:
    """Of a date that starts with its year: seconds, with 31 days in a month to suit any calendar."""
    if not (match := _DATE.fullmatch(text)):
        return None
    number = 0
    for part, size in zip(match.groups("0"), (1, 12, 31, 24, 60, 60), strict=True):
        number = number * size + int(part)
    return number
