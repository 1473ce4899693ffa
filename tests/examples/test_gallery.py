import pytest
import yaml

from perfsweep.knowledge.library import Knowledge
from tests.examples.fortran import ROOT, build, figures, run
from tests.tools import need

GALLERY = ROOT / "examples" / "patterns"
EXPERIMENTS = yaml.safe_load((GALLERY / "config" / "runs.yaml").read_text())["experiments"]
PROGRAMS = {f"{path.parent.name}/{path.stem}": path for path in sorted(GALLERY.glob("[cg]pu/*.*"))}
FORTRAN = [name for name, path in PROGRAMS.items() if path.suffix == ".F90"]


def one_step(folder, program, define=""):
    """GPU programs run on the host here. Returns the checksum and the binary."""
    directives = "-fopenacc" if program.startswith("gpu/") else "-fopenmp"
    build("patterns", folder, program, FFLAGS=f"-O3 -march=native {directives} -foffload=disable {define}")
    done = run([folder / program, "1"], folder, OMP_NUM_THREADS="2")
    return figures(done)["checksum"], (folder / program).read_bytes()


def test_every_pattern_has_a_faulty_and_a_fixed_experiment():
    patterns = {name.rpartition("-")[0] for name in EXPERIMENTS if "-" in name}
    assert len(patterns) == 15
    assert patterns <= set(Knowledge().topic("patterns"))
    for pattern in patterns:
        faulty, fixed = EXPERIMENTS[f"{pattern}-faulty"], EXPERIMENTS[f"{pattern}-fixed"]
        assert fixed == faulty | {"flags": "-DFIXED", "baseline": f"{pattern}-faulty"}
        assert faulty["parameters"]["program"].endswith(f"/{pattern}")


def test_the_study_runs_every_program():
    assert {experiment["parameters"]["program"] for experiment in EXPERIMENTS.values()} == set(PROGRAMS)


@pytest.mark.parametrize("program", [name for name in FORTRAN if "healthy" not in name])
def test_the_fix_changes_the_code_and_keeps_the_answer(tmp_path, program):
    faulty, faulty_code = one_step(tmp_path, program)
    fixed, fixed_code = one_step(tmp_path, program, "-DFIXED")
    assert faulty > 0
    assert fixed == pytest.approx(faulty, rel=1e-9, abs=0)
    assert fixed_code != faulty_code


@pytest.mark.parametrize(("program", "low", "high"), [("streaming", 270, 300), ("compute", 5, 20)])
def test_healthy_programs_give_plausible_temperatures(tmp_path, program, low, high):
    mean_square, _ = one_step(tmp_path, f"gpu/healthy_{program}")
    assert low < mean_square**0.5 < high


def test_the_cuda_program_claims_nothing_without_a_gpu(tmp_path):
    need("nvcc")
    build("patterns", tmp_path, "gpu/bank_conflicts", FFLAGS="-DFIXED")
    done = run([tmp_path / "gpu" / "bank_conflicts"], tmp_path, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "CUDA failed" in done.stderr
