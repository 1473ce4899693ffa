"""gfortran and gcc under -fopt-info."""

import re
from collections.abc import Iterable, Iterator

from perfsweep.readers.remarks.remark import Dialect, Remark, classifier

#: Before GCC 9, every remark was a note.
_KIND = r"(?:optimized|missed|note(?=: +(?:loop vectorized|LOOP VECTORIZED|not vectorized)))"
_REMARK = re.compile(rf"(?P<file>\S.*?):(?P<line>\d{{1,9}}):\d+: (?P<kind>{_KIND}): +(?P<text>\S.*)")
_FAILURE = "couldn't vectorize loop"
#: Printed for every call and every block of straight code. They tell something only as a loop's reason.
_NOISE = re.compile(
    r"statement clobbers memory|splitting region|not vectorized: (?:more than one data ref|no grouped stores"
    r"|not enough data-refs|volatile type|statement can throw)"
)

_classify = classifier(
    ("other", r"outer-loop already vectorized|multiple nested loops|basic block|versioned for"),
    ("not_vectorised", r"couldn't vectorize|not vectorized"),
    ("vectorised", r"loop vectorized"),
    ("not_offloaded", r"assigned OpenACC seq"),
    ("offloaded", r"assigned OpenACC"),
    ("parallelised", r"^parallelizing"),
    ("not_inlined", r"not inlinable|will not (?:early )?inline"),
    ("inlined", r"^Inlin(?:ed|ing) "),
)


def _parse(lines: Iterable[str]) -> Iterator[Remark]:
    """A failed loop's reason comes on the next line, and joins the loop's remark."""
    failed = None
    for found in filter(None, map(_REMARK.match, lines)):
        text = found["text"].strip()
        if failed:
            is_reason = found["kind"] == "missed" and text != _FAILURE
            yield _remark(failed, _with_reason(failed, found) if is_reason else _FAILURE)
            failed = None
            if is_reason:
                continue
        if text == _FAILURE:
            failed = found
        elif not _NOISE.match(text):
            yield _remark(found, text)
    if failed:
        yield _remark(failed, _FAILURE)


def _with_reason(failed: re.Match[str], reason: re.Match[str]) -> str:
    place = "" if reason["line"] == failed["line"] else f" (line {reason['line']})"
    return f"{_FAILURE}{place}: {reason['text'].strip()}"


def _remark(found: re.Match[str], text: str) -> Remark:
    return Remark(found["file"], int(found["line"]), "", found["kind"], text, _classify(text))


GFORTRAN = Dialect("gfortran", re.compile(rf": {_KIND}: "), _parse)
