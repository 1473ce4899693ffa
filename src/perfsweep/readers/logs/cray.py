"""CRAY_ACC_DEBUG. Level 1 gives bytes per source line; levels 2 and 3 name the variables too."""

import re

from perfsweep.readers.directions import TO_DEVICE, TO_HOST
from perfsweep.readers.logs.movements import Movements

#: A program can have each line marked, as with `PE 3: `.
_PREFIX = r"([^:\n]{1,40}: +)"
_EVENT = r"(Start transfer|Transfer) \d+ items|(Execute|Start) kernel "
_PREFIXED_EVENT = re.compile(f"{_PREFIX}({_EVENT})")
_TOTALS = re.compile(r"\(to acc (\d{1,18}) bytes, to host (\d{1,18}) bytes\)")
_KERNEL = re.compile(r"(Execute|Start) kernel (\S+)(?: blocks:(\d{1,18}) threads:(\d{1,18}))?")
_VARIABLE = re.compile(r"'(.*)' \((\d{1,18}) bytes\)")
_INTERNAL_COPY = re.compile(r"intern?al copy (host to acc|acc to host) .*size = (\d{1,18})")


class CrayLog(Movements):
    tool = "CRAY_ACC_DEBUG"
    clue = rf"ACC: {_PREFIX}?({_EVENT}|Version .* already initialized)"

    def __init__(self) -> None:
        super().__init__()
        self._prefix = self._location = self._variable = self._kernel = ""
        self._shape: dict[str, int] = {}
        #: The bytes of the present transfer that its variables have accounted for.
        self._named = dict.fromkeys((TO_DEVICE, TO_HOST), 0)

    def feed(self, line: str) -> None:
        if not (text := line.partition("ACC:")[2].strip()):
            return
        if prefixed := _PREFIXED_EVENT.match(text):
            self._prefix = prefixed[1].strip()
        text = text.removeprefix(self._prefix).strip()
        if text.startswith(("Start transfer", "Transfer ", "Execute kernel", "Start kernel")):
            self.finish()
            self._location = text.partition(" from ")[2]
            self._named = dict.fromkeys(self._named, 0)
        if kernel := _KERNEL.match(text):
            self._kernel = kernel[2]
            self._shape = {"blocks": int(kernel[3]), "threads": int(kernel[4])} if kernel[3] else {}
        elif extent := re.fullmatch(r"(blocks|threads): +(\d{1,18})", text):
            self._shape[extent[1]] = int(extent[2])
        elif totals := _TOTALS.search(text):
            for direction, total in zip(self._named, map(int, totals.groups()), strict=True):
                if total > self._named[direction]:
                    self.copy(direction, "", total - self._named[direction], self._location)
        else:
            self._feed_variable(text)

    def finish(self) -> None:
        if self._kernel:
            self.launch(self._kernel, self._location, self._shape.get("blocks"), self._shape.get("threads"))
        self._kernel = ""

    def _feed_variable(self, text: str) -> None:
        if text.startswith("Trans "):
            self._variable = ""
        elif variable := _VARIABLE.search(text):
            self._variable = variable[1]
            for direction, action in ((TO_DEVICE, "copy to acc"), (TO_HOST, "copy to host")):
                if action in text[: variable.start()]:
                    self._copy_variable(direction, int(variable[2]))
        elif copied := _INTERNAL_COPY.match(text):
            self._copy_variable(TO_DEVICE if copied[1] == "host to acc" else TO_HOST, int(copied[2]))

    def _copy_variable(self, direction: str, size: int) -> None:
        if size:
            self._named[direction] += size
            self.copy(direction, self._variable, size, self._location)
