"""What the tests of CPU readers share."""

from pathlib import Path

import pytest

from perfsweep.errors import FormatError
from perfsweep.readers.registry import read_path

SAMPLES = Path(__file__).parents[2] / "samples"


def sample(name):
    return (SAMPLES / name).read_text()


def read_saved(folder, content, name="output"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_path(path)


def refusal(folder, content):
    with pytest.raises(FormatError) as caught:
        read_saved(folder, content)
    assert caught.value.remedy
    return caught.value


def values(reading, key, **wanted):
    """The values of the records with the wanted fields, by another field."""
    chosen = [r for r in reading.records if all(getattr(r, name) == value for name, value in wanted.items())]
    found = {getattr(record, key): record.value for record in chosen}
    assert len(found) == len(chosen), f"{key} does not tell the records apart"
    return found
