"""Sets variables in a file of Fortran namelists, through f90nml. All else in the file stays as it is."""

import contextlib
import io
import re
from collections.abc import Mapping
from typing import Any

import f90nml

from perfsweep.errors import ConfigError, suggest

_LITERAL = r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[de][-+]?\d+)?|\.?(?:true|false)\.?|\.[tf]\.)"
_LITERALS = re.compile(rf"(?i)\s*{_LITERAL}(?:\s*,\s*{_LITERAL})*\s*")
_END = re.compile(r"(?m)^[ \t]*&[ \t]*$")
_TEMPLATE = "Put a placeholder into the file, and give it `template: true`."


def with_settings(text: str, settings: Mapping[str, str], file: str) -> str:
    """`settings` go by `group.name`. A name that its group lacks is added."""
    before, patch = _read(text, file), dict[str, Any]()
    wanted = _flat(before)
    for key, given in settings.items():
        path = tuple(re.split(r"[.%]", key.lower()))
        if path[0] not in before:
            raise ConfigError(f"has no namelist '{path[0]}'", file=file, remedy=suggest(path[0], before))
        if isinstance(before[path[0]], list):
            raise ConfigError(f"has several namelists '{path[0]}'", file=file, remedy=_TEMPLATE)
        holder = patch
        for name in path[:-1]:
            holder = holder.setdefault(name, {})
        holder[path[-1]] = wanted[path] = _value(given, wanted.get(path), file)
    patched = io.StringIO()
    _parser().read(io.StringIO(text), f90nml.Namelist(patch), patched)
    # Where f90nml adds a name, it moves the group's end to the margin, and MITgcm then misses it.
    ends = iter(_END.findall(text))
    result = _END.sub(lambda found: next(ends, found[0]), patched.getvalue())
    if _flat(_read(result, file)) != wanted:
        cause = f"setting {', '.join(settings)} would not give the values that were asked for"
        raise ConfigError(cause, file=file, remedy=_TEMPLATE)
    return result


def _parser() -> Any:
    parser = f90nml.Parser()
    # MITgcm's comments.
    parser.comment_tokens += "#"
    return parser


def _read(text: str, file: str) -> Any:
    try:
        # Its scanner prints its state when it fails.
        with contextlib.redirect_stdout(io.StringIO()):
            return _parser().reads(text)
    except (ValueError, AssertionError, StopIteration, IndexError, KeyError) as error:
        raise ConfigError(f"cannot be read as namelists ({error})", file=file, remedy=_TEMPLATE) from None


def _value(text: str, old: object, file: str) -> Any:
    if _LITERALS.fullmatch(text) and not isinstance(old, str):
        return _read(f"&group value = {text} /", file)["group"]["value"]
    if isinstance(old, int | float):
        raise ConfigError(f"'{text}' cannot take the place of {old}", file=file, remedy="Correct `set`.")
    return text[1:-1] if re.fullmatch(r"""(['"]).*\1""", text) else text


def _flat(holder: Mapping[str, Any], path: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    values: dict[tuple[str, ...], Any] = {}
    for name, value in holder.items():
        values |= _flat(value, (*path, name)) if isinstance(value, Mapping) else {(*path, name): value}
    return values
