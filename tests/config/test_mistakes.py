"""A mistake stops the call before any job, with its file, line and next step."""

import resource
import subprocess
import sys

import pytest

from perfsweep import limits
from perfsweep.errors import ConfigError
from tests.config.studies import planned, write_study

GOOD = """\
applications:
  ocean:
    source: ocean
    build: make
    binary: ocean
    inputs: [deck.nml]
    figures:
      energy: {pattern: 'energy = (\\S+)'}
experiments:
  run:
    application: ocean
    setups: [cpu_serial]
    parameters: {size: 8}
    args: ["{size}"]
    timeout: 10m
    profilers: [perf]
    repeats: 5
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("repeats", "repaets", 17, "unknown key 'repaets' in experiments.run. Did you mean 'repeats'?"),
        ("binary:", "binray:", 5, "Did you mean 'binary'?"),
        ("timeout: 10m", "repeats: 3", 17, "duplicate key 'repeats', first given on line 15"),
        ("application: ocean", "application: ocaen", 11, "Did you mean 'ocean'?"),
        ("cpu_serial", "cpu_seriel", 12, "Did you mean 'cpu_serial'?"),
        ("[perf]", "[nsis]", 16, "Did you mean 'nsys'?"),
        ("source: ocean", "source: osean", 3, "does not exist. Did you mean 'ocean'?"),
        ("deck.nml", "dek.nml", 6, "Did you mean 'deck.nml'?"),
        ("(\\S+)", "(\\S+", 8, "is not a regular expression"),
        ("(\\S+)", "\\S+", 8, "has no group"),
        ('"{size}"', '"{sise}"', 14, "Did you mean 'size'?"),
        ("10m", "10 parsecs", 15, "is not a duration"),
        ("repeats: 5", "repeats: 0", 17, "minimum of 1"),
        ("repeats: 5", "repeats: many", 17, "Write a whole number, or auto"),
        ("repeats: 5", "warmup: many", 17, "must be a whole number"),
        ("repeats: 5", "rank_by: enrgy", 17, "Did you mean 'energy'?"),
        ("repeats: 5", "baseline: run", 17, "unknown other experiment"),
        ("repeats: 5", "compilers: gfortan", 17, "Did you mean 'gfortran'?"),
        ("repeats: 5", "env: {MPICH_GPU_IPC_ENABLED: 0}", 17, "refused in a timed run"),
        ("    repeats", "\trepeats", 17, "not tabs"),
        ("applications:", "site: lumi\napplications:", 1, "Did you mean 'lumi-g'?"),
    ],
)
def test_it_is_located_and_explained(tmp_path, old, new, line, message):
    with pytest.raises(ConfigError) as caught:
        planned(tmp_path, GOOD.replace(old, new))
    assert str(caught.value).startswith(f"{tmp_path}/config/runs.yaml:{line}: ")
    assert message in str(caught.value)


def test_a_script_cannot_bring_debug_settings_into_a_timed_run(tmp_path):
    (tmp_path / "env.sh").write_text("export AMD_SERIALIZE_KERNEL=3\n")
    with pytest.raises(ConfigError, match="AMD_SERIALIZE_KERNEL=3 distorts times"):
        planned(tmp_path, f"site: {{script: env.sh}}\n{GOOD}")


def _capped():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
SWEEP = ", ".join(f"p{number}: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]" for number in range(12))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        pytest.param(ALIASES, "aliases expand past the limit", id="aliases"),
        pytest.param("a: &a [*a]", "or without end", id="a cycle"),
        pytest.param("a: " + "[\n" * 500, "nests deeper", id="nesting"),
        pytest.param("#" * (limits.CONFIG_BYTES + 1), "larger than the limit", id="size"),
        pytest.param(GOOD.replace("size: 8", f"size: 8, {SWEEP}"), "the limit is 10,000", id="variants"),
        pytest.param(bytes(range(256)), "not valid YAML", id="binary"),
        pytest.param("", "lacks 'applications'", id="empty"),
    ],
)
def test_past_a_limit_comes_a_refusal_within_little_memory_and_time(tmp_path, config, message):
    command = [sys.executable, "-m", "perfsweep", "plan", "--local", "--study", write_study(tmp_path, config)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=_capped)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert message in done.stderr
