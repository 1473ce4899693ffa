"""The parts of a log that say what went wrong."""

import re
import signal
from collections import deque
from pathlib import Path

_ERROR = re.compile(
    r"(?i)\b(?:fatal )?error\b[: ]|undefined reference|not found|No such file"
    r"|No rule to make|-[SF]-\d+|\*\*\*"
)
_REMARK = re.compile(r"\b(?:missed|optimized|note|remark): ")


def tail(path: Path, size: int = 4000) -> str:
    try:
        with path.open("rb") as file:
            start = file.seek(max(0, path.stat().st_size - size))
            text = file.read(size).decode(errors="replace")
    except OSError:
        return ""
    return (text.partition("\n")[2] or text if start else text).strip()


def both_ends(path: Path, size: int = 200_000) -> str:
    if not path.exists() or path.stat().st_size <= size:
        return tail(path, size)
    with path.open("rb") as file:
        return f"{file.read(size).decode(errors='replace')}\n{tail(path, size)}"


def first_error(path: Path) -> tuple[str, str]:
    """A build log's first error, and the lines around it. Else its last line and its end."""
    before: deque[str] = deque(maxlen=8)
    if path.exists():
        with path.open(errors="replace") as file:
            lines = (
                line.rstrip() for line in iter(lambda: file.readline(2000), "") if not _REMARK.search(line)
            )
            for line in lines:
                if _ERROR.search(line):
                    after = [line for line, _ in zip(lines, range(16), strict=False)]
                    return line.strip()[:300], "\n".join([*before, line, *after])
                before.append(line)
    return (before[-1].strip()[:300] if before else ""), "\n".join(before)


def exit_words(status: int) -> str:
    if status < 0 and -status in list(signal.Signals):
        return f"was killed by {signal.Signals(-status).name} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def duration_words(seconds: float) -> str:
    return f"{seconds:g} s" if seconds < 120 else f"{seconds / 60:g} min"
