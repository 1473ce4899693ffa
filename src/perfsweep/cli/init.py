"""perfsweep init"""

import argparse
import shlex
import shutil
from pathlib import Path

from perfsweep.bundle import BUNDLE
from perfsweep.config.study import runs_schema
from perfsweep.errors import PerfsweepError
from perfsweep.knowledge.editor_schema import editor_schema

RUNS, SCHEMA = Path("config/runs.yaml"), Path("config/runs.schema.json")
_MODELINE = f"# yaml-language-server: $schema={SCHEMA.name}\n"
_WORKFLOW = ("Snakefile", "slurm/config.yaml", "profiles/default/config.yaml")
_LITTER = ("results", ".snakemake", "__pycache__")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the new study's folder")
    parser.add_argument("--gallery", action="store_true", help="start from the gallery of patterns instead")


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    if folder.exists() and not folder.is_dir():
        raise PerfsweepError("is a file", file=folder, remedy="Name a folder.")
    files = {Path(name): BUNDLE / name for name in _WORKFLOW}
    if arguments.gallery:
        files |= _files(BUNDLE / "examples" / "patterns", Path())
    else:
        files[RUNS] = BUNDLE / RUNS
        files |= _files(BUNDLE / "examples" / "shallow_water", Path("examples/shallow_water"))
    if taken := [name for name in (*files, SCHEMA) if (folder / name).exists()]:
        raise PerfsweepError(
            "exists already, so nothing was written", file=folder / taken[0], remedy="Name a new folder."
        )
    for name, origin in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(origin, folder / name)
    _add_schema(folder)
    (folder / "config" / "sites").mkdir(exist_ok=True)
    print(
        f"Created a study in {folder}. List your experiments in its config/runs.yaml, or try it as it is:\n"
    )
    print(
        f"    cd {shlex.quote(str(folder))}\n    snakemake --cores 2          # or: snakemake --profile slurm"
    )
    return 0


def _add_schema(folder: Path) -> None:
    (folder / SCHEMA).write_text(editor_schema(runs_schema()))
    runs = (folder / RUNS).read_text()
    if not runs.startswith(_MODELINE):
        (folder / RUNS).write_text(_MODELINE + runs)


def _files(origin: Path, target: Path) -> dict[Path, Path]:
    """Without what a build or a run in a checkout left there."""
    names = (path.relative_to(origin) for path in sorted(origin.rglob("*")) if path.is_file())
    return {
        target / name: origin / name
        for name in names
        if name.parts[0] not in _LITTER and name.suffix not in (".o", ".mod") and name.name != origin.name
    }
