"""Keeps a program's arguments away from tools that mangle them.

rocprof passes them through `eval`. likwid-perfctr 5.2 joins them and splits them again at spaces.
"""

import re
import shlex

from perfsweep.profilers.interface import Request

_PLAIN = re.compile(r"[\w@%+=:,./-]+", re.ASCII)


def shield_command(request: Request) -> tuple[list[str], dict[str, str]]:
    """A command of plain words that starts the program, and the files that it needs."""
    if all(_PLAIN.fullmatch(word) for word in request.command):
        return request.command, {}
    return ["/bin/sh", f"{request.out}/program.sh"], {"program.sh": f"exec {shlex.join(request.command)}\n"}
