"""No loop with a planted dependence is called parallel, and loops without one are."""

import pytest

from tests.forecast.counting import surveyed
from tests.forecast.generated import PLANTED, program


@pytest.mark.parametrize("seed", [1, 2])
def test_generated_nests_are_judged_as_they_were_made(tmp_path, seed):
    text, nests = program(seed, planted=4 * len(PLANTED), clean=40)

    verdicts = {
        level.line: level.parallel for nest in surveyed(tmp_path, text).nests for level in nest.levels
    }

    tied = {line + (own == "i"): nest for line, (nest, own) in nests.items() if own}
    assert len(tied) >= 100
    assert [nest for line, nest in tied.items() if verdicts[line] == "yes"] == []
    free = {line: nest for line, (nest, own) in nests.items() if not own}
    assert [nest for line, nest in free.items() if {verdicts[line], verdicts[line + 1]} != {"yes"}] == []
