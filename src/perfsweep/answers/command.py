"""Lets the user's own command compare a run folder with the reference's."""

import contextlib
import hashlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from perfsweep.answers.check import Check, Fault, Match, Reference
from perfsweep.collect.printed import Output
from perfsweep.execute.logs import duration_words, exit_words
from perfsweep.store.cache import cached, code_stamp

_KEPT_BYTES = 4000
#: A larger file that a command names is known by its size and date.
_HASHED_BYTES = 2**20
#: Without this, `diff <(ncdump a) <(ncdump b)` exits 0 where ncdump is not installed.
_PRELUDE = 'command_not_found_handle() { echo "$1" >> "$PERFSWEEP_MISSING"; return 127; }; '


class _NoVerdictError(Exception):
    """The command could not do its work, so its result is not kept."""


class CommandCheck(Check):
    kind = "command"
    compares = True

    def __init__(self, command: str, seconds: float) -> None:
        self.name, self.seconds = command, seconds
        self._overran = ""

    def compare(self, output: Output, reference: Reference) -> Match:
        study = output.store.study
        key = [
            output.key,
            reference.output.started,
            self.name,
            named_files(self.name, study),
            code_stamp("answers"),
        ]
        try:
            said = cached(output.store, key, str, lambda: self._run(output, reference.output))
        except _NoVerdictError as error:
            return Match(unjudged=f"The check `{self._short}` {error}")
        if not said:
            return Match()
        return Match(Fault(f"Against {reference.whose}, the check `{self._short}` {said}"))

    @property
    def _short(self) -> str:
        words = " ".join(self.name.split())
        return words if len(words) <= 80 else f"{words[:79]}…"

    def _run(self, output: Output, reference: Output) -> str:
        """How it failed, or nothing."""
        if self._overran:
            raise _NoVerdictError(self._overran)
        with tempfile.TemporaryDirectory() as scratch:
            folders = {
                name: _plain_path(each.folder.absolute() / "run", Path(scratch, name.lower()))
                for name, each in (("RUN", output), ("REFERENCE", reference))
            }
            missing = Path(scratch, "missing")
            missing.touch()
            env = os.environ | folders | {"PERFSWEEP_MISSING": str(missing)}
            status, text = _bash(_PRELUDE + self.name, output.store.study, env, self.seconds)
            unknown = missing.read_text(errors="replace")[:200].partition("\n")[0]
        for name, folder in folders.items():
            text = text.replace(folder, f"${name}")
        lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
        words = f": {' / '.join(lines[-3:])[-400:].rstrip('.')}." if lines else ", and printed nothing."
        if status is None:
            self._overran = (
                f"did not end within {duration_words(self.seconds)}. Raise the experiment's `timeout`."
            )
            raise _NoVerdictError(self._overran)
        if unknown:
            raise _NoVerdictError(
                f"needs {unknown}, which was not found. Put it on the PATH, or give its path."
            )
        if status in (126, 127) or (status == 2 and re.search(r"bash: -c: |can't open file", text)):
            raise _NoVerdictError(f"could not start{words} Its paths start at the study's folder.")
        if status in (-signal.SIGKILL, 128 + signal.SIGKILL):
            raise _NoVerdictError("was killed, as happens when memory runs out. Run the study again.")
        return f"{exit_words(status)}{words}" if status else ""


def named_files(command: str, study: Path) -> dict[str, str]:
    """The scripts, programs and other files that a command names, each with a stamp of its content."""
    words = re.findall(r"""[^\s;|&<>()"'=`]+""", command)
    with contextlib.suppress(ValueError):
        words += shlex.split(command)
    stamps = {}
    for word in words:
        name = os.path.expandvars(word)
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            path = study / Path(name).expanduser()
            if path.is_file() or (path := Path(shutil.which(name) or study)).is_file():
                status = path.stat()
                is_small = status.st_size <= _HASHED_BYTES
                stamp = path.read_bytes() if is_small else f"{status.st_size} {status.st_mtime_ns}".encode()
                stamps[word] = hashlib.sha256(stamp).hexdigest()
    return stamps


def _plain_path(folder: Path, link: Path) -> str:
    """Through a link if the path has blanks or quotes, so that a bare $RUN works in any script."""
    if shlex.quote(str(folder)) == str(folder):
        return str(folder)
    link.symlink_to(folder.parent)
    return str(link / folder.name)


def _bash(script: str, folder: Path, env: dict[str, str], seconds: float) -> tuple[int | None, str]:
    """Its status, or None if it ran out of time; and the end of what it printed.

    execute.process would end every child of this process, which here may be Snakemake's jobs.
    """
    pipe = subprocess.PIPE
    with subprocess.Popen(["tail", "-c", str(_KEPT_BYTES)], stdin=pipe, stdout=pipe) as tail:
        process = subprocess.Popen(
            ["bash", "-c", script],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=tail.stdin,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        status, text = None, b""
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = process.wait(seconds)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        # A daemon that it started may hold the pipe open.
        with contextlib.suppress(subprocess.TimeoutExpired):
            text = tail.communicate(timeout=5)[0]
        tail.kill()
    return status, text.decode(errors="replace")
