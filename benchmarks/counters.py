"""Our choice of counters and launches against `ncu --set full`, on the example's seven kernels."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.rows import Row
from benchmarks.studies import PERFSWEEP, SNAKEMAKE, new_study, recorded_seconds, seconds_of
from perfsweep.plan.detect import detect_gpu

#: One step launches each kernel three times.
ARGUMENTS = ["--size", "2048", "--steps", "1"]
CONFIG = f"""\
applications:
  model: {{source: examples/shallow_water, build: make, binary: shallow_water, inputs: namelist.nml}}
experiments:
  counted:
    {{application: model, args: {ARGUMENTS}, setups: gpu_serial, repeats: 1, profilers: ncu, ceilings: false}}
"""


def rows(scale: float) -> list[Row]:
    if not (detect_gpu(os.environ) and shutil.which("ncu") and shutil.which("nsys")):
        return []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        study = new_study(folder, CONFIG)
        seconds_of(SNAKEMAKE, study)
        (binary,) = study.glob("results/store/builds/*/*/source/shallow_water")
        report = folder / "full.ncu-rep"
        full = ["ncu", "--clock-control", "none", "--set", "full", "--export", report, binary, *ARGUMENTS]
        baseline = seconds_of(full, binary.parent)
        export = ["ncu", "--import", report, "--csv", "--page", "raw", "--print-units", "base"]
        (folder / "counters.csv").write_bytes(subprocess.check_output(export))

        (trace,) = study.glob("results/store/raw/*/*/nsys-*/*/out/0/*.sqlite")
        ours = _findings(folder / "ours", trace, *study.glob("results/store/raw/*/*/ncu-*/*/out/0/*.csv"))
        theirs = _findings(folder / "full", trace, folder / "counters.csv")
        differing = sorted(key for key in ours.keys() | theirs.keys() if ours.get(key) != theirs.get(key))
        seconds = sum(recorded_seconds(study, "ncu-*/counters*"))
    note = "; ".join(f"{key}: {ours.get(key)} against {theirs.get(key)}" for key in differing)
    return [
        Row("GPU counters for 7 kernels", seconds, baseline, "s", "ncu --set full", at_most=0.1),
        Row(
            "Findings that agree",
            len(ours.keys() | theirs.keys()) - len(differing),
            len(ours.keys() | theirs.keys()),
            "findings",
            "all from either",
            at_least=1,
            note=note,
        ),
    ]


def _findings(folder: Path, *files: Path) -> dict[tuple[str, str], str]:
    folder.mkdir()
    for number, file in enumerate(files):
        shutil.copy(file, folder / f"{number}-{file.name}")
    results = folder.with_suffix(".results")
    seconds_of([*PERFSWEEP, "import", folder, "-o", results], folder.parent)
    findings = json.loads((results / "findings.json").read_text())["findings"]
    return {(finding["pattern"], finding["region"]): finding["status"] for finding in findings}
