"""flang, amdflang and clang under -Rpass, -Rpass-missed and -Rpass-analysis."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from perfsweep.readers.remarks.remark import Dialect, Remark, classifier

_REMARK = re.compile(
    r"(?P<file>\S.*?):(?P<line>[1-9]\d{0,8}):\d+: remark: (?P<text>.*\S) +\[-(?P<code>Rpass[^]]*)\]"
)
_FAILURE = "loop not vectorized"

_classify = classifier(
    ("not_vectorised", r"loop not vectorized|vectorization is not beneficial"),
    ("vectorised", r"^vectorized (?:outer )?loop"),
    ("not_inlined", r"not (?:be )?inlined"),
    ("inlined", r"inlined into"),
    ("offloaded", r"kernel to SPMD-mode"),
)


def _parse(lines: Iterable[str]) -> Iterator[Remark]:
    """Reasons stand at the statement to blame. The loop's own bare remark follows, and gets the first."""
    reason = ""
    for found in filter(None, map(_REMARK.match, (line for line in lines if "[-Rpass" in line))):
        text = found["text"]
        if text == _FAILURE:
            text, reason = reason or text, ""
        elif text.startswith(_FAILURE):
            reason = reason or text
        else:
            reason = ""
        file = posixpath.normpath(found["file"])
        yield Remark(file, int(found["line"]), "", found["code"], text, _classify(text))


FLANG = Dialect("flang", re.compile(r" \[-Rpass[a-z-]{0,9}=[\w-]+\]"), _parse)
