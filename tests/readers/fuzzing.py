"""Damages tool output at random, and reports a reader that gives neither records nor a FormatError."""

import contextlib
import math
import random
import re
import shutil
import signal
import traceback

from perfsweep.errors import FormatError
from perfsweep.readers import registry
from perfsweep.readers.labels import fill_labels

CPU_SECONDS = 10
WORDS = [
    *(
        b"",
        b"-1",
        b"0",
        b"nan",
        b"inf",
        b"1e999",
        b"9" * 30,
        b"9" * 5000,
        b"1,5",
        b"0x",
        b"null",
        b"[]",
        b"{}",
    ),
    *(b'"', b"\\", b"\n", b"\0", b"\xff", b",", b"|", b":", b"=", b"text", "²٣".encode()),
]


def _cut(data, chance):
    return data[: chance.randrange(len(data) + 1)]


def _change_bytes(data, chance):
    changed = bytearray(data)
    for _ in range(chance.randint(1, 6)):
        changed[chance.randrange(len(data))] = chance.choice([0, 1, 255, chance.randrange(256)])
    return bytes(changed)


def _replace_word(data, chance):
    words = list(re.finditer(chance.choice([rb"[\d.]+", rb"\w+", rb'"[^"\n]*"', rb"[^\w\s]"]), data[:50_000]))
    word = chance.choice(words) if words else re.match(b"", data)
    return data[: word.start()] + chance.choice(WORDS) + data[word.end() :]


def _rearrange_lines(data, chance):
    lines = data.splitlines(keepends=True)
    at, other = chance.randrange(len(lines)), chance.choice(lines)
    lines[at : at + chance.randint(0, 3)] = chance.choice([[], [other], [_cut(other, chance) + b"\n"]])
    return b"".join(lines)


def damage(data, chance):
    for _ in range(chance.choice([1, 1, 2, 4])):
        if data:
            data = chance.choice([_cut, _change_bytes, _replace_word, _replace_word, _rearrange_lines])(
                data, chance
            )
    return data


@contextlib.contextmanager
def _time_limit(seconds):
    def stop(*_):
        raise TimeoutError(f"no answer after {seconds} s of CPU time")

    previous = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def fault_in_reading(path, seconds=CPU_SECONDS):
    """Calls the reader itself, since read_path would turn any slip into a FormatError."""
    try:
        with _time_limit(seconds), contextlib.suppress(FormatError):
            reader = registry.find_reader(path)
            reading = reader.read(path)
            fill_labels(reading)
            for record in reading.records:
                assert record.value is None or math.isfinite(record.value), (
                    f"{record.counter} is {record.value}"
                )
            if reader.events:
                assert all(event.start <= event.end for event in reader.events(path)), "an event ends early"
    except Exception as error:
        places = [
            frame for frame in traceback.extract_tb(error.__traceback__) if "perfsweep" in frame.filename
        ]
        place = (
            f"{places[-1].filename.rpartition('perfsweep/')[2]}:{places[-1].lineno}" if places else "result"
        )
        return f"{place}: {type(error).__name__}: {str(error)[:100]}"
    return None


def faults(original, scratch, rounds):
    """Each distinct fault, with the seed that brings it back. In a database folder, one file is damaged."""
    copy = scratch / original.name
    if original.is_dir():
        shutil.copytree(original, copy, copy_function=shutil.copyfile, dirs_exist_ok=True)
    pairs = (
        [(file, copy / file.name) for file in sorted(original.iterdir())]
        if original.is_dir()
        else [(original, copy)]
    )
    found = {}
    for number in range(rounds):
        seed = f"{original.name}/{number}"
        chance = random.Random(seed)
        source, target = chance.choice(pairs)
        target.write_bytes(damage(source.read_bytes(), chance))
        if fault := fault_in_reading(copy):
            found.setdefault(fault, seed)
        target.write_bytes(source.read_bytes())
    return [f"{fault} (seed {seed})" for fault, seed in found.items()]
