"""Builds the small C libraries that are preloaded into a program to change or watch its arithmetic."""

from collections.abc import Mapping
from pathlib import Path

from perfsweep.execute.process import Limits, run_process
from perfsweep.store.records import BUILD_LOG

#: A site's `cc` may be a wrapper that links MPI. gfortran compiles C too.
_COMPILE = 'for cc in gcc cc gfortran; do "$cc" -shared -fPIC -D"$1" "$2" -o "$3" -lm && exit; done; exit 1'


def preloading(name: str, macro: str, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """The variables that preload NAME.c, built in `folder`. None if it could not be built."""
    source, library = str(Path(__file__).with_name(f"{name}.c")), f"perfsweep-{name}.so"
    command = ["sh", "-c", _COMPILE, "sh", macro, source, library]
    if run_process(command, folder, env, [folder / BUILD_LOG], Limits(120, 2**20)).status:
        return {}
    # LD_PRELOAD splits at blanks, which a study's path may hold, so the library is found by its name.
    found = {"LD_PRELOAD": library, "LD_LIBRARY_PATH": str(folder.absolute())}
    return {key: ":".join(filter(None, [value, env.get(key)])) for key, value in found.items()}
