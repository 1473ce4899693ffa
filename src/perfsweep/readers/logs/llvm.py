"""LIBOMPTARGET_INFO and LIBOMPTARGET_KERNEL_TRACE, of the OpenMP runtime that flang and amdflang use."""

import re

from perfsweep.readers.directions import TO_DEVICE, TO_HOST, direction
from perfsweep.readers.logs.movements import Movements
from perfsweep.readers.numbers import volume
from perfsweep.readers.records import Record
from perfsweep.readers.tally import subject

_ENTERING = re.compile(
    r"info: (?:Entering|Exiting|Updating) OpenMP (.*?) at (.*):(\d{1,18}):\d+ with \d+ arguments"
)
_COPYING = re.compile(r"info: Copying data from (\w+ to \w+)")
_LAUNCHING = re.compile(r"info: Launching kernel (\S+) with (\S+) blocks and (\S+) threads")
_PLUGIN_CALL = re.compile(
    r"Call +__tgt_rtl_(data_submit|data_retrieve|launch_kernel)\w*: +\d+us +\S+ \((.*)\)"
)
_TRACED = re.compile(r"DEVID:\s*\d+\s.*teamsXthrds:\(\s*(\d{1,18})X\s*(\d{1,18})\).*\sn:(\S+)")
_RESOURCES = {"registers": "vgpr_count", "shared_bytes": "lds_usage", "scratch_bytes": "scratch"}


class LlvmLog(Movements):
    """Which lines appear depends on the bits that are set, so up to three of them can tell of one launch."""

    tool = "LIBOMPTARGET_INFO"
    clue = r"device \d+ info: |DEVID:\s*\d+\sSGN:|Call +__tgt_rtl_"

    def __init__(self) -> None:
        super().__init__()
        self._location = ""
        self._unnamed_launch = False
        self._announces_launches = False
        #: What the calls into the device's plugin tell, for when nothing better does.
        self._plugin = Movements()

    def feed(self, line: str) -> None:
        if entering := _ENTERING.search(line):
            self.finish()
            self._location = "" if entering[2] == "unknown" else f"{entering[2]}:{entering[3]}"
            self._unnamed_launch = entering[1] == "kernel"
        elif copying := _COPYING.search(line):
            size, name = re.search(r"Size=(\d{1,18})", line), line.partition("Name=")[2].strip()
            variable = "" if name == "unknown" else name
            self.copy(direction(copying[1]), variable, int(size[1]) if size else None, self._location)
        elif launching := _LAUNCHING.search(line):
            self._announces_launches, self._unnamed_launch = True, False
            self.launch(launching[1], self._location, volume(launching[2]), volume(launching[3]))
        elif traced := _TRACED.search(line):
            if not self._announces_launches:
                self._unnamed_launch = False
                self.launch(traced[3], self._location, int(traced[1]), int(traced[2]))
            used = {metric: re.search(rf"\b{key}:(\d{{1,12}})", line) for metric, key in _RESOURCES.items()}
            kernel = subject("kernel", traced[3], location=self._location)
            self.add(kernel, **{metric: int(found[1]) for metric, found in used.items() if found})
        elif call := _PLUGIN_CALL.search(line):
            self._feed_plugin_call(call[1], call[2].split(","))

    def records(self) -> list[Record]:
        records = super().records()
        kinds = {record.kind for record in records}
        return records + [record for record in self._plugin.records() if record.kind not in kinds]

    def _feed_plugin_call(self, function: str, arguments: list[str]) -> None:
        if function == "launch_kernel":
            self._plugin.launch("unnamed kernel")
        elif len(arguments) > 3:
            self._plugin.copy(
                TO_DEVICE if function == "data_submit" else TO_HOST, "", volume(arguments[3]), ""
            )

    def finish(self) -> None:
        if self._unnamed_launch:
            self.launch(f"kernel at {self._location or 'an unknown line'}", self._location)
        self._unnamed_launch = False
