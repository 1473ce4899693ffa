import pytest

from perfsweep.errors import FormatError
from perfsweep.hardware import Ceiling
from perfsweep.readers.ceilings import read_ceilings
from perfsweep.readers.registry import read_path
from tests.examples.fortran import HOST_OPENMP, ROOT, flang, run
from tests.tools import need

SOURCES = ROOT / "src" / "perfsweep" / "ceilings"
SAMPLE = ROOT / "tests" / "samples" / "ceilings" / "h200.txt"


def compiled(folder, compiler, flags, source):
    run([compiler, "-O3", *flags.split(), SOURCES / source, "-o", "ceilings"], folder)
    return folder / "ceilings"


def measured(program, sizes, threads):
    output = program.with_suffix(".txt")
    output.write_text(run([program, *sizes], program.parent, OMP_NUM_THREADS=threads).stdout)
    return {(ceiling.name, ceiling.cores): ceiling.value for ceiling in read_ceilings(output).ceilings}


@pytest.fixture(scope="module")
def cpu_program(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("cpu"), need("gfortran"), HOST_OPENMP, "cpu.F90")


def test_cpu_roofs_are_measured_for_one_core_and_for_all(cpu_program):
    roofs = measured(cpu_program, ["32768", "524288", "8388608"], "2")
    names = ("l1", "l2", "l3", "memory", "fp64", "fp32")
    assert list(roofs) == [(name, cores) for cores in (1, 2) for name in names]
    # No core does this much, so more would mean that the compiler had dropped the work.
    assert all(value < cores * 2e12 for (_, cores), value in roofs.items())


def test_flang_builds_it_and_a_level_of_size_zero_is_left_out(tmp_path):
    roofs = measured(compiled(tmp_path, flang(), "-fopenmp", "cpu.F90"), ["32768", "0", "0"], "1")
    assert list(roofs) == [("l1", 1), ("memory", 1), ("fp64", 1), ("fp32", 1)]
    assert max(roofs.values()) < 2e12


@pytest.mark.parametrize("sizes", [[], ["32768", "1M", "0"], ["-1", "0", "0"]])
def test_the_cpu_program_asks_for_three_sizes(cpu_program, sizes):
    done = run([cpu_program, *sizes], cpu_program.parent, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "sizes of L1, L2 and L3 in bytes" in done.stderr


@pytest.mark.parametrize("flags", ["-fopenacc -DUSE_OPENACC", "-fopenmp -DUSE_OPENMP_TARGET"])
def test_the_gpu_program_refuses_to_measure_the_host(tmp_path, flags):
    program = compiled(tmp_path, need("gfortran"), f"{flags} -foffload=disable", "gpu.F90")
    done = run([program], tmp_path, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "the kernels ran on the host" in done.stderr


def test_gpu_roofs_are_recognised_and_read():
    ceilings = read_path(SAMPLE).ceilings
    assert len(ceilings) == 7
    assert Ceiling("gpu", "memory", 4.3786e12, "measured") in ceilings
    assert Ceiling("gpu", "launch_latency", 2.212e-5, "measured") in ceilings


def test_a_bom_crlf_and_other_output_change_nothing(tmp_path):
    text = "gpu 0 bound to rank 0\n" + SAMPLE.read_text().replace("gpu l2", "ACC: Start transfer\ngpu l2")
    path = tmp_path / "output.txt"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_path(path).ceilings == read_path(SAMPLE).ceilings


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("end of ceilings\n", "", 8, "cut short"),
        ("4.3786E+12", "Infinity", 5, "not a number"),
        ("4.3786E+12", "-4.3786E+12", 5, "not positive"),
        ("gpu l1", "gpu l9", 7, "unknown ceiling 'l9'"),
        ("perfsweep ceilings", "", None, "holds no ceilings"),
    ],
)
def test_damaged_output_is_refused_with_its_line(tmp_path, old, new, line, cause):
    path = tmp_path / "output.txt"
    path.write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(FormatError, match=cause) as raised:
        read_ceilings(path)
    assert (raised.value.file, raised.value.line) == (path, line)
