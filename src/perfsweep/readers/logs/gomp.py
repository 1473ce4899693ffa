"""GOMP_DEBUG, of gfortran's runtime. It tells of launches on NVIDIA GPUs, but not of copies."""

import re

from perfsweep.readers.logs.movements import Movements

_OPENACC = re.compile(r": kernel (\S+): launch gangs=(\d{1,18}), workers=(\d{1,18}), vectors=(\d{1,18})")
_OPENMP = re.compile(
    r": kernel (\S+): launch \[\(teams: (\d{1,18})\), 1, 1\] \[\(lanes: (\d{1,18})\), \(threads: (\d{1,18})\)"
)


class GompLog(Movements):
    tool = "GOMP_DEBUG"
    clue = r": kernel \S+: launch |GOACC_\w+: mapnum=|GOMP_NVPTX_JIT: |Disabling nvptx offloading"

    def feed(self, line: str) -> None:
        if launch := _OPENACC.search(line) or _OPENMP.search(line):
            self.launch(launch[1], blocks=int(launch[2]), threads=int(launch[3]) * int(launch[4]))
