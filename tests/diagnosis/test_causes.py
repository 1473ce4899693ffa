"""When one pattern is only a symptom of another."""

import pytest

from perfsweep.knowledge.library import Knowledge
from tests.diagnosis.made import SAMPLES, imported, verdict
from tests.diagnosis.test_overrides import EXAMPLES


@pytest.mark.parametrize(
    ("confidence", "status"), [("measured", "clear"), ("likely", "clear"), ("possible", "found")]
)
def test_a_guess_never_overrules_a_measurement(tmp_path, confidence, status):
    explaining = f"status: found, confidence: {confidence}, explains: [divergent_branching]"
    (tmp_path / "patterns.yaml").write_text(EXAMPLES[1].replace("status: found", explaining))
    (run,) = imported(SAMPLES / "gallery/gpu/divergent_branching-faulty")
    knowledge = Knowledge(tmp_path)
    assert verdict("l2_misses", run, knowledge=knowledge).confidence == confidence
    assert verdict("divergent_branching", run, knowledge=knowledge).status == status
