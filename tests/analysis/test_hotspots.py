from perfsweep.analysis.hotspots import find_hotspots, match_kernels, match_routines
from perfsweep.collect.run import Run
from perfsweep.readers.names import decode
from perfsweep.table.profile import Profile, Region


def spots(run, kind, times):
    metric = "time" if kind == "kernel" else "self_time"
    regions = [Region(kind, name, decode(name).label, metrics={metric: time}) for name, time in times.items()]
    return find_hotspots(Run(run, run, profile=Profile(regions)))


CRAY = spots("cray", "kernel", {"flux$dynamics_$ck_L40_1": 2, "flux$dynamics_$ck_L61_3": 1})
NVIDIA = spots("nvidia", "kernel", {"dynamics_flux_41_gpu": 4, "dynamics_flux_62_gpu": 3})
HOST = spots("host", "region", {"__dynamics_MOD_flux": 50, "__physics_MOD_flux": 9})


def test_one_loop_matches_across_vendors():
    assert match_kernels([CRAY, NVIDIA]) == {
        "dynamics::flux:40": {"cray": 2, "nvidia": 4},
        "dynamics::flux:61": {"cray": 1, "nvidia": 3},
    }


def test_a_routines_kernels_stand_beside_its_host_time():
    assert match_routines([NVIDIA, CRAY, HOST]) == {
        "dynamics::flux": {"cray": 3, "nvidia": 7, "host": 50},
        "physics::flux": {"host": 9},
    }


def test_threads_that_run_side_by_side_count_once():
    region = Region(
        "region", "f", "f", metrics={"self_time": 5}, workers={"self_time": {"thread 0": 3, "thread 1": 2}}
    )
    (spot,) = find_hotspots(Run("run", "run", profile=Profile([region])))
    assert (spot.time, spot.share) == (3, 1)
