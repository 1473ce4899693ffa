"""Past a limit comes a quick refusal. Each read runs in a process with little memory and time."""

import gzip
import os
import resource
import subprocess
import sys

import pytest

from perfsweep import limits
from perfsweep.errors import FormatError
from perfsweep.readers.registry import read_path
from tests.readers.cpu.reading import sample

MEMORY_BYTES = 600 * 2**20
CPU_SECONDS = 20
READ = """
import pathlib, sys
from perfsweep.errors import FormatError
from perfsweep.readers.registry import read_path
for name in sys.argv[1:]:
    try:
        print(len(read_path(pathlib.Path(name)).records), "records")
    except FormatError as error:
        print(error)
"""
DEEP = 100 * limits.NESTING_DEPTH
ROOT = "HPCToolkitExperiment"


def read_under_caps(*paths):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    done = subprocess.run(
        [sys.executable, "-c", READ, *paths], preexec_fn=cap, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def with_entities(definitions):
    return f'<?xml version="1.0"?>\n<!DOCTYPE {ROOT} [\n{definitions}]>\n<{ROOT}>&e9;</{ROOT}>\n'


def nested_entities():
    return with_entities(
        '<!ENTITY e0 "text">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 20}">' for n in range(9))
    )


def nested_regions():
    nodes = (f"__rec=node,id={n},attr=35,data=r,parent={n - 1}\n" for n in range(100, DEEP))
    return sample("caliper/profile.cali") + "".join(nodes)


def nested_nodes():
    nodes = ",".join(f'{{"label": "r", "parent": {n}}}' for n in range(DEEP))
    return f'{{"data": [[1]], "columns": [], "column_metadata": [], "nodes": [{{"label": "r"}}, {nodes}]}}'


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (nested_entities, ":3: the XML defines entities"),
        (lambda: with_entities('<!ENTITY e9 SYSTEM "beside.txt">'), ":3: the XML defines entities"),
        (lambda: f"<{ROOT}>\n" + "<PF>\n" * DEEP, f"deeper than the limit of {limits.NESTING_DEPTH}"),
        (nested_regions, f"deeper than the limit of {limits.NESTING_DEPTH}"),
        (nested_nodes, f"deeper than the limit of {limits.NESTING_DEPTH}"),
        (lambda: '{"data": ' + "[" * DEEP, "nested too deeply"),
        (lambda: '{"traceEvents": [' + "[" * DEEP, ":1: not a trace event"),
    ],
    ids=["entities", "external entity", "xml depth", "cali depth", "node depth", "json depth", "trace depth"],
)
def test_entities_and_nesting_are_refused(tmp_path, make, cause):
    (tmp_path / "input").write_text(make())
    (answer,) = read_under_caps(tmp_path / "input")
    assert cause in answer


NAMES = [
    *("perf/script.txt", "perf/stat.txt", "perf/report.txt", "likwid/marker.csv", "likwid/topology.csv"),
    *(
        "caliper/profile.cali",
        "caliper/runtime_report.txt",
        "hpctoolkit/experiment.xml",
        "advisor/survey.csv",
    ),
    *("remarks/cray.lst", "remarks/nvfortran.log", "perf/stat.csv", "logs/cray2.log"),
    *("nsys/stats.txt", "nsys/gpu_trace.csv", "ncu/details.txt", "ncu/raw.csv"),
    *("rocprof/v3_counter_collection.csv", "rocprof/v3_summary.txt"),
]


def test_an_endless_line_is_refused_by_its_number(tmp_path):
    paths = [tmp_path / str(index) for index in range(len(NAMES))]
    for path, name in zip(paths, NAMES, strict=True):
        path.write_text(sample(name) + "x" * (limits.LINE_BYTES + 1))
    for name, answer in zip(NAMES, read_under_caps(*paths), strict=True):
        assert f":{len(sample(name).splitlines()) + 1}: the line is longer than the limit" in answer, name


@pytest.mark.parametrize("filler", [" ", "1", "1,", "a:", "|"])
def test_long_lines_within_the_limit_do_not_stall_any_pattern(tmp_path, filler):
    paths = [tmp_path / str(index) for index in range(len(NAMES))]
    for path, name in zip(paths, NAMES, strict=True):
        first, _, rest = sample(name).partition("\n")
        path.write_text(f"{first}\n{filler * 60_000}!\n{rest}{filler * 60_000}!\n")
    assert len(read_under_caps(*paths)) == len(NAMES)


def test_json_too_large_to_hold_is_refused_unread(tmp_path):
    path = tmp_path / "input"
    path.write_text(sample("rocprof/v3_results.json"))
    os.truncate(path, limits.WHOLE_FILE_BYTES + 1)
    (answer,) = read_under_caps(path)
    assert "larger than the limit of 1024 MiB" in answer


def test_compressed_json_counts_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_FILE_BYTES", 100_000)
    (tmp_path / "input").write_bytes(gzip.compress((sample("caliper/split.json") + " " * 100_000).encode()))
    with pytest.raises(FormatError, match="larger than the limit"):
        read_path(tmp_path / "input")
