"""The loop nests of a counted run, as plain data."""

from dataclasses import dataclass, field

from perfsweep.fortran.effects import Obstacle, Parallel

#: More bytes than any array has.
UNSEEN = 1e30


@dataclass
class Traffic:
    """Totals over the run."""

    #: Each launch reads or writes an element once, however often it uses it.
    bytes: float = 0.0
    #: With the rest of each sector.
    moved: float = 0.0
    #: Of the different arrays in one launch.
    footprint: float = 0.0
    accesses: float = 0.0
    #: Those in which neighbouring threads are not neighbours in memory.
    strided: float = 0.0
    #: The iterations that can run at once, in one launch.
    width: float = 1.0
    #: Whether an inner loop supplies some of them.
    has_inner_lanes: bool = False
    is_single: bool = False
    #: By key, the bytes read and written.
    arrays: dict[str, tuple[float, float]] = field(default_factory=dict)


@dataclass
class Touch:
    """What some code does to one array, in all."""

    array: str
    times: float
    #: Bytes. UNSEEN for code that cannot be seen.
    read: float = 0.0
    written: float = 0.0


@dataclass
class Level:
    #: Its index; empty for array syntax.
    name: str
    line: int
    last: int
    parallel: Parallel
    obstacles: list[Obstacle] = field(default_factory=list)


@dataclass
class Nest:
    """Counts are totals over the run, with its callees. One that is no kernel has only its own work."""

    label: str
    file: str
    #: Its own loop, and then those inside it in the same routine.
    levels: list[Level]
    #: The loops around it in its routine, which stay on the host.
    around: list[Level]
    launches: float
    work: dict[str, float]
    traffic: Traffic = field(default_factory=Traffic)
    #: How many of the levels one directive can share out.
    collapsed: int = 1
    private: list[str] = field(default_factory=list)
    #: Private variables whose last value is needed.
    kept: list[str] = field(default_factory=list)
    reductions: dict[str, str] = field(default_factory=dict)
    callees: list[str] = field(default_factory=list)
    touches: list[Touch] = field(default_factory=list)
    has_directive: bool = False
    #: A directive that the program has is followed, whatever the verdict.
    is_kernel: bool = False

    @property
    def first(self) -> int:
        return self.levels[0].line

    @property
    def last(self) -> int:
        return self.levels[0].last

    @property
    def parallel(self) -> Parallel:
        return self.levels[0].parallel

    @property
    def location(self) -> str:
        return f"{self.file}:{self.first}"


@dataclass
class Survey:
    nests: list[Nest] = field(default_factory=list)
    #: By all code outside the parallel nests.
    host: list[Touch] = field(default_factory=list)
    #: The same program if its remote obstacles were none. None if that changes nothing.
    hoped: "Survey | None" = None
