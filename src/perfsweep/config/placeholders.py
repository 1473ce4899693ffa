"""Fills `{name}` and `{30 * name}` in text. `${name}` is the shell's, and `{{name}}` gives `{name}`."""

import re
import shlex
from collections.abc import Mapping

from perfsweep import formulas
from perfsweep.config.study import Layer
from perfsweep.errors import ConfigError, suggest

Key = tuple[str | int, ...]
_NAME = re.compile(r"[A-Za-z_]\w*")
_INSIDE = r"[\w(-][\w .,+*/%()-]*"
_PLACEHOLDER = re.compile(rf"\{{\{{({_INSIDE})\}}\}}|(?<!\$)\{{({_INSIDE})\}}")


def names_in(text: str) -> list[str]:
    return [name for match in _PLACEHOLDER.finditer(text) if match[2] for name in _names(match[2])]


def fill(text: str, values: Mapping[str, str]) -> str:
    """Unknown names stay as they are. Raises ConfigError for a formula that has known ones and no value."""

    def replace(match: re.Match[str]) -> str:
        value = _value(match, values)
        return _literal(match) if value is None else value

    return _PLACEHOLDER.sub(replace, text)


def fill_at(layer: Layer, key: Key, text: str, values: Mapping[str, str]) -> str:
    """Like `fill`, for the text at a key of the study."""
    try:
        return fill(text, values)
    except ConfigError as error:
        raise layer.error(key, error.cause, error.remedy) from None


def fill_all(layer: Layer, key: Key, text: str, values: Mapping[str, str]) -> str:
    """The same, where an unknown name is a mistake."""
    for name in names_in(text):
        if name not in values:
            remedy = f"{suggest(name, values)} Write {{{{{name}}}}} for the text itself."
            raise layer.error(key, f"unknown parameter '{name}'", remedy)
    return fill_at(layer, key, text, values)


def _names(inside: str) -> list[str]:
    """Empty if the braces mean something else, as they often do in shell text."""
    if _NAME.fullmatch(inside):
        return [inside]
    try:
        return sorted(formulas.names_in(inside))
    except ConfigError:
        return []


def _literal(match: re.Match[str]) -> str:
    return match[0][1:-1] if match[1] and _names(match[1]) else match[0]


def _value(match: re.Match[str], values: Mapping[str, str]) -> str | None:
    inside = match[2] or ""
    if inside in values or _NAME.fullmatch(inside):
        return values.get(inside)
    known = {name: values[name] for name in _names(inside) if name in values}
    # A value may be left open, as its own placeholder.
    if not known or any(value == f"{{{name}}}" for name, value in known.items()):
        return None
    numbers = {name: _number(name, value, match[0]) for name, value in known.items()}
    if (result := formulas.evaluate(inside, dict.fromkeys(values, 0.0) | numbers)) is None:
        raise ConfigError(f"{match[0]} has no value", remedy="Look for a division by zero.")
    return f"{result:.15g}"


def _number(name: str, value: str, placeholder: str) -> float:
    try:
        return float(value)
    except ValueError:
        remedy = f"Write {{{placeholder}}} for the text itself."
        raise ConfigError(f"{placeholder} needs a number, and {name} is '{value}'", remedy=remedy) from None


def fill_command(command: str, values: Mapping[str, str]) -> str:
    """Like `fill`, but the shell takes each value as text, whatever quotes surround its placeholder."""

    def replace(match: re.Match[str]) -> str:
        if (value := _value(match, values)) is None:
            return _literal(match)
        before = command[: match.start()]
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
