"""The energy counters of GPUs: NVIDIA's through NVML, and AMD's through ROCm SMI."""

import ctypes
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class NvidiaMeter:
    """Reads the first `count` GPUs of those that `visible` lists."""

    def __init__(self, visible: str | None, count: int) -> None:
        import pynvml  # Only GPU jobs pay for the import.

        self.nvml = pynvml
        self.devices: list[Any] = []
        try:
            pynvml.nvmlInit()
            names = (
                visible.split(",") if visible is not None else map(str, range(pynvml.nvmlDeviceGetCount()))
            )
            self.devices = [
                pynvml.nvmlDeviceGetHandleByIndex(int(name))
                if name.isdigit()
                else pynvml.nvmlDeviceGetHandleByUUID(name)
                for name in list(names)[:count]
            ]
        except pynvml.NVMLError:
            self.devices = []

    def joules(self) -> float | None:
        """Since the driver was loaded. None where NVML does not offer it."""
        try:
            readings = [
                float(self.nvml.nvmlDeviceGetTotalEnergyConsumption(device)) for device in self.devices
            ]
        except self.nvml.NVMLError:
            return None
        return sum(readings) / 1000 if readings else None


class AmdMeter:
    """The same for AMD. Of the two chips of an MI250X, only the first reports, and for both."""

    def __init__(self, visible: str | None, count: int, env: Mapping[str, str]) -> None:
        names = visible.split(",") if visible is not None else map(str, range(count))
        self.devices = [int(name) for name in names if name.isdigit()][:count]
        try:
            self.smi = ctypes.CDLL(str(Path(env.get("ROCM_PATH", "/opt/rocm"), "lib", "librocm_smi64.so")))
            self.devices *= self.smi.rsmi_init(ctypes.c_uint64(0)) == 0
        except (OSError, AttributeError):
            self.devices = []

    def joules(self) -> float | None:
        ticks, microjoules, moment = ctypes.c_uint64(), ctypes.c_float(), ctypes.c_uint64()
        results = ctypes.byref(ticks), ctypes.byref(microjoules), ctypes.byref(moment)
        readings = [
            ticks.value * microjoules.value / 1e6
            for device in self.devices
            if self.smi.rsmi_dev_energy_count_get(device, *results) == 0
        ]
        return sum(readings) or None
