"""How often bisection names a planted commit under a load that comes and goes, and `culprit` a planted file.

python -m benchmarks.blame [TRIES]
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.drift import PROGRAM, STEPS, coming_and_going
from benchmarks.studies import PERFSWEEP, new_study

COMMITS, SLOWDOWN, FILES = 64, 1.15, 100
BISECTED = """\
applications:
  work: {source: work, build: $FC $FFLAGS work.f90 -o work, binary: work}
experiments:
  one: {application: work, setups: cpu_serial, profilers: []}
"""
MIXED = """\
applications:
  parts:
    source: parts
    build: for each in *.f90; do $FC $FFLAGS -c $each; done; $FC $FFLAGS *.o -o parts
    binary: parts
    figures: {total: {pattern: 'total = *(\\S+)', agree: {rtol: 0}}}
experiments:
  one:
    application: parts
    setups: cpu_serial
    flags: {safe: "", fast: -funroll-loops -ffast-math -fstack-arrays}
    profilers: []
"""


def git(folder: Path, *arguments: str) -> str:
    author = ["-c", "user.name=perfsweep", "-c", "user.email=perfsweep@example.org"]
    return subprocess.check_output(["git", "-C", folder, *author, *arguments], text=True).strip()


def history(folder: Path, planted: int | None) -> list[str]:
    """Every commit changes the binary. From the planted one on, it does more work."""
    folder.mkdir()
    git(folder, "init", "--quiet")
    for number in range(COMMITS + 1):
        steps = round(STEPS * (SLOWDOWN if planted and number >= planted else 1)) + number
        (folder / "work.f90").write_text(PROGRAM.replace("read (text, *) steps", f"steps = {steps}"))
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--message", f"Change {number}")
    return git(folder, "rev-list", "--reverse", "HEAD").split()


def bisects_rightly(planted: int | None) -> bool:
    with tempfile.TemporaryDirectory() as name:
        study = new_study(Path(name), BISECTED)
        commits = history(study / "work", planted)
        command = [*PERFSWEEP, "bisect", "one", commits[0], commits[-1]]
        done = subprocess.run(command, cwd=study, capture_output=True, text=True)
    print(f"Planted: {planted}.", done.stdout.partition("\n")[0] or done.stderr[-2000:], flush=True)
    return (
        done.stdout.endswith(f": {commits[planted]}\n") if planted else "No commit is to blame" in done.stdout
    )


def write_parts(folder: Path, count: int, planted: int) -> None:
    """Only the planted file has a sum that -ffast-math reorders."""
    folder.mkdir()
    for number in range(count):
        body = "x = x + 1d16; x = x - 1d16" if number == planted else "x = x + 0.25d0"
        (folder / f"part{number:03}.f90").write_text(
            f"subroutine part{number}(x)\nreal(8) :: x\n{body}\nend\n"
        )
    calls = "".join(f"x = 0.25d0; call part{number}(x); total = total + x\n" for number in range(count))
    (folder / "main.f90").write_text(f"real(8) :: x, total = 0\n{calls}print *, 'total =', total\nend\n")


def main(tries: int) -> None:
    chance = random.Random()
    with tempfile.TemporaryDirectory() as name:
        study, planted = new_study(Path(name), MIXED), chance.randrange(FILES - 1)
        write_parts(study / "parts", FILES - 1, planted)
        command = [*PERFSWEEP, "culprit", "one/cpu_serial/flags=fast"]
        said = subprocess.run(command, cwd=study, capture_output=True, text=True).stdout
        print(f"Planted: part{planted:03}.f90.\n{said}", flush=True)
    with coming_and_going():
        found = sum(bisects_rightly(chance.randint(1, COMMITS)) for _ in range(tries))
        acquitted = sum(bisects_rightly(None) for _ in range(tries))
    print(f"Of {tries} tries each, {found} named the planted commit, and {acquitted} rightly named none.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
