"""The keys of stored results. If one of these values changes, every user measures again."""

from msgspec.structs import replace

from perfsweep.config.site import Binding, Mpi, Site, Slurm
from perfsweep.config.variant import Input, Recipe
from perfsweep.store import keys
from perfsweep.store.plan import Allocation, Build, Launch, Staged, VariantPlan
from tests.made import make_variant

SITE = Site(
    "site",
    slurm=Slurm(
        options=[
            "--hint=x",
            "--mail-user=a",
            "--nice",
            "--begin=1",
            "--reservation=r",
            "--exclude=n",
            "--wckey=k",
            "--deadline=1",
        ]
    ),
    mpi=Mpi(launcher="srun", pmi="pmix", options=["-x"]),
    binding=Binding(cores=["0-3"], gpu_per_rank=False),
)
BARE = make_variant("id", "experiment", "application", "cpu_serial", Recipe("", ""))
FULL = make_variant(
    *("id", "experiment", "application", "gpu_parallel", Recipe("", "")),
    **{"gpu": True, "mpi": True, "threads": 3, "ranks": 4, "args": ["a"], "wrapper": ["w"], "stdin": "in"},
    **{"env": {"A": "1"}, "parameters": {"n": "1"}, "compiler": "ftn", "flag_set": "fast", "problem": "q"},
)


def found():
    staged = [Staged(Input("origin", "in"), "content")]
    full = VariantPlan(
        FULL, launch=Launch([], 2, 2), allocation=Allocation(), inherited={"OMP_X": "1"}, inputs=staged
    )
    build = Build("", "title", "source", "make", "binary", {"FC": "ftn"}, [], {"A": "1"}, 1, "15.0")
    return {
        "build": keys.build_key(build, ["load x"], {"cpu": "zen"}),
        "counting": keys.build_key(replace(build, added_flags=["--coverage"]), [], None),
        "bare": keys.conditions_key(VariantPlan(BARE), {}, [], SITE, {}),
        "full": keys.conditions_key(full, full.inherited, ["load x"], SITE, {"cpu": "zen"}),
        "history": keys.history_key(FULL),
        "problem": keys.problem_key(FULL, {"in": "content"}, {"A": "1"}),
    }


def test_the_keys_are_the_released_ones():
    assert found() == {
        "build": "820e9424cbf8b3c0ace2",
        "counting": "052418a8e91eb80094ed",
        "bare": "35d924d6c40cca2b9b72",
        "full": "bcffe95ae642db2ac6de",
        "history": "f52c7f2a5d60f3ac8f84",
        "problem": "94ff0f5a0fafc189eca5",
    }
