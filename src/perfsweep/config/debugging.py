"""The environment of a debug run, and the part of it that a timed run must not have."""

from collections.abc import Mapping

from perfsweep.config.study import Layer

#: For every compiler. knowledge/compilers.yaml adds each vendor's own.
DEBUG_ENV = {
    "LIBOMPTARGET_INFO": "49",
    "LIBOMPTARGET_DEBUG": "1",
    "MPICH_ENV_DISPLAY": "1",
    "MPICH_VERSION_DISPLAY": "1",
    "OMP_NUM_THREADS": "1",
    "OMP_DISPLAY_ENV": "VERBOSE",
}
LAST_RESORT_ENV = {
    "MPICH_SINGLE_HOST_ENABLED": "0",
    "MPICH_SMP_SINGLE_COPY_MODE": "NONE",
    "MPICH_GPU_IPC_ENABLED": "0",
}
_SERIALISING = ("AMD_SERIALIZE_KERNEL", "AMD_SERIALIZE_COPY")


def debug_only(env: Mapping[str, str]) -> tuple[str, str, str] | None:
    """The first variable that would falsify a timing, with the cause and the switch to use instead."""
    for name, value in env.items():
        cause = f"{name}={value} distorts times, so it is refused in a timed run"
        if LAST_RESORT_ENV.get(name) == value.strip().upper():
            return name, cause, "`debug: true` with `debug_last_resort: true` sets it for an untimed run."
        if name in _SERIALISING and value.strip() not in ("", "0"):
            return name, cause, "`debug: true` sets it for an untimed run."
    return None


def refuse_debug_variables(layer: Layer) -> None:
    if found := debug_only(layer.values.get("env", {})):
        name, cause, switch = found
        raise layer.error(("env", name), cause, f"Remove it; {switch}")
