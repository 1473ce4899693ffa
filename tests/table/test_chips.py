import pytest

from perfsweep.hardware import Cpu, Gpu, Hardware
from perfsweep.table.chips import chip_of, data_sheet_ceilings
from tests.table.made import KNOWLEDGE, MI300A

GIB = 2**30


@pytest.mark.parametrize(
    ("gpu", "model"),
    [
        (Gpu(model="NVIDIA H100 80GB HBM3"), "H100 SXM"),
        (Gpu(model="NVIDIA H100", memory_bytes=63 * GIB), "H100 64 GB"),
        (Gpu(model="NVIDIA H100"), ""),
        (Gpu(model="NVIDIA H100 80GB HBM3 MIG 3g.40gb", compute_units=60), ""),
        (Gpu(model="NVIDIA H100 PCIe"), "H100 PCIe"),
        (Gpu(model="NVIDIA H200", architecture="sm_90"), "H200 SXM"),
        (Gpu(model="NVIDIA GH200 120GB"), "GH200 HBM3"),
        (Gpu(model="NVIDIA A100-SXM4-40GB"), "A100 40 GB"),
        (Gpu(model="NVIDIA A100-SXM4-80GB"), "A100 SXM 80 GB"),
        (Gpu(model="NVIDIA A100 80GB PCIe"), "A100 PCIe 80 GB"),
        (Gpu(model="NVIDIA A100-SXM-64GB"), "A100 64 GB"),
        (Gpu(model="NVIDIA RTX A1000"), ""),
        (Gpu(model="AMD Instinct MI250X / MI250", compute_units=104), "MI250 or MI210"),
        (Gpu(architecture="gfx90a:sramecc+:xnack-", compute_units=110), "MI250X"),
        (Gpu(architecture="gfx90a"), ""),
        (Gpu(architecture="sm_90", compute_units=114), ""),
    ],
)
def test_a_gpu_has_a_model_only_if_just_one_fits(gpu, model):
    chip = chip_of(Hardware(gpu=gpu), KNOWLEDGE)
    assert (chip.model, bool(chip.peaks)) == (model, bool(model))


def test_dies_follow_from_the_compute_units():
    assert chip_of(MI300A, KNOWLEDGE).constants["dies"] == 6


def test_data_sheet_ceilings_say_so_and_cover_each_number_of_sockets():
    hardware = Hardware(Cpu("AMD EPYC 7763 64-Core Processor", sockets=2), Gpu(model="MI250X"))
    ceilings = data_sheet_ceilings(hardware, KNOWLEDGE)
    memory = [
        (ceiling.device, ceiling.cores, ceiling.value) for ceiling in ceilings if ceiling.name == "memory"
    ]
    assert memory == [("gpu", None, 1.6384e12), ("cpu", 64, 204.8e9), ("cpu", 128, 409.6e9)]
    assert {ceiling.origin for ceiling in ceilings} == {"data sheet"}
