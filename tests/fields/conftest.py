import pytest

from tests.fields.made import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a small file takes the paths of a large one."""
    for name, points in {
        "arrays.BLOCK_POINTS": 7,
        "direct.BLOCK_POINTS": 7,
        "differences.BLOCK_POINTS": 7,
        "differences.PIECE_POINTS": 3,
    }.items():
        monkeypatch.setattr(f"perfsweep.fields.{name}", points)
