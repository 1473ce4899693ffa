import re

import pytest

from perfsweep.errors import ConfigError
from perfsweep.knowledge.library import Knowledge
from perfsweep.profilers.registry import PROFILERS
from tests.profilers.running import H100, MI250X, request

CALIPER = PROFILERS["caliper"]


def environment(**fields):
    return CALIPER.passes(request(**fields))[0].environment


def test_the_default_is_a_profile_of_regions_with_their_calls():
    config = "hatchet-region-profile(output=out/profile.cali,output.format=cali,region.count)"
    assert environment() == {"CALI_CONFIG": config}


@pytest.mark.parametrize(
    ("uses_gpu", "names"), [(True, ["cuda-activity-report", "runtime-report"]), (False, ["runtime-report"])]
)
def test_gpu_recipes_serve_only_their_vendors_gpu_setups(uses_gpu, names):
    options = {"recipes": ["cuda-activity-report", "rocm-activity-profile", "runtime-report"]}
    assert [
        step.name for step in CALIPER.passes(request(hardware=H100, uses_gpu=uses_gpu, options=options))
    ] == names


@pytest.mark.parametrize(
    ("recipe", "hardware"),
    [("cuda-activity-report", H100), ("rocm-activity-report", MI250X), ("openmp-report", H100)],
)
def test_recipes_that_cannot_count_calls_are_not_asked_to(recipe, hardware):
    config = environment(hardware=hardware, uses_gpu=True, options={"recipes": [recipe]})["CALI_CONFIG"]
    assert config == f"{recipe}(output=out/report.txt)"


def test_only_the_openmp_report_starts_ompt():
    assert environment(options={"recipes": ["openmp-report"]})["CALI_USE_OMPT"] == "1"
    assert "CALI_USE_OMPT" not in environment(options={"recipes": ["runtime-report"]})


def test_each_rank_writes_its_own_file():
    assert "use.mpi=false" in environment(mpi="mpich")["CALI_CONFIG"]
    report = environment(mpi="mpich", options={"recipes": ["runtime-report"]})
    assert "aggregate_across_ranks=false" in report["CALI_CONFIG"]


def test_focus_matches_any_case_and_cannot_break_the_recipe():
    config = environment(focus=['Step(1),"a"'])["CALI_CONFIG"]
    pattern = re.search(r'include_regions="regex\(([^(),"]*)\)"', config)[1]
    assert re.fullmatch(pattern, 'time STEP(1),"a" loop') and not re.fullmatch(pattern, "physics")


def test_a_file_of_options_is_loaded_before_the_recipe_that_uses_them():
    (step,) = CALIPER.passes(request(options={"load_file": '{"options": []}', "options": ["flops"]}))
    assert step.files == {"options.json": '{"options": []}'}
    assert re.fullmatch(r"load\(out/options.json\),hatchet.*,flops\)", step.environment["CALI_CONFIG"])


def test_a_file_of_options_must_be_json():
    with pytest.raises(ConfigError, match="load_file, line 2"):
        CALIPER.check_options({"load_file": '{"options":\n]}'}, H100, Knowledge())


@pytest.mark.parametrize(
    ("name", "service"), [("rocprof", "roctx"), ("rocprofv3", "roctx"), ("nsys", "nvtx")]
)
def test_caliper_can_pass_its_regions_to_a_trace(name, service):
    trace = PROFILERS[name].passes(request(options={"caliper_regions": True}))[0]
    assert trace.environment == {"CALI_SERVICES_ENABLE": service}
