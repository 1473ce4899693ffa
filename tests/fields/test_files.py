"""Formats, damaged files, and what an answer must hold."""

import fcntl
import subprocess
import sys
import tracemalloc

import netCDF4
import numpy as np
import pytest

from perfsweep.answers.check import Reference, Rounded
from perfsweep.answers.fields import FieldCheck
from perfsweep.config.answer_rules import FieldRule
from tests.fields.made import changed, field, hdf5, netcdf, records
from tests.pipeline.harness import needs_gfortran

A = field(4, 3, 5)


def cut(writer, count):
    def write(path):
        writer(path)
        path.write_bytes(path.read_bytes()[:-count])

    return write


def test_groups_are_compared_and_remarks_are_not(bench):
    def grouped(value, word):
        def write(path):
            with netCDF4.Dataset(path, "w") as file:
                file.createDimension("n", 1)
                file.createVariable("host", str, "n")[0] = word
                file.createVariable("letter", "S1", "n")[0] = word[0]
                file.createGroup("ocean").createVariable("mass", "f8")[...] = value

        return write

    assert bench.reason(grouped(1, "a"), grouped(1, "b")) == ""
    assert "ocean/mass is 2.0, but 1.0 in REF" in bench.reason(grouped(2, "a"), grouped(1, "a"))


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (changed(A, (1, 2, 3), 9), A, "g/a first differs too much at (4, 3, 2)"),
        (A + 2j, A + 1j, "g/a.imag"),
        (np.array([(1, 2.5)], "i4,f8"), np.array([(1, 2.0)], "i4,f8"), "g/a.f1"),
        (np.array([True]), np.array([False]), "it is 1, but 0"),
        (3.0, 4.0, "g/a is 3.0, but 4.0"),
    ],
)
def test_hdf5_datasets_of_any_numeric_type_are_compared(bench, ours, theirs, words):
    assert bench.reason(hdf5(g__a=theirs, date="today"), hdf5(g__a=theirs, date="then")) == ""
    assert words in bench.reason(hdf5(g__a=ours), hdf5(g__a=theirs))


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"])
@pytest.mark.parametrize("names", ["a", "abcd"])
def test_a_classic_file_reads_as_the_library_wrote_it(bench, kind, names):
    every = {"a": (A * 99).astype("i2"), "b": A[0].astype("f4"), "c": A, "d": ((), 7.0)}
    variables, about = {name: every[name] for name in names}, {"title": "odd", "sizes": np.int16([1, 2, 3])}
    assert bench.reason(netcdf(kind, {"units": "K"}, about=about, **variables), netcdf(**variables)) == ""


@pytest.mark.parametrize(
    ("content", "rule", "words"),
    [
        (cut(netcdf("NETCDF3_CLASSIC", a=field(9, 20, 20)), 1), {}, "out is cut short"),
        (cut(netcdf("NETCDF3_64BIT_DATA", a=field(50, 50)), 8), {}, "out is cut short"),
        (cut(netcdf(a=A), 100), {}, "out cannot be read"),
        (cut(hdf5(a=A), 100), {}, "out cannot be read"),
        (b"CDF\x01\xff\xff", {}, "out cannot be read"),
        (b"", {}, "out is empty"),
        (A, {}, "Give the `type`"),
        (np.full(50, 0.3), {}, "Give the `type`"),
        (b"GRIB" + bytes(99), {}, "grib_compare"),
        (bytes(A)[:-1], {"type": "float64"}, "no whole number of float64"),
        (A, {"type": "float64", "shape": [7]}, "no whole number of steps of 7"),
        (records(A, A)[:-16], {"type": "float64"}, "damaged in record 2"),
        (records(bytes(4) + bytes(A)), {"type": "float64"}, "mix types"),
        (netcdf(temp=A), {"variables": ["tmp"]}, "no numeric variable 'tmp'. Did you mean 'temp'?"),
        (netcdf(temp=A), {"ignore": ["t*"]}, "no numbers to compare"),
        (netcdf(time=field(4), a=np.full_like(A, 5), attributes={"_FillValue": 5.0}), {}, "no numbers to"),
        (netcdf(a=A[:0]), {}, "no numbers to compare"),
        ("all is well\n", {}, "no numbers to compare"),
        ({"put.nc": "1"}, {}, "wrote no out*."),
        (netcdf(a=A[0] * np.nan, b=A), {}, "a is NaN or infinite everywhere"),
    ],
)
def test_a_file_that_cannot_be_an_answer_is_a_fault(bench, content, rule, words):
    assert words in bench.flaw(content, **rule)


def test_a_wildcard_does_not_take_a_linked_input_for_output(bench, tmp_path):
    netcdf(a=A)(tmp_path / "input")
    assert "wrote no" in bench.flaw(lambda path: path.symlink_to(tmp_path / "input"))


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_variable_may_have_a_mask_of_nan_but_not_turn_to_it(bench, request, is_large, bad):
    if is_large:
        request.getfixturevalue("small_blocks")
    masked = changed(field(50, 3, 5), np.s_[:, 0], np.nan)
    assert bench.flaw(netcdf(a=masked)) == ""
    assert "a turns to NaN or infinity in step 18." in bench.flaw(
        netcdf(a=changed(masked, np.s_[17:, 1, 1], bad))
    )


def test_nan_in_a_single_step_of_a_large_answer_is_found(bench):
    values = np.ones((70, 2**18), "f4")
    values[33, 5] = np.nan
    assert "turns to NaN or infinity in step 34." in bench.flaw(values, type="float32", shape=[2**18])


def test_nan_across_files_is_a_fault_for_times_but_not_for_ranks(bench):
    files = {"out_1": A, "out_2": changed(A, 0, np.nan)}
    assert "in step 2 (out_2)" in bench.flaw(files, type="float64")
    assert bench.flaw(files, ranks=2, type="float64") == ""


