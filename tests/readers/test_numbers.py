"""Numbers and units. The property tests are derandomised, so every run tries the same examples."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from perfsweep.errors import FormatError
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.units import to_base

seeded = settings(derandomize=True, database=None, deadline=None)
FILE = Path("table.txt")
#: Group separator and decimal mark: C, English, German, French, Swiss.
LOCALES = [("", "."), (",", "."), (".", ","), ("\u202f", ","), ("'", ".")]
SECONDS = {"ns": 1e-9, "nsecond": 1e-9, "us": 1e-6, "µs": 1e-6, "usecond": 1e-6, "msecond": 1e-3, "s": 1}
BYTES = {"byte": 1, "B": 1, "Kbyte": 1e3, "KiB": 2**10, "MB": 1e6, "MiB": 2**20, "Gbyte": 1e9, "Tbyte": 1e12}
amounts = st.floats(1e-6, 1e15)


@seeded
@given(st.integers(0, 10**14), st.sampled_from(LOCALES))
def test_a_number_means_the_same_in_every_locale(thousandths, locale):
    marks = str.maketrans(dict(zip(",.", locale, strict=True)))
    text = f"{thousandths // 1000:,}.{thousandths % 1000:03}".translate(marks)
    assert Numbers(FILE, ["99.9".translate(marks)]).parse(text) == thousandths / 1000


@seeded
@given(st.integers(0, 2**63))
def test_timestamps_keep_every_digit(nanoseconds):
    numbers = Numbers(FILE, assume=".")
    assert numbers.integer(f"{nanoseconds:,}") == numbers.integer(f"{nanoseconds}.5") == nanoseconds


def test_a_number_that_reads_both_ways_is_refused():
    with pytest.raises(FormatError, match=r"table\.txt:7: nothing in the file tells"):
        Numbers(FILE).parse("1,234", 7)


def test_a_number_in_another_locale_than_its_file_is_refused():
    with pytest.raises(FormatError, match="does not use the file's decimal mark"):
        Numbers(FILE, ["0.5"]).parse("12,5")


@seeded
@given(amounts, st.sampled_from(sorted(BYTES)), st.sampled_from(sorted(SECONDS)))
def test_a_quotient_converts_as_its_parts_do(value, size, time):
    assert to_base(value, size) == (approx(value * BYTES[size], abs=0), "bytes")
    assert to_base(value, time) == (approx(value * SECONDS[time], rel=1e-12, abs=0), "s")
    assert to_base(value, f"{size}/{time}") == (approx(value * BYTES[size] / SECONDS[time]), "bytes/s")


@seeded
@given(
    amounts, st.sampled_from([*BYTES, *SECONDS, "%", "Ghz", "cycle/nsecond", "inst/cycle", "warp", "GFLOP/s"])
)
def test_converting_twice_changes_nothing(value, unit):
    assert to_base(*to_base(value, unit)) == to_base(value, unit)


def test_percentages_clocks_and_counts():
    assert to_base(37.5, "%") == (0.375, "fraction")
    assert to_base(1.5, "cycle/nsecond") == (approx(1.5e9), "Hz")
    assert to_base(7, "sector") == (7, "count")
