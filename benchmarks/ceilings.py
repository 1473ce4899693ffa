"""Our ceiling programs against likwid-bench, a device-to-device copy and the GPU's data sheet."""

import ctypes
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import perfsweep
from benchmarks.rows import ROUNDS, Row
from perfsweep.hardware import Ceiling, Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.phrases import counted
from perfsweep.plan.detect import detect_cpu, detect_gpu, usable_cores
from perfsweep.readers.ceilings import read_ceilings
from perfsweep.table.chips import chip_of

SOURCES = Path(perfsweep.__file__).parent / "ceilings"
TARGET = 0.9
HOST_FLAGS = "-fopenmp -foffload=disable"
OPENACC_FLAGS = (
    "-DUSE_OPENACC -fopenacc -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80 -no-pie"
)
#: How long each likwid-bench kernel runs at scale 1.
LIKWID_SECONDS = 0.5


def rows(scale: float) -> list[Row]:
    return cpu_rows(scale) + gpu_rows()


def cpu_rows(scale: float) -> list[Row]:
    if not shutil.which("likwid-bench"):
        return []
    rounds = [_cpu_round(scale) for _ in range(ROUNDS)]
    return [sorted(same, key=lambda row: row.ratio)[ROUNDS // 2] for same in zip(*rounds, strict=True)]


def _cpu_round(scale: float) -> list[Row]:
    caches = detect_cpu().cache_bytes
    sizes = [str(caches.get(level, 0)) for level in ("l1", "l2", "l3")]
    ceilings, output = _measure("cpu.F90", HOST_FLAGS, sizes)
    working_sets = map(int, re.findall(r"bytes_each=(\d+)", output))
    return [_cpu_row(*measured, scale) for measured in zip(ceilings, working_sets, strict=True)]


def gpu_rows() -> list[Row]:
    gpu = detect_gpu(os.environ)
    if gpu is None or gpu.vendor != "nvidia":
        return []
    ours = {ceiling.name: ceiling.value for ceiling in _measure("gpu.F90", OPENACC_FLAGS, [])[0]}
    copy = _device_copy_rate()
    found = [
        Row(
            "GPU memory ceiling",
            ours["memory"] / 1e9,
            copy / 1e9,
            "GB/s",
            "device-to-device copy",
            at_least=TARGET,
        )
    ]
    if peak := chip_of(Hardware(gpu=gpu), Knowledge()).peaks.get("fp64"):
        found.append(
            Row("GPU fp64 ceiling", ours["fp64"] / 1e9, peak / 1e9, "GFLOP/s", "data sheet", at_least=TARGET)
        )
    return found


def _measure(source: str, flags: str, arguments: list[str]) -> tuple[list[Ceiling], str]:
    threads = {"OMP_NUM_THREADS": str(usable_cores()), "OMP_PLACES": "cores", "OMP_PROC_BIND": "close"}
    with tempfile.TemporaryDirectory() as folder:
        build = ["gfortran", "-O3", "-march=native", *flags.split(), str(SOURCES / source)]
        subprocess.run(build, cwd=folder, check=True)
        output = Path(folder, "output.txt")
        output.write_bytes(
            subprocess.check_output(["./a.out", *arguments], cwd=folder, env=os.environ | threads)
        )
        return read_ceilings(output).ceilings, output.read_text()


def _cpu_row(ceiling: Ceiling, bytes_each: int, scale: float) -> Row:
    """The baseline is the best of likwid-bench's like kernels, on the same cores and amount of data."""
    cores = ceiling.cores or 1
    features = Path("/proc/cpuinfo").read_text().split()
    vectors = next(
        (f"_{name.removesuffix('f')}" for name in ("avx512f", "avx", "sve") if name in features), ""
    )
    fused = "_fma" if "fma" in features else ""
    peaks = {"fp64": f"peakflops{vectors}{fused}", "fp32": f"peakflops_sp{vectors}{fused}"}
    if ceiling.name in peaks:
        kernels, field, unit = [peaks[ceiling.name]], "MFlops/s", "GFLOP/s"
    else:
        kernels, field, unit = [f"load{vectors}", f"update{vectors}"], "MByte/s", "GB/s"
    # The peakflops kernels do about four flops for each byte.
    work_in_a_pass = bytes_each * cores * (4 if ceiling.name in peaks else 1)
    passes = max(3, round(LIKWID_SECONDS * scale * ceiling.value / work_in_a_pass))
    rates = {kernel: _likwid_rate(kernel, field, bytes_each * cores, cores, passes) for kernel in kernels}
    best = max(rates, key=lambda kernel: rates[kernel])
    work = f"CPU {ceiling.name} ceiling, {counted(cores, 'core')}"
    note = "ours is the best of short trials, likwid-bench's the mean of one run"
    return Row(
        work, ceiling.value / 1e9, rates[best] / 1e9, unit, f"likwid-bench {best}", at_least=TARGET, note=note
    )


def _likwid_rate(kernel: str, field: str, size: int, cores: int, passes: int) -> float:
    command = ["likwid-bench", "-t", kernel, "-w", f"N:{size // 1000}kB:{cores}", "-i", str(passes)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return 1e6 * float(re.findall(rf"{field}:\s*(\S+)", output)[0])


def _device_copy_rate() -> float:
    """Bytes read and written in a second, through the driver, which needs no toolkit."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if status := getattr(driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with CUDA error {status}")

    context, source, target = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_uint64()
    size, copies = ctypes.c_size_t(2**30), 20
    call("cuInit", 0)
    call("cuCtxCreate_v2", ctypes.byref(context), 0, 0)
    call("cuMemAlloc_v2", ctypes.byref(source), size)
    call("cuMemAlloc_v2", ctypes.byref(target), size)
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(copies):
            call("cuMemcpyDtoD_v2", target, source, size)
        call("cuCtxSynchronize")
        seconds.append(time.perf_counter() - start)
    call("cuCtxDestroy_v2", context)
    return 2 * size.value * copies / min(seconds)
