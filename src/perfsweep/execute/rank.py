"""Starts one rank's command, times it, and writes down where it ran.

The clock runs here, so the start of srun or mpirun is never part of a time. This file is run as a script,
with nothing but the standard library: a program's peak memory cannot read lower than its parent's size.
"""

import _thread
import json
import os
import resource
import select
import signal
import sys
import time

_FIRST_LOOK, _LONGEST_PAUSE = 0.005, 10.0
#: For the other end of a pipe to finish after the program.
_LINGERING = 0.05
#: MPI libraries, profilers and scripts start these, and they end in their own time.
_HELPERS = ("tee", "orted", "prte", "hydra", "mpiexec", "nsys", "nvidia-cuda-mps", "likwid-access")


def _number(variables: list[str]) -> int:
    return next((int(os.environ[name]) for name in variables if name in os.environ), 0)


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def node_joules(path: str = "/sys/cray/pm_counters/energy") -> float:
    """Since the node started, as in `2041958 J 1677150000000000 us`. 0 on any machine but a Cray."""
    words = _read(path).split()
    return float(words[0]) if words[1:2] == ["J"] else 0.0


def _listed(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _watch(process: int, cpus: set[int], seen: dict[str, int], libraries: set[str]) -> None:
    """Notes the program's threads and libraries: some ten looks in its first second, and then ever fewer."""
    os.sched_setaffinity(0, cpus)
    pause = _FIRST_LOOK
    while True:
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE)
        tree, threads = [str(process)], 0
        for member in tree:
            tasks = _listed(f"/proc/{member}/task")
            threads += len(tasks)
            tree += _read(f"/proc/{member}/task/{member}/children").split()
            mapped = (line.split(None, 5)[-1] for line in _read(f"/proc/{member}/maps").splitlines())
            libraries.update([path for path in mapped if path.endswith(".so") or ".so." in path])
        seen["threads"] = max(seen["threads"], threads)


def _left_running(pipe: int) -> list[str]:
    """Whatever the program started has inherited the pipe's other end."""
    if select.select([pipe], [], [], _LINGERING)[0]:
        return []
    end, names = os.readlink(f"/proc/self/fd/{pipe}"), []
    for process in filter(str.isdigit, _listed("/proc")):
        try:
            held = (os.readlink(f"/proc/{process}/fd/{name}") for name in _listed(f"/proc/{process}/fd"))
            if int(process) != os.getpid() and end in held:
                names.append(_read(f"/proc/{process}/comm").strip())
        except OSError:
            continue
    return [name for name in names if name and not name.startswith(_HELPERS)]


def _spawn(command: list[str], env: dict[str, str], stdin: str) -> int:
    actions = [(os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0)]
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    return os.posix_spawnp(command[0], command, env, file_actions=actions, setsigdef=ignored_by_python)


def _in_memory(name: str) -> str:
    """The path of a new file that lasts as long as this process."""
    return f"/proc/{os.getpid()}/fd/{os.memfd_create(name)}"


def _bare_environment(names: list[str]) -> dict[str, str]:
    """For a tool that records its own. The rest wait in a script, which leaves alone what the tool sets."""
    kept = {name: os.environ[name] for name in names if name in os.environ}
    script = _in_memory("environment")
    with open(script, "w", errors="surrogateescape") as file:
        for name, value in os.environ.items():
            if name not in kept and name.isascii() and name.isidentifier():
                quoted = value.replace("'", "'\\''")
                file.write(f"[ \"${{{name}+set}}\" ] || export {name}='{quoted}'\n")
    return kept | {"PERFSWEEP_ENVIRONMENT": script}


