"""Which lines count as a model's own error."""

import pytest

from perfsweep.collect.complaints import find_complaints


def complaints(folder, text, name="stdout.txt"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode())
    return [complaint.words for complaint in find_complaints(folder)]


@pytest.mark.parametrize(
    "line",
    [
        "(PID.TID 0000.0001) *** ERROR *** S/R INI_PARMS: 1 fatal error(s) detected",
        "FATAL from PE 0: fms_io(read_data): field temp not found",
        "-------------- FATAL CALLED ---------------",
        "ERROR: timestep too large",
        "3: ERROR: negative layer thickness",
        "init_grid: ERROR - bad mask",
        "Error opening file forcing.nc, iostat = 2",
        "error: the mesh has no cells",
        "READ_PHYPAR - could not find input file: grid.nc",
        "Blowing-up: Saving latest model state into RESTART file",
        "ABNORMAL END: S/R CONFIG_CHECK",
    ],
)
def test_an_error_is_found_before_the_last_lines(tmp_path, line):
    (found,) = complaints(tmp_path, f"step 1\n {line}\n" + "timer 0.1\n" * 40)
    assert found.startswith(line)


@pytest.mark.parametrize(
    "line",
    [
        "L2 error: 1.2e-5",
        "Error: 0.0012",
        "ERROR = 1.0E-12",
        "ERROR: 0",
        "Errors: none",
        "ERROR in energy: 3.1E-07",
        "STEP   MAX ERROR   L2 ERROR",
        "ERROR NORMS",
        "Error tolerance: tight",
        "WARNING: cannot open tides.dat",
        "Could not find params.nml, using the defaults",
        "NOTE from PE 0: unable to open the diag_table",
        "FATAL_UNUSED_PARAMS = False",
        "ERROR: ld.so: object 'libx.so' from LD_PRELOAD cannot be preloaded: ignored.",
        "[1700000000.1] [node:12:0] ib_md.c:3 UCX ERROR ibv_reg_mr failed",
        "srun: error: ioctl(TIOCGWINSZ): Inappropriate ioctl for device",
    ],
)
def test_a_healthy_line_is_none(tmp_path, line):
    assert complaints(tmp_path, f"step 1\n {line}\ndone\n") == []


def test_binary_output_is_not_read_as_a_log(tmp_path):
    assert complaints(tmp_path, "\0\0\nERROR: in an attribute\n", "run/out.nc") == []


def test_no_real_log_of_a_finished_run_has_one(real_timers, tmp_path):
    paths = [path for path in real_timers.rglob("*") if path.is_file() and path.name != "MANIFEST.csv"]
    texts = {path.name: path.read_text(errors="replace") for path in paths}
    assert {name: found for name, text in texts.items() if (found := complaints(tmp_path, text))} == {}
