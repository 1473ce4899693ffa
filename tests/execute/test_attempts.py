import pytest

from perfsweep.errors import StoreError
from perfsweep.execute.attempts import attempt_in
from perfsweep.store.records import Execution


def test_a_file_that_cannot_be_read_is_not_called_unwritable(tmp_path):
    with pytest.raises(StoreError, match="input: No such file"), attempt_in(tmp_path, "repeat-1", Execution):
        (tmp_path / "input").read_bytes()
