"""What runs.yaml expands to, however it was typed or saved."""

import codecs
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfsweep.config.durations import parse_duration
from perfsweep.config.placeholders import fill_command
from tests.config.studies import APPLICATION, experiment, planned, variants

TIDY = experiment(
    "setups: [cpu_parallel], threads: [2], args: [--size, '512'], timeout: 90m, profilers: [perf]",
    "    figures: {energy: {pattern: '(.*)', agree: {rtol: 0.001}}}\n",
)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(codecs.BOM_UTF8 + TIDY.replace("\n", "\r\n").encode(), id="BOM and CRLF"),
        pytest.param(TIDY.encode("utf-16"), id="UTF-16"),
        pytest.param(f"# Größe\n{TIDY}".encode("cp1252"), id="Windows-1252"),
        pytest.param(TIDY.replace("\n  ", "\n\xa0\xa0"), id="no-break spaces"),
        pytest.param(TIDY.replace(":\n", ":\xa0\n").replace("binary: ", "binary:\xa0"), id="after keys"),
        pytest.param(f"---\n{TIDY}...", id="document marks"),
        pytest.param(TIDY.replace("0.001", "1e-3"), id="exponent"),
        pytest.param(TIDY.replace("0.001", "1.0d-3"), id="Fortran exponent"),
        pytest.param(TIDY.replace("[2]", "2").replace("[perf]", "perf"), id="scalars for lists"),
        pytest.param(TIDY.replace("cpu_parallel", "CPU_Parallel").replace("perf", "Perf"), id="letter case"),
        pytest.param(TIDY.replace("90m", "1:30:00"), id="clock time"),
        pytest.param(TIDY.replace("[--size, '512']", "--size 512"), id="arguments as text"),
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, saved):
    assert planned(tmp_path, saved) == planned(tmp_path, TIDY)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *{
            "30s": 30,
            "10m": 600,
            "1h 30min": 5400,
            "1:30:00": 5400,
            "1:30": 90,
            "1-12": 129600,
            "45": 45,
        }.items(),
        *dict.fromkeys(["0", "soon", "-5m", "1h30"]).items(),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


def test_an_experiment_alone_gives_four_setups(tmp_path):
    found = variants(tmp_path, experiment(""))
    assert [(variant.setup, variant.threads, variant.gpu) for variant in found] == [
        ("cpu_serial", 1, False),
        ("cpu_parallel", 8, False),
        ("gpu_serial", 1, True),
        ("gpu_parallel", 8, True),
    ]


def test_sweeps_multiply_and_serial_setups_run_once(tmp_path):
    sweep = "parameters: {n: [1, 2]}, threads: [2, 4], ranks: [1, 2], flags: [-O2, -O3]"
    found = variants(tmp_path, experiment(f"setups: [cpu_serial, cpu_parallel], {sweep}"))
    assert len({variant.id for variant in found}) == 2 * 2 * (1 + 2 * 2)


def test_arguments_stay_as_typed(tmp_path):
    words = "[1.10, no, 1:30:00, 010, '', 'a b', '$HOME', '{{n}}', '{n}/{threads}']"
    (variant,) = variants(tmp_path, experiment(f"setups: cpu_serial, parameters: {{n: 1e3}}, args: {words}"))
    assert variant.invocation.args == ["1.10", "no", "1:30:00", "010", "", "a b", "$HOME", "{n}", "1e3/1"]


def test_only_parameters_of_the_build_rebuild(tmp_path):
    config = experiment("setups: cpu_serial, parameters: {nx: [1, 2], steps: [3, 4, 5]}, args: '{steps}'")
    plan = planned(tmp_path, config.replace("build: make", "build: make NX={nx} {binary}"))
    assert sorted(build.command for build in plan.builds.values()) == ["make NX=1 ocean", "make NX=2 ocean"]
    assert len({one.conditions for one in plan.variants}) == 3


def test_a_setup_can_have_its_own_sources_or_be_absent_or_new(tmp_path):
    (tmp_path / "ported").mkdir()
    own = "    setups: {gpu: {source: ported, flags: -DACC}, gpu_parallel: false, target: {}}\n"
    config = "setups: {target: {extends: gpu_serial, offload: openmp}}\n" + experiment("", own)
    assert [(v.setup, v.recipe.source, v.recipe.flags, v.offload) for v in variants(tmp_path, config)] == [
        ("cpu_serial", "ocean", "", ""),
        ("cpu_parallel", "ocean", "", ""),
        ("gpu_serial", "ported", "-DACC", "openacc"),
        ("target", "ported", "-DACC", "openmp"),
    ]


def test_a_users_site_extends_a_shipped_one(tmp_path):
    (tmp_path / "config" / "sites").mkdir(parents=True)
    (tmp_path / "config" / "sites" / "ours.yaml").write_text("extends: leonardo\nmodules: [nvhpc/25.1]\n")
    config = f"site: ours\n{APPLICATION}experiments: {{run: {{application: ocean, setups: cpu_serial}}}}"
    (variant,) = variants(tmp_path, config)
    assert (variant.compiler, [step.name for step in variant.invocation.steps]) == (
        "nvfortran",
        ["nvhpc/25.1"],
    )


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("ab '\"$`\\;&|*(){}#\n!~", min_size=1), st.sampled_from(["x{v}", "'x{v}'", '"x{v}"']))
def test_a_value_reaches_the_build_as_text_in_any_quotes(value, word):
    command = fill_command(f"printf %s {word}", {"v": value})
    assert subprocess.check_output(["bash", "-c", command], text=True) == f"x{value}"
