from pathlib import Path

import pytest

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    """Real tool output from public repositories, kept beside the checkout."""
    if not CORPUS.is_dir():
        pytest.skip("the corpus of third-party tool output is not beside the checkout")
    return CORPUS
