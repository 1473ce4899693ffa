"""How often `agree: auto` fails a right build of a chaotic model, and how often it passes a wrong one."""

import argparse
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from perfsweep.fields.answer import Answer
from perfsweep.fields.arrays import Array, Block, Sheet, Values, held
from perfsweep.fields.comparison import Comparison
from perfsweep.fields.precision import Precision
from perfsweep.fields.spread import measure_spread

POINTS, STEPS = 40, 500
#: Each one's columns in a step of the output.
MODELS = {
    "Lorenz-96": slice(0, POINTS),
    "A tracer that it carries": slice(POINTS, 2 * POINTS),
    "Its energy": 2 * POINTS,
    "Logistic map": 2 * POINTS + 1,
}
#: The share by which the wrong build's constants are off.
ERROR = 1e-9


def build(folder: Path, name: str, *flags: str) -> Path:
    source = Path(__file__).with_suffix(".f90").resolve()
    subprocess.run(["gfortran", *flags, source, "-o", name], cwd=folder, check=True)
    return folder / name


def run(program: Path, starts: int, mode: int = 0, error: float = 0) -> Values:
    subprocess.run([program, str(mode), str(starts), str(error)], cwd=program.parent, check=True)
    return np.fromfile(program.with_name("output")).reshape(starts, STEPS, -1)


def answer(values: Values) -> Answer:
    array = Array(values.shape, held(Block(values)), Precision.of(values.dtype))
    return Answer([Sheet("output", {"state": array})])


def verdicts(reference: Values, directed: list[Values], builds: dict[str, Values]) -> list[tuple[str, str]]:
    spreads, found = measure_spread(answer(reference), map(answer, directed)), []
    for name, values in builds.items():
        outcome = Comparison(answer(values), answer(reference), "output").within_spread(spreads)
        found.append((name, "failed" if outcome.fault else "unjudged" if outcome.unjudged else "passed"))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--starts", type=int, default=500, help="random initial states of each model")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    starts = arguments.starts
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.random.default_rng(arguments.seed).random((starts, POINTS)).tofile(folder / "seeds")
        safe, fast = build(folder, "safe", "-O2"), build(folder, "fast", "-Ofast", "-march=native")
        reference, *directed = (run(safe, starts, mode) for mode in range(4))
        builds = {"right": run(fast, starts), "wrong": run(safe, starts, error=ERROR)}
    print("| Model | Right build: failed | Unjudged | Wrong build: passed | Unjudged |\n" + "|---" * 5 + "|")
    for title, columns in MODELS.items():
        counts: Counter[tuple[str, str]] = Counter()
        for start in range(starts):
            cut = (start, slice(None), columns)
            others = {name: values[cut] for name, values in builds.items()}
            counts.update(verdicts(reference[cut], [each[cut] for each in directed], others))
        mistakes = [("right", "failed"), ("right", "unjudged"), ("wrong", "passed"), ("wrong", "unjudged")]
        print(f"| {title} | {' | '.join(str(counts[each]) for each in mistakes)} |", flush=True)


if __name__ == "__main__":
    main()
