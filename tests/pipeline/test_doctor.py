"""What `perfsweep doctor` and `perfsweep plan` say before anything is measured."""

from tests.pipeline.harness import ONE_VARIANT, SCRIPT_APPLICATION, needs_gfortran


@needs_gfortran
def test_doctor_names_each_problem_with_its_fix(study):
    study.script()
    study.configure(SCRIPT_APPLICATION, ONE_VARIANT)
    assert "A test program builds and runs with GNU Fortran" in study.perfsweep("doctor")
    study.configure(
        "site: {gpu: {vendor: nvidia, architecture: sm_90}, setups: {cpu_parallel: {modules: absent}}}\n",
        SCRIPT_APPLICATION,
        "experiments:\n",
        "  tools: {application: app, setups: [cpu_serial, cpu_parallel], profilers: hpctoolkit}\n",
        "  cray: {application: app, setups: cpu_serial, compilers: ftn, profilers: []}\n",
        "  hidden: {application: app, setups: gpu_serial, env: {CUDA_VISIBLE_DEVICES: ''}, profilers: []}\n",
    )
    lines = study.perfsweep("doctor", status=1).splitlines()
    subjects = {
        line.removeprefix("problem ").partition(":")[0] for line in lines if line.startswith("problem")
    }
    assert subjects == {"modules", "ftn", "hpctoolkit", "gpu_serial with gfortran"}
    assert study.starts() == []


def test_plan_gives_reasons_and_commands_before_and_after_a_call(study):
    study.script()
    study.configure(SCRIPT_APPLICATION, ONE_VARIANT.replace("repeats", "args: ['a b'], repeats"))
    before = study.perfsweep("plan")
    assert "why: no build has these sources and flags" in before
    assert "OMP_NUM_THREADS=1 BUILD/source/app 'a b'" in before
    # An hour to build, four runs of ten minutes, and five minutes to spare for each job.
    assert "2 jobs would run: at most 1.8 node-hours" in before
    assert not study.results.exists()
    study.snakemake()
    assert "done     one/cpu_serial: timing" in study.perfsweep("plan")
    study.edit("repeats: 3", "repeats: 5")
    assert "Time one/cpu_serial: 2 of 5 repeats missing" in study.perfsweep("plan", "--brief")
