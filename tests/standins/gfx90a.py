"""The counters of the made-up MI250X, for one launch."""

import collections
import csv

from device import BLOCK_THREADS, BLOCKS, refuse

LIMITS = {"SQ": 8, "TCC": 4, "TCP": 4, "GDS": 4, "TA": 2, "TD": 2, "SPI": 2, "GRBM": 2, "CPC": 2, "CPF": 2}
#: Any other counter reads 0.
COUNTS = {
    "GRBM_COUNT": 1_000_000,
    "GRBM_GUI_ACTIVE": 900_000,
    "SQ_WAVES": BLOCKS * BLOCK_THREADS // 64,
    "SQ_WAVE_CYCLES": 500_000_000,
    "SQ_INSTS_VALU": 409_600,
    "SQ_INSTS_SALU": 8_192,
    "SQ_INSTS_VALU_FMA_F64": 100_000,
    "SQ_ACTIVE_INST_VALU": 400_000,
    # A quarter of the lanes work.
    "SQ_THREAD_CYCLES_VALU": 400_000 * 16,
    "TCC_HIT_sum": 30_000,
    "TCC_MISS_sum": 10_000,
    "TCC_EA_RDREQ_sum": 31_250,
    "TCC_EA_WRREQ_sum": 31_250,
    "TCC_EA_WRREQ_64B_sum": 31_250,
}


def check_limits(counters, complaint):
    bases = {name.removesuffix("_sum").removesuffix("_max").removesuffix("_avr") for name in counters}
    used = collections.Counter(name.partition("_")[0] for name in bases)
    if any(count > LIMITS.get(block, count) for block, count in used.items()):
        refuse(complaint)


def write_csv(path, header, rows):
    with open(path, "w", newline="") as file:  # noqa: PTH123
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows([header.split(), *rows])
