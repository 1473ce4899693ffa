from perfsweep.readers.registry import read_path
from tests.readers.cpu.reading import SAMPLES, values


def test_a_loop_has_its_own_time_and_the_flops_of_its_parts():
    reading = read_path(SAMPLES / "advisor" / "survey.csv")
    assert values(reading, "label", metric="time", rank=2) == {"ocean::advect:40": 1.5}
    assert values(reading, "label", metric="self_time") == {"ocean::advect:40": 1.25}
    assert values(reading, "location", counter="GFLOP") == {"ocean.F90:40": 3e9}


def test_the_verdict_on_vectorisation_is_a_remark():
    remarks = [r for r in read_path(SAMPLES / "advisor" / "survey.csv").records if r.kind == "remark"]
    assert [(r.location, r.metric) for r in remarks] == [
        ("ocean.F90:40", "vectorised"),
        ("ocean.F90:90", "not_vectorised"),
    ]
    assert "vector dependence" in remarks[1].detail
