"""The launches and copies that a runtime's log tells of, by variable and source line."""

from perfsweep.readers.tally import Tally, subject


class Movements(Tally):
    """A parser of one runtime's log. It is fed every line, the program's own output included."""

    tool: str
    #: Matches a line that only this runtime prints.
    clue: str

    def feed(self, line: str) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Called after the last line."""

    def launch(
        self, kernel: str, location: str = "", blocks: int | None = None, threads: int | None = None
    ) -> None:
        grid = blocks * threads if blocks and threads else None
        self.add(
            subject("kernel", kernel, location=location), calls=1, grid_threads=grid, block_threads=threads
        )

    def copy(self, direction: str, variable: str, size: int | None, location: str) -> None:
        about = subject(
            "transfer", variable or direction, label=direction, location=location, detail=variable
        )
        self.add(about, calls=1, bytes=size)
