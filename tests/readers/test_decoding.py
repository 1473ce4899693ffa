"""The same text comes back however it was saved."""

import gzip
import subprocess
import sys

import pytest

from perfsweep.decoding import to_text
from perfsweep.knowledge.document import read_document
from perfsweep.readers.text import decode_block, line_blocks, read_text
from tests.readers.gpu import written

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("word", ["Größe", "µs", "é", "5 €"])
def test_a_short_value_in_yaml(tmp_path, word, encoding):
    assert read_document(written(tmp_path, f"unit: {word}\r\n".encode(encoding))).data == {"unit": word}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_table_of_megabytes_is_the_same_whole_and_in_blocks(tmp_path, encoding, pack):
    rows = "time,2 µs\n" + "step,1.25\n" * 300_000 + "time,3 µs\n"
    path = written(tmp_path, pack(f"name,value\n{rows}".encode(encoding)))
    assert read_text(path).endswith("1.25\ntime,3 µs\n")
    assert "".join(decode_block(block).read() for block in line_blocks(path, 2**20, 1)) == rows


@pytest.mark.parametrize(
    "text", ["", "é", "Ã©", "日本", "┌─┐ ✓", "\x1b[1mµs", "\0" * 37 + "µs", "ab\0c\0d\0"]
)
def test_valid_utf8_is_never_taken_for_something_else(text):
    assert to_text(text.encode()) == text


def test_a_character_long_after_a_plain_start_is_utf8():
    assert to_text(b"step,1.25\n" * 30_000 + "µs".encode()).endswith("\nµs")


def test_a_stray_byte_spoils_nothing_around_it():
    assert to_text("µs ".encode() + b"\xe9 \x81 " + "Größe".encode()) == "µs \ufffd \ufffd Größe"


def test_a_block_of_a_table_is_not_judged_by_its_own_start():
    assert decode_block(b"\0a,1\n").read() == "\0a,1\n"


def test_a_job_does_not_load_the_detector():
    code = "import sys, perfsweep.workflow.job, perfsweep.jobs.kinds.time; sys.exit('chardet' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0