def _raise_stack(wanted: str) -> str:
    """To `wanted` kB, or as far as allowed. OpenMP moves large local arrays there."""
    most = resource.getrlimit(resource.RLIMIT_STACK)[1]
    size = int(wanted) * 1024 if wanted.isdigit() else most
    size = size if most == resource.RLIM_INFINITY else min(size, most)
    resource.setrlimit(resource.RLIMIT_STACK, (size, most))
    return "unlimited" if size == resource.RLIM_INFINITY else str(size // 1024)


def _restore_environment() -> None:
    """Ours had to be there for Python to start."""
    for name in ("LD_LIBRARY_PATH", "PYTHONHOME"):
        os.environ.pop(name, None)
        if own := os.environ.pop(f"PERFSWEEP_{name}", ""):
            os.environ[name] = own


def _start_near(groups: list[list[int]], gpu: int) -> None:
    """The first thread drives the GPU, so it takes the first of that GPU's cores."""
    allowed = os.sched_getaffinity(0)
    cores = [core for group in (groups[gpu % len(groups)], *groups) for core in group if core in allowed]
    if len(places := dict.fromkeys(cores)) >= int(os.environ["OMP_NUM_THREADS"]):
        os.environ["OMP_PLACES"] = ",".join(f"{{{core}}}" for core in places)


def main(folder: str) -> int:
    with open(f"{folder}/launch.json") as file:
        launch = json.load(file)
    rank = _number(launch["rank_variables"])
    own = launch["ranks"].get(str(rank), launch["others"])
    _restore_environment()
    stack = _raise_stack(launch["stack"])
    os.environ.update(launch["env"] | own["env"])
    variable = launch["gpu_variable"]
    listed = os.environ.get(variable)
    devices = listed.split(",") if listed is not None else list(map(str, range(launch["gpus"])))
    if launch["gpu_per_rank"] and len(devices) > 1:
        os.environ[variable] = devices[_number(launch["place_variables"]) % len(devices)]
    if launch["near_cores"]:
        first = os.environ.get(variable, "0").partition(",")[0]
        _start_near(launch["near_cores"], int(first) if first.isdigit() else 0)
    everywhere = os.sched_getaffinity(0)
    if launch["cpus"]:
        os.sched_setaffinity(0, launch["cpus"])
    if launch["lifeline"]:
        _thread.start_new_thread(_end_with_parent, ())
    pipe, inherited = os.pipe()
    # Out of the way of the low numbers that scripts redirect.
    passed = os.dup2(inherited, 191)
    os.close(inherited)
    seen, libraries = {"threads": 0}, set[str]()
    notes = _in_memory("opened") if launch["notes_variable"] else ""
    if notes:
        os.environ[launch["notes_variable"]] = notes
    is_bare = launch["tool_variables"] and own is not launch["others"]
    env = _bare_environment(launch["tool_variables"]) if is_bare else dict(os.environ)
    # A core file holds the environment, and a failed run's files are kept.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))

    joules = node_joules()
    start = time.perf_counter()
    try:
        process = _spawn(own["command"], env, launch["stdin"])
    except OSError as error:
        print(f"cannot start {own['command'][0]}: {error.strerror}", file=sys.stderr)
        return 127
    _thread.start_new_thread(
        _watch, (process, everywhere - set(launch["cpus"]) or everywhere, seen, libraries)
    )
    os.waitid(os.P_PID, process, os.WEXITED | os.WNOWAIT)
    seconds = time.perf_counter() - start
    ended = time.time()
    joules = node_joules() - joules if joules else 0.0
    scheduled = _read(f"/proc/{process}/schedstat").split()
    _, wait_status, usage = os.wait4(process, 0)
    os.close(passed)

    status = os.waitstatus_to_exitcode(wait_status)
    report = {
        "rank": rank,
        "status": status,
        "seconds": seconds,
        "ended": ended,
        "stack": stack,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "system_seconds": usage.ru_stime,
        "page_faults": usage.ru_minflt + usage.ru_majflt,
        "first_thread_seconds": int(scheduled[0]) / 1e9 if scheduled else 0.0,
        "peak_memory_bytes": usage.ru_maxrss * 1024,
        "node_joules": joules,
        "host": os.uname().nodename,
        "cpus": sorted(os.sched_getaffinity(0)),
        "gpus": os.environ.get(variable),
        "delayed_seconds": int(scheduled[1]) / 1e9 if scheduled else 0.0,
        "threads": seen["threads"],
        "libraries": sorted(libraries.copy()),
        "left_running": _left_running(pipe),
    }
    with open(f"{folder}/rank-{rank}.json", "w") as file:
        json.dump(report, file)
    if notes:
        with open(notes, "rb") as memory, open(f"{folder}/opened-{rank}", "wb") as copy:
            copy.write(memory.read())
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
