"""The settings that OpenMP runtimes and Cray MPICH display at start-up."""

import re

_OPENMP = re.compile(
    r"(?:\[(?P<scope>[\w ]+)\] )?(?P<name>\b(?:_OPENMP|(?:OMP|GOMP|KMP|CRAY_OMP)_\w+)) ?= ?'(?P<value>.*)'"
)
_MPICH = re.compile(r"PE \d+: +(?P<name>[A-Z][A-Z0-9_]+) *=(?P<value>.*)")
_MPI_VERSION = re.compile(r"(?P<name>MPI (?:VERSION|BUILD INFO)) *:(?P<value>.*)")
#: OMP_PLACES lists every core of the node.
_VALUE_CHARACTERS = 300

CLUE = r"OPENMP DISPLAY ENVIRONMENT BEGIN|PE \d+: MPICH.* settings|MPI VERSION *: "


class Displays:
    def __init__(self) -> None:
        #: The first value of each: every rank prints its own.
        self.settings: dict[str, str] = {}
        self._in_openmp_display = False

    def feed(self, line: str) -> None:
        if "OPENMP DISPLAY ENVIRONMENT" in line:
            self._in_openmp_display = "BEGIN" in line
        elif self._in_openmp_display and (found := _OPENMP.search(line)):
            scope = "" if found["scope"] in (None, "host", "all") else f" [{found['scope']}]"
            self._keep(found["name"] + scope, found["value"])
        elif found := _MPICH.search(line) or _MPI_VERSION.search(line):
            self._keep(found["name"], found["value"].strip())

    def _keep(self, name: str, value: str) -> None:
        self.settings.setdefault(
            name, value if len(value) <= _VALUE_CHARACTERS else f"{value[:_VALUE_CHARACTERS]}..."
        )
