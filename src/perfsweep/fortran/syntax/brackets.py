"""Cuts the text of a statement at the marks that no bracket encloses."""

import re

_INNERMOST = re.compile(r"[(\[][^()\[\]]*[)\]]")


def masked(text: str) -> str:
    """With each outermost pair of brackets as `{` and `}`, and a `#` for each character between them."""
    count = text.count("(") + text.count("[")
    while count:
        text, count = _INNERMOST.subn(lambda pair: f"{{{'#' * (len(pair[0]) - 2)}}}", text)
    return text


def split(text: str, mark: str = ",") -> list[str]:
    if mark not in text:
        return [text] if text else []
    parts, start = [], 0
    for part in masked(text).split(mark):
        parts.append(text[start : start + len(part)])
        start += len(part) + len(mark)
    return parts


def leading_bracket(text: str) -> tuple[str, str]:
    """What the bracket at its start holds, and what follows it. Without one, nothing and the text."""
    end = masked(text).find("}") if text.startswith("(") else -1
    return (text[1:end], text[end + 1 :]) if end > 0 else ("", text)
