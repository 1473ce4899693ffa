"""Finds the reader for a file or database folder by its content."""

import contextlib
from collections.abc import Container, Iterator
from pathlib import Path

from perfsweep.errors import FormatError, PerfsweepError, UnknownFormatError
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers import amd, ceilings, cpu, logs, nvidia, remarks
from perfsweep.readers.labels import fill_labels
from perfsweep.readers.records import Event, Reader, Reading
from perfsweep.readers.text import HEAD_CHARACTERS, later_excerpts, read_head
from perfsweep.readers.timers import load_timers
from perfsweep.readers.unreadable import unknown_format

_LOG_READERS = [nvidia.NCU_LOG, *remarks.READERS, *logs.READERS]
TOOL_READERS = [*nvidia.READERS, *amd.READERS, *cpu.READERS, *ceilings.READERS]


def all_readers(knowledge: Knowledge | None = None) -> Iterator[Reader]:
    """The first that recognises a file reads it. Logs come last: a profiler's table may follow one."""
    yield from TOOL_READERS
    yield from (timer.reader for timer in load_timers(knowledge or Knowledge()))
    yield from _LOG_READERS


def read_path(path: Path, knowledge: Knowledge | None = None) -> Reading:
    """`knowledge` may hold a study's own timers."""
    with _as_format_errors(path):
        reader = find_reader(path, knowledge)
        reading = reader.read(path)
    if reading == Reading(reading.tool, source=reading.source):
        reading.warnings.append(f"The file looks like {reader.name}, but nothing in it could be read.")
    reading.source = str(path)
    fill_labels(reading)
    return reading


def read_events(path: Path) -> Iterator[Event]:
    """A trace's GPU operations and marked ranges by start time. Nothing for a format without a timeline."""
    with _as_format_errors(path):
        if events := find_reader(path).events:
            yield from events(path)


def find_reader(path: Path, knowledge: Knowledge | None = None) -> Reader:
    if path.exists() and not (path.is_dir() or path.is_file()):
        raise UnknownFormatError("not a regular file", file=path, remedy="Save the output to a file first.")
    head = "" if path.is_dir() else read_head(path)
    if path.is_file() and not head.strip():
        raise UnknownFormatError("the file is empty", file=path, remedy="Check that the tool ran to its end.")
    reader = _first_to_recognise(path, head, knowledge)
    if len(head) > HEAD_CHARACTERS // 2 and (reader is None or reader in _LOG_READERS) and "\0" not in head:
        # A profiler's table can follow any amount of the program's own output.
        for excerpt in later_excerpts(path):
            # The patterns for logs are the slowest, and need to match only once.
            found = _first_to_recognise(path, excerpt, knowledge, _LOG_READERS if reader else ())
            if found and found not in _LOG_READERS:
                return found
            reader = reader or found
    if reader:
        return reader
    raise unknown_format(path, head)


def _first_to_recognise(
    path: Path, excerpt: str, knowledge: Knowledge | None, skipped: Container[Reader] = ()
) -> Reader | None:
    return next(
        (each for each in all_readers(knowledge) if each not in skipped and each.recognises(path, excerpt)),
        None,
    )


@contextlib.contextmanager
def _as_format_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except PerfsweepError as error:
        error.file = error.file or path
        raise
    except OSError as error:
        cause = f"cannot be read: {error.strerror or error}"
        raise FormatError(cause, file=path, remedy="Check the path and its permissions.") from error
    except Exception as error:
        # Damage takes more forms than any reader foresees, and one bad file must not stop an import.
        cause = f"the file is damaged, or in a variant that is not known ({type(error).__name__}: {error})"
        raise FormatError(cause, file=path, remedy="Copy or export it again.") from error
