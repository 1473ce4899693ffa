"""Errors that are the user's to fix. They print as a message, never as a traceback."""

import difflib
from collections.abc import Iterable
from pathlib import Path


class PerfsweepError(Exception):
    """A cause, with the file, line and next step where they are known."""

    def __init__(
        self, cause: str, *, file: Path | str | None = None, line: int | None = None, remedy: str = ""
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = file
        self.line = line
        self.remedy = remedy

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line) if part is not None)
        text = f"{place} {self.cause}".strip()
        return f"{text.rstrip('.')}. {self.remedy}" if self.remedy else text


class ConfigError(PerfsweepError):
    """runs.yaml, a site file or an override asks for something that cannot be done."""


class FormatError(PerfsweepError):
    """A tool's output is damaged, holds no data, or reports that the tool failed."""


class UnknownFormatError(FormatError):
    """No reader recognises the file."""


class StoreError(PerfsweepError):
    """Stored results cannot be read or written."""


FREE_SPACE = "Free some space or fix the permissions, then run the same command again."


def unwritable(error: OSError, file: Path) -> StoreError:
    return StoreError(f"cannot be written: {error.strerror}", file=file, remedy=FREE_SPACE)


def suggest(name: str, known: Iterable[str]) -> str:
    """The next step after an unknown name: the nearest known one, or else the choices."""
    choices = {choice.lower(): choice for choice in sorted(known)}
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean '{choices[nearest[0]]}'?"
    return f"Choose from: {', '.join(choices.values())}." if choices else "None is defined."
