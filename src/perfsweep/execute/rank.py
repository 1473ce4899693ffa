"""Starts one rank's command, times it, and writes down where it ran.

The clock runs here, so the start of srun or mpirun is never part of a time. This file is run as a script,
with nothing but the standard library: a program's peak memory cannot read lower than its parent's size.
"""

import _thread
import json
import os
import signal
import sys
import time


def _number(variables: list[str]) -> int:
    return next((int(os.environ[name]) for name in variables if name in os.environ), 0)


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _spawn(command: list[str], stdin: str) -> int:
    actions = [(os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0)]
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    return os.posix_spawnp(command[0], command, os.environ, file_actions=actions, setsigdef=ignored_by_python)


def main(folder: str) -> int:
    with open(f"{folder}/launch.json") as file:  # noqa: PTH123
        launch = json.load(file)
    rank = _number(launch["rank_variables"])
    own = launch["ranks"].get(str(rank), launch["others"])
    os.environ.update(launch["env"] | own["env"])
    variable = launch["gpu_variable"]
    listed = os.environ.get(variable)
    devices = listed.split(",") if listed is not None else list(map(str, range(launch["gpus"])))
    if launch["gpu_per_rank"] and len(devices) > 1:
        os.environ[variable] = devices[_number(launch["place_variables"]) % len(devices)]
    if launch["cpus"]:
        os.sched_setaffinity(0, launch["cpus"])
    if launch["lifeline"]:
        _thread.start_new_thread(_end_with_parent, ())

    start = time.perf_counter()
    try:
        _, wait_status, usage = os.wait4(_spawn(own["command"], launch["stdin"]), 0)
    except OSError as error:
        print(f"cannot start {own['command'][0]}: {error.strerror}", file=sys.stderr)
        return 127
    seconds = time.perf_counter() - start

    status = os.waitstatus_to_exitcode(wait_status)
    report = {
        "rank": rank,
        "status": status,
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_memory_bytes": usage.ru_maxrss * 1024,
        "host": os.uname().nodename,
        "cpus": sorted(os.sched_getaffinity(0)),
        "gpus": os.environ.get(variable),
    }
    with open(f"{folder}/rank-{rank}.json", "w") as file:  # noqa: PTH123
        json.dump(report, file)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
