"""The energy counters of NVIDIA GPUs."""

from typing import Any


class EnergyMeter:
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