def test_a_mask_that_the_file_declares_may_move(bench):
    declared = {"_FillValue": np.nan}
    assert bench.flaw(netcdf(attributes=declared, ice=changed(A, np.s_[2:, 0], np.nan))) == ""
    assert "in step 3" in bench.flaw(netcdf(attributes=declared, ice=changed(A, np.s_[2:], np.nan)))


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (netcdf(a=A), netcdf(a=A, b=A), "out lacks b, which REF has."),
        (netcdf(a=A[:3]), netcdf(a=A), "a has 3 steps, but 4 in REF."),
        (netcdf(a=A), netcdf(a=A[:3]), "a has 4 steps, but 3 in REF."),
        (netcdf(a=A.reshape(4, 5, 3)), netcdf(a=A), "a has the shape (3, 5), but (5, 3) in REF."),
        ({"out1": netcdf(a=A)}, {"out1": netcdf(a=A), "out2": netcdf(a=A)}, "It lacks out2."),
        ({"out1": netcdf(a=A), "out2": netcdf(a=A)}, {"out1": netcdf(a=A)}, "It also wrote out2."),
        ({"out1": "1\n2\n", "out2": "1\n"}, {"out1": "1\n2\n", "out2": "1\n2\n"}, "has 1 line, but 2"),
    ],
)
def test_what_is_missing_or_of_another_shape_is_a_fault(bench, ours, theirs, words):
    assert words in bench.reason(ours, theirs)


def test_a_new_variable_is_unjudged_and_an_ignored_one_is_not(bench):
    match = bench.match(netcdf(a=A, b=A, cpu=A), netcdf(a=A, cpu=A + 1), ignore=["cpu"])
    assert match.fault is None
    assert match.unjudged.startswith(
        "There is nothing in REF to compare b in out* with. If it is a new output"
    )
    assert "a first differs" in bench.reason(netcdf(a=A + 1, b=A), netcdf(a=A))
    assert bench.reason(netcdf(a=A, time=field(4)), netcdf(a=A)) == ""
    assert bench.reason(netcdf(a=A, b=A), netcdf(a=A, b=A + 1), variables=["a"]) == ""


def test_files_for_each_time_are_steps_in_the_order_of_their_numbers(bench):
    def series(values):
        return {
            f"out_{5 * step}.nc": netcdf(time=np.array([step]), a=values[step][None]) for step in range(4)
        }

    assert "in step 2 (out_5.nc) at x 1, y 1" in bench.reason(series(changed(A, np.s_[1:], 9)), series(A))


def test_raw_files_take_a_shape_and_a_byte_order(bench):
    rule = {"type": "float32", "shape": [5, 3], "byte_order": "big"}
    reason = bench.reason(changed(A, (2, 1, 4), 9).astype(">f4"), A.astype(">f4"), **rule)
    assert "in step 3 at (5, 2): it is 9.0" in reason


@pytest.mark.parametrize("values", [np.zeros(30), np.full(31, 8, "i4")], ids=["zeros", "eights"])
def test_a_raw_file_that_starts_like_records_is_still_raw(bench, values):
    assert f"at ({len(values)}): it is 9" in bench.reason(
        changed(values, -1, 9), values, type=values.dtype.name
    )


@needs_gfortran
@pytest.mark.parametrize(
    "flags", ["", "-fconvert=big-endian", "-fmax-subrecord-length=27", "-frecord-marker=8"]
)
def test_sequential_files_of_gfortran_are_read_in_any_form(bench, tmp_path, flags):
    (tmp_path / "p.f90").write_text(
        "open(1, file='out', form='unformatted')\n"
        "do i = 1, 4\n write(1) i\n write(1) (i + j/4d0, j = 1, 15)\n end do\n end\n"
    )
    subprocess.run(f"gfortran {flags} p.f90 && ./a.out", shell=True, cwd=tmp_path, check=True, timeout=60)
    written, values = (tmp_path / "out").read_bytes(), np.add.outer(np.arange(1, 5), np.arange(1, 16) / 4)

    def reason(values, **rule):
        ours = records(*(each for step in range(4) for each in (bytes(4), values[step])))
        return bench.reason(ours, written, type="float64", ignore=["*record*"], **rule)

    assert reason(values) == ""
    assert "in record 6 at (8): it is 0.0, but 5.0" in reason(changed(values, (2, 7), 0))
    assert "in step 3 at (3, 2)" in reason(changed(values, (2, 7), 0), shape=[5, 3])


@pytest.mark.parametrize("agree", [{"rtol": 1e-12}, "auto"], ids=str)
def test_memory_does_not_grow_with_the_file(bench, agree):
    values = field(2**23)
    outputs = [bench.output(each) for each in (values + 1e-6, values)]
    rounded = Rounded(outputs[1], [bench.output(values + 1e-15)])
    check = FieldCheck(FieldRule("out", agree, type="float64"))
    tracemalloc.start()
    match = check.inspect(outputs[0]) or check.compare(
        outputs[0], Reference(outputs[1], "REF", rounded=rounded)
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "8,388,608 of 8,388,608 points fail" in match.fault.reason
    assert peak < values.nbytes / 3


def test_a_netcdf_file_is_read_where_locks_are_refused_and_no_model_inherits_the_switch(tmp_path):
    netcdf(a=A)(tmp_path / "a.nc")
    code = (
        "import os, pathlib; from perfsweep.fields import handles, netcdf\n"
        "netcdf.read_netcdf(pathlib.Path('a.nc'), 'a.nc', handles.Handles())\n"
        "assert 'HDF5_USE_FILE_LOCKING' not in os.environ"
    )
    with (tmp_path / "a.nc").open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
