"""Runs one command with a time limit and a cap on its output, and leaves none of its processes behind."""

import contextlib
import ctypes
import os
import re
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

_SET_CHILD_SUBREAPER = 36
#: For srun and mpirun to end their ranks on other nodes.
_GRACE = 3.0
_CHUNK = 2**16
_OVERLAP = 4096


@dataclass
class Ending:
    #: Negative for a signal.
    status: int = 0
    stopped: Literal["", "time", "output"] = ""
    #: Whether the output held the pattern that was watched for.
    seen: bool = False


@dataclass(frozen=True)
class Limits:
    seconds: float
    output_bytes: int
    #: Drop the output past the cap, instead of stopping the command.
    truncate: bool = False


def run_process(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    logs: Sequence[Path],
    limits: Limits,
    watch: re.Pattern[str] | None = None,
    lifeline: bool = False,
) -> Ending:
    """`logs` takes stdout and stderr, or both in one. With `lifeline`, stdin closes if we die."""
    # Orphans, daemons included, then become our children instead of init's, so that we can find them.
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(path.open("ab", buffering=0)) for path in logs]
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=env,
                stdin=subprocess.PIPE if lifeline else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if len(logs) > 1 else subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            files[-1].write(os.fsencode(f"cannot start {command[0]}: {error.strerror}\n"))
            return Ending(127)
        stack.enter_context(process)
        pipes = [pipe.fileno() for pipe in (process.stdout, process.stderr) if pipe]
        output = _Output(dict(zip(pipes, files, strict=True)), limits, watch)
        try:
            stopped = _follow(process, output, time.monotonic() + limits.seconds)
        finally:
            _end_tree(process)
        output.drain()
        return Ending(process.returncode, stopped or ("output" if output.overflowed else ""), output.seen)


class _Output:
    def __init__(self, files: dict[int, BinaryIO], limits: Limits, watch: re.Pattern[str] | None) -> None:
        self.files, self.limits, self.watch = files, limits, watch
        self.size, self.seen = 0, False
        self.recent = dict.fromkeys(files, "")

    @property
    def overflowed(self) -> bool:
        return self.size > self.limits.output_bytes and not self.limits.truncate

    def copy(self, pipe: int) -> bool:
        """False at the end of the stream."""
        data = os.read(pipe, _CHUNK)
        kept = data[: max(0, self.limits.output_bytes - self.size)]
        while kept:
            kept = kept[self.files[pipe].write(kept) :]
        self.size += len(data)
        if self.watch and not self.seen:
            text = self.recent[pipe] + data.decode(errors="replace")
            self.seen, self.recent[pipe] = bool(self.watch.search(text)), text[-_OVERLAP:]
        return bool(data)

    def drain(self) -> None:
        for pipe in self.files:
            os.set_blocking(pipe, False)
            with contextlib.suppress(BlockingIOError):
                while self.copy(pipe) and not self.overflowed:
                    pass


def _follow(
    process: subprocess.Popen[bytes], output: _Output, deadline: float
) -> Literal["", "time", "output"]:
    """Sleeps until there is output or the process ends, so that nothing competes with a measurement."""
    ended, announce = os.pipe()

    def wait() -> None:
        with contextlib.suppress(ChildProcessError):
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        os.close(announce)

    threading.Thread(target=wait, daemon=True).start()
    with selectors.DefaultSelector() as selector, os.fdopen(ended):
        for pipe in (ended, *output.files):
            selector.register(pipe, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0:
            for key, _ in selector.select(min(left, 86400)):
                if key.fd == ended:
                    process.wait()
                    return ""
                if not output.copy(key.fd):
                    selector.unregister(key.fd)
            if output.overflowed:
                return "output"
    return "time"


def _end_tree(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            # Killing a child hands its own children to us for the next round.
            import psutil  # Rarely needed, and a job's start is most of a short job's cost.

            children = [child.pid for child in psutil.Process().children()]
            if not children:
                return
            for child in children:
                os.kill(child, signal.SIGKILL)
            os.waitpid(children[0], 0)
