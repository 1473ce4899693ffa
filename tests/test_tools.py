"""What becomes of a test whose tool is missing."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tools import REQUIRED

ROOT = Path(__file__).parents[1]
TESTS = """\
import pytest
from tests.tools import need, needs

@pytest.fixture(scope="module")
def broken():
    raise OSError

def test_present():
    assert need("absent", "sh").endswith("/sh")

def test_called():
    need("absent")

@needs("sh", "/absent")
def test_marked(broken):
    pass

@needs("nsys")
def test_unpackaged():
    pass
"""


@pytest.mark.parametrize(
    ("required", "outcome"), [("", "1 passed, 3 skipped"), ("1", "1 failed, 1 passed, 1 skipped, 1 error")]
)
def test_it_skips_except_in_ci(tmp_path, required, outcome):
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "sh").symlink_to("/bin/sh")
    env = os.environ | {REQUIRED: required, "PATH": str(tmp_path), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "-W", "ignore", "test_some.py"]
    printed = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
    assert f"= {outcome} in" in printed and "OSError" not in printed


def test_ci_requires_the_tools():
    assert re.search(rf"(?m)^{REQUIRED}=1 .*make test$", (ROOT / ".ci/run").read_text())
