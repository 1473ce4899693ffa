import pytest

from tests.pipeline.harness import Study


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study")
