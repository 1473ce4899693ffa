"""Fills `{name}` in users' text. `${name}` belongs to the shell, and `{{name}}` gives `{name}` itself."""

import re
import shlex
from collections.abc import Mapping

_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\})\}|(?<!\$)\{([A-Za-z_]\w*)\}")


def names_in(text: str) -> list[str]:
    return [match[2] for match in _PLACEHOLDER.finditer(text) if match[2]]


def fill(text: str, values: Mapping[str, str]) -> str:
    """Unknown names stay as they are."""
    return _PLACEHOLDER.sub(lambda match: match[1] or values.get(match[2], match[0]), text)


def fill_command(command: str, values: Mapping[str, str]) -> str:
    """Like `fill`, but the shell takes each value as text, whatever quotes surround its placeholder."""

    def replace(match: re.Match[str]) -> str:
        if match[2] not in values:
            return match[1] or match[0]
        value, before = values[match[2]], command[: match.start()]
        quote = _open_quote(before)
        if quote == "'":
            return value.replace("'", "'\\''")
        if quote == '"':
            return re.sub(r'([\\$`"])', r"\\\1", value)
        if not before[-1:].strip() and value[:1] in ("", "-"):
            # Flags that stand alone are several words, or none.
            return shlex.join(value.split())
        return shlex.quote(value)

    return _PLACEHOLDER.sub(replace, command)


def _open_quote(text: str) -> str:
    """The quote that is open at the end of shell text. `$(...)` starts afresh."""
    levels = [""]
    for token in re.finditer(r"""\\[^']|\$\(|(?<!\S)#|[()'"\n]""", text):
        mark, state = token[0], levels[-1]
        if state in ("'", "#"):
            levels[-1] = "" if mark == ("'" if state == "'" else "\n") else state
        elif mark == "$(" or (mark == "(" and not state):
            levels.append("")
        elif state:
            levels[-1] = "" if mark == '"' else state
        elif mark == ")" and len(levels) > 1:
            levels.pop()
        elif mark in ("'", '"', "#"):
            levels[-1] = mark
    return levels[-1]
