"""The order of the advice, and whether it speaks of what the account shows."""

import pytest

from perfsweep.readers.records import Reading
from tests.diagnosis.made import gpu_run, timeline
from tests.report.studies import cost, divergent, kernel, on_gpu, timed, with_stacks, write
from tests.report.tables import read_page
from tests.table.made import H200, records

pytestmark = pytest.mark.usefixtures("blank_charts")
LAUNCH = "GOACC_parallel_keyed"


def page_of(folder, *runs):
    write(list(runs), folder)
    return read_page(folder / "report.html")


def advice(page):
    return [item.text for item in page.part("advice").all("li")]


def short_launches(opening):
    """As gfortran's port of the example runs on a small grid."""
    kernels = [kernel(f"loop_{n}:10", 0.004, calls=1000) for n in range(7)]
    costs = [cost("step", 0.03, "gpu_wait", LAUNCH), cost("step", 0.1, "gpu_launch", LAUNCH)]
    costs += [cost("step", 0.2, "gpu_allocation", LAUNCH), cost("", opening, "gpu_setup", phase="start-up")]
    return with_stacks(on_gpu(1, *kernels), *costs)


def test_advice_below_one_that_promises_less_says_why(tmp_path):
    page = page_of(tmp_path, short_launches(0.67))
    first, second = advice(page)
    assert (
        "Many short launches" in first
        and "at most 33% of the run (100% of the time loop)" in first
        and "later" not in first
    )
    assert "at most 67%" in second and second.endswith(
        "It comes later because a longer run dilutes start-up."
    )
    rows = next(page.part("findings").tables())
    assert ["comes later" in row["Evidence"] for row in rows] == [False, True]


def test_advice_for_a_slower_variant_says_that(tmp_path):
    slower = with_stacks(timed("cpu_serial", 1), cost("save", 9, "io"), cost("step", 1))
    first, second = advice(page_of(tmp_path, slower, on_gpu(1, divergent("flux", 0.3))))
    assert first.startswith("Idle lanes")
    assert second.endswith("It comes later because this variant is not the best of its kind.")


def test_otherwise_the_gains_fall_and_nothing_needs_explaining(tmp_path):
    costs = [cost("save", 2, "io"), cost("step", 5, "page_fault"), cost("step", 3)]
    items = advice(page_of(tmp_path, with_stacks(timed("cpu_serial", 1), *costs)))
    assert [item.split()[0] for item in items] == ["Page", "I/O"]
    assert "later" not in "".join(items)


def long_kernel(*costs):
    return with_stacks(on_gpu(1, kernel("flux:10", 4, calls=50)), cost("step", 4, "gpu_wait", LAUNCH), *costs)


def only_traced():
    trace = timeline({"flux": (90, 4)}, gpu_busy_time=4, gpu_span=10, kernel_span=10)
    calls = {"cuMemAlloc_v2": {"time": 6, "calls": 900}, "cuStreamSynchronize": {"time": 4, "calls": 90}}
    rows = [row for name, metrics in calls.items() for row in records("api", name, metrics)]
    return gpu_run(Reading("nsys", trace.records + rows, has_timeline=True), hardware=H200, times=[10] * 3)


@pytest.mark.parametrize(
    "run",
    [
        short_launches(0.01),
        long_kernel(cost("step", 6, "gpu_allocation", LAUNCH)),
        long_kernel(cost("step mix", 6, "gpu_allocation", "GOACC_data_start")),
        long_kernel(
            *(
                cost("halo", t, cause, "GOACC_data_start")
                for cause, t in [("gpu_allocation", 6), ("gpu_copy", 1)]
            )
        ),
        only_traced(),
    ],
    ids=["short launches", "long launches", "work arrays", "mapped arrays", "no stacks"],
)
def test_time_in_allocating_gpu_memory_is_named_by_the_first_advice(tmp_path, run):
    page = page_of(tmp_path, run)
    assert "% allocating GPU memory" in page.part("time").text
    assert "allocat" in advice(page)[0] and "GPU memory" in advice(page)[0]
