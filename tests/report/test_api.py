"""perfsweep.load"""

import math
import subprocess
import sys

import pytest

import perfsweep
from perfsweep.errors import PerfsweepError
from tests.report.studies import divergent, on_gpu, timed, write


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    runs = [
        timed("cpu_serial", 2.0, application="007", flag_set="-O2"),
        on_gpu(1.0, divergent("flux", 0.8), application="NA"),
        timed("gpu_parallel", 0, status="failed"),
    ]
    write(runs, folder / "results")
    return folder


@pytest.mark.parametrize("path", ["", "results", "results/summary.csv"])
def test_the_summary_has_numbers_as_numbers_and_text_as_it_was_typed(study, path):
    summary = perfsweep.load(str(study / path)).summary
    assert list(summary.speedup[:2]) == [1, 2]
    assert math.isnan(summary.speedup[2])
    assert list(summary.application) == ["007", "NA", "ocean"]
    assert list(summary["flags"]) == ["-O2", "", ""]
    assert (summary.place.dtype, summary.times_s[0][:2]) == ("Int64", [2.0, 2.02])


def test_measurements_and_findings_join_the_summary_by_the_variant_s_id(study):
    results = perfsweep.load(study)
    (time,) = results.measurements.query("label == 'flux' and metric == 'time'").itertuples()
    assert (time.variant, time.value) == ("base/gpu_serial", 0.8)
    found = results.findings.query("status == 'found'").merge(results.summary, on="run")
    assert list(zip(found.pattern, found.setup, strict=True)) == [("divergent_branching", "gpu_serial")]


def test_a_study_without_profiles_has_empty_tables_with_their_columns(tmp_path):
    write([timed("cpu_serial", 0, status="failed")], tmp_path)
    results = perfsweep.load(tmp_path)
    assert (len(results.measurements.value), len(results.findings.pattern)) == (0, 0)


def test_a_folder_without_results_is_named(tmp_path):
    with pytest.raises(PerfsweepError, match=r"holds no summary\.csv"):
        perfsweep.load(tmp_path)


def test_importing_the_package_leaves_pandas_alone():
    code = "import sys, perfsweep; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
