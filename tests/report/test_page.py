"""A report with every section, whose names are full of markup, as a browser and other readers see it."""

import io
import os
import shutil
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from perfsweep.collect.costs import Calls, Cost, Site
from perfsweep.collect.run import Figure, PastTiming, ToolOutcome
from perfsweep.readers.records import Record
from perfsweep.report.blocks import Fold, Page, Section, Table, TextSpan
from perfsweep.report.pages import write_page
from perfsweep.table.profile import Profile, Region
from tests.report.studies import chrome_trace, counted, divergent, kernel, on_gpu, read_csv, timed, write
from tests.tools import need

MARKUP = "=1+1 <img src=x onerror=alert(1)> | *a* [b](c) `d` $e^$"
CRAY = "flux$dyn_$ck_L4_1"
SOURCE = """module dyn
contains
subroutine flux
!$acc parallel loop
do i = 1, n ! </pre><b>
end do
end subroutine
end module
"""
SECTIONS = """setups problems changes scaling breakdown timelines roofline findings patterns kernels details
calls throughput balance movement energy history provenance"""


def gpu_runs(folder):
    (folder / "dyn.f90").write_text(SOURCE)
    before = on_gpu(
        2, divergent(CRAY, 1.5), kernel(MARKUP, 0.02), kernel("tiny", 9e-4), source_folder=str(folder)
    )
    before.timed.gpu_energy_joules = [200, 210, 205]
    before.context.provenance = {"command": MARKUP}
    before.profile.readings += chrome_trace(folder / "trace.json", (MARKUP, 0, 10), (CRAY, 5, 20)).readings
    before.profile.remarks = [
        Record("remark", "", "", None, location="dyn.f90:5", detail="loop <b>partitioned</b>")
    ]
    before.profile.movements = [
        Record("transfer", "h", "", 8e6, metric="bytes", label="host to device", detail=MARKUP)
    ]
    after = on_gpu(0.5, counted(CRAY, 0.2, 1.5e12, 9e10), experiment="tuned", before=before.id)
    return [before, after]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study")
    loads = {"useful_time": {"thread 0": 5, "thread 1": 3}}
    sampled = Profile(
        [Region("program", "", "", metrics={"sampled_time": 10, "openmp_wait_time": 2}, workers=loads)]
    )
    history = [PastTiming("2026-01-05T10:00:00Z", "0123456789", commit, [8, 8.1]) for commit in ("$a^$", "b")]
    paths = [(Site("main"), Site(name)) for name in ("dyn::advect", MARKUP)]
    calls = Calls([Cost(path, "own", "", "loop", 4) for path in paths])
    (folder / "perf.log").write_text("No counters.\n")
    runs = [
        timed(
            "cpu_serial",
            8,
            history=history,
            calls=calls,
            simulated_seconds=86400,
            figures={MARKUP: Figure([1.0], MARKUP)},
        ),
        timed("cpu_parallel", 5, threads=2, profile=sampled),
        timed(MARKUP, 7, tools=[ToolOutcome("perf", "failed", "It stopped.", str(folder / "perf.log"))]),
        timed(
            "gpu_parallel",
            0,
            status="failed",
            reason=MARKUP,
            log="javascript:alert(1)",
            log_tail="\x1b[31m</pre>```",
        ),
        *gpu_runs(folder),
    ]
    write(runs, folder / "results")
    return folder / "results"


@pytest.fixture(scope="module")
def browser():
    program = need("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as driver:
        options = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        chromium = driver.chromium.launch(
            executable_path=program, args=options, chromium_sandbox=os.geteuid() != 0
        )
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser, results):
    """Fails the test if the page logs or throws anything, or asks for anything but itself."""
    tab = browser.new_page(viewport={"width": 1280, "height": 800})
    address, events = (results / "report.html").as_uri(), []
    for name in ("console", "pageerror", "dialog"):
        tab.on(name, lambda event: events.append(str(event)))
    tab.on(
        "request", lambda request: request.url.startswith((address, "data:")) or events.append(request.url)
    )
    tab.goto(address)
    yield tab
    tab.close()
    assert events == []


def test_every_section_and_chart_shows_and_nothing_sticks_out(page):
    assert {f"#{name}" for name in SECTIONS.split()} <= set(
        page.eval_on_selector_all("nav a", "all => all.map(a => a.hash)")
    )
    assert page.evaluate(
        "document.images.length >= 8 && [...document.images].every(image => image.naturalWidth)"
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not page.locator("#kernels .table, #changes .table").evaluate_all(
        "all => all.some(table => table.scrollWidth > table.clientWidth)"
    )


def test_every_link_leads_to_a_part_of_the_page_or_to_a_file(page):
    links = page.eval_on_selector_all("a", "all => all.map(a => [a.protocol, a.hash])")
    assert {protocol for protocol, _ in links} == {"file:"}
    assert all(page.locator(anchor).count() == 1 for anchor in {anchor for _, anchor in links if anchor})


def test_a_table_sorts_by_value_and_not_by_text(page):
    table = page.locator("#kernels table", has_text="Each call")
    table.get_by_role("button", name="Time", exact=True).click()
    times = table.locator("tbody td:nth-child(4)")
    assert times.all_inner_texts() == ["4.00 s", "4.00 s", "1.50 s", "200 ms", "20.0 ms", "900 µs"]
    table.get_by_role("button", name="Time").click()
    assert times.all_inner_texts() == ["900 µs", "20.0 ms", "200 ms", "1.50 s", "4.00 s", "4.00 s"]


def test_a_finding_leads_to_its_kernel_with_source_remarks_and_metrics(page):
    assert not page.locator("#details mark").is_visible()
    page.locator("#advice a").first.click()
    detail = page.locator("details:target")
    assert detail.locator("mark").inner_text().split() == ["4", "!$acc", "parallel", "loop"]
    assert 0 <= round(detail.bounding_box()["y"]) < 800
    assert all(
        text in detail.inner_text() for text in (CRAY, "! </pre><b>", "loop <b>partitioned</b>", "Remedy:")
    )
    assert "AMD: VALUUtilization" in detail.get_by_text("Active lanes", exact=True).get_attribute("title")


def test_printing_unfolds_the_detail(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0


def test_back_returns_to_the_link(page):
    link = page.locator("#kernels tbody a").first
    link.scroll_into_view_if_needed()
    before = page.evaluate("scrollY")
    link.click()
    page.wait_for_function("before => Math.abs(scrollY - before) > 100", arg=before)
    page.go_back()
    page.wait_for_function("before => Math.abs(scrollY - before) < 5", arg=before, timeout=5000)


def test_a_phone_has_navigation_legible_charts_and_each_rows_name(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.locator("nav a[href='#kernels']").click()
    assert page.locator("nav").bounding_box()["y"] == 0
    assert page.locator("figure img").first.bounding_box()["width"] >= 700
    table = page.locator("#kernels .table", has_text="Each call").first
    table.scroll_into_view_if_needed()
    assert table.evaluate("table => { table.scrollLeft = 300; return table.scrollLeft }") > 100
    assert 0 <= table.locator("tbody td").first.bounding_box()["x"] < 30


def test_on_a_phone_each_call_shows_its_name_beside_its_times(page):
    page.set_viewport_size({"width": 390, "height": 800})
    boxes = page.locator("#calls .tree .row span:not(:empty)").evaluate_all(
        "all => all.map(each => [each.getBoundingClientRect().right, each.clientWidth, each.className])"
    )
    assert len(boxes) > 10 and max(right for right, _, _ in boxes) <= 390
    assert min(width for _, width, kind in boxes if kind == "name") > 300


def test_on_a_laptop_a_table_with_many_columns_keeps_its_last(browser, tmp_path, blank_charts):
    name = TextSpan("ocean_dynamics::vertical_advection_of_tracers")
    row = [name, "dynamics_vertical.F90:1200", *[TextSpan("2.91 ms to 5.70 ms", value=1)] * 8]
    table = Table(["Routine", "Loop", *["Whole run so far"] * 8], [row])
    write_page(
        Page("", "", [], [Section("plan", "Plan", [table, Fold(["More"], [table])])]), tmp_path, "wide"
    )
    tab = browser.new_page(viewport={"width": 1300, "height": 800})
    tab.goto((tmp_path / "wide.html").as_uri())
    tab.locator("summary").click()
    fits = "[...document.querySelectorAll('.table')].every(each => each.scrollWidth <= each.clientWidth)"
    assert tab.wait_for_function(fits, timeout=5000)
    tab.close()


def test_a_mailed_report_holds_its_logs_and_links_to_no_other_file(browser, results, tmp_path):
    tab = browser.new_page()
    tab.goto(Path(shutil.copy(results / "report.html", tmp_path)).as_uri())
    assert tab.locator("a:not([href^='#'])").count() == 0
    for link, end in zip(
        tab.locator("#trust a", has_text="Log").all(), ("No counters.", "</pre>```"), strict=True
    ):
        link.click()
        assert end in tab.locator("details:target pre").inner_text()
    tab.close()


def test_in_its_folder_the_report_links_to_the_files_there(page, results):
    links = page.eval_on_selector_all("a:not([href^='#'])", "all => all.map(a => a.pathname)")
    assert {".csv", ".svg", ".json"} <= {suffix for link in links for suffix in Path(link).suffixes}
    assert all(Path(unquote(link)).is_file() for link in links)


def test_the_first_printed_page_holds_the_verdict(page):
    first = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages[0].extract_text()
    assert "is fastest" in " ".join(first.split())


def test_the_filter_keeps_the_rows_with_every_word(page):
    table = page.locator("#patterns .table").first
    table.scroll_into_view_if_needed()
    everything = table.locator("tbody tr:visible").count()
    page.locator("#patterns input").first.fill("IMBALANCE load")
    assert table.locator("tbody tr:visible").count() == 1 < everything


def test_a_dark_system_gets_light_text_on_a_dark_page(page):
    page.emulate_media(color_scheme="dark")
    paper, ink = (
        page.evaluate(f"+getComputedStyle(document.body).{name}.match(/\\d+/)[0]")
        for name in ("backgroundColor", "color")
    )
    assert paper < 60 and ink > 200


def test_the_call_tree_folds(page):
    advect = page.locator("#calls .tree").get_by_text("dyn::advect")
    assert advect.is_visible() and page.locator("#calls .flames span[title^='dyn::advect']").is_visible()
    page.locator("#calls .tree summary").first.click()
    assert not advect.is_visible()


def test_names_stay_text_in_html(page):
    assert MARKUP in page.locator("#trust").inner_text()
    assert page.locator("b, img:not([src^='data:'])").count() == 0


def test_names_stay_text_in_markdown(results):
    tokens = MarkdownIt("commonmark").enable("table").parse((results / "report.md").read_text())
    inlines = [child for token in tokens for child in token.children or []]
    assert not {token.type for token in (*tokens, *inlines)} & {
        "html_block",
        "html_inline",
        "em_open",
    }
    assert MARKUP in [token.content for token in inlines]
    assert "d" not in [token.content for token in inlines]
    assert "c" not in [token.attrs.get("href") for token in inlines]


def test_names_stay_text_in_charts(results):
    def texts(pattern):
        return " ".join(
            text for path in results.glob(pattern) for text in ElementTree.parse(path).getroot().itertext()
        )

    assert CRAY in texts("charts/roofline-*.svg")
    assert "$a^$" in texts("charts/history-*.svg")
    assert all(
        path.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for path in results.glob("charts/*.svg")
    )


def test_no_csv_cell_is_a_formula(results):
    cells = {
        cell for path in results.rglob("*.csv") for row in read_csv(path) for cell in (*row, *row.values())
    }
    assert f"'{MARKUP}" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_200_variants_and_2000_kernels_fit_in_10_mb(tmp_path, blank_charts):
    runs = [
        on_gpu(1, *(divergent(f"module_{n}::routine_{k}:{n}", 0.09) for k in range(10)), experiment=f"e{n}")
        for n in range(200)
    ]
    write(runs, tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert len(page.encode()) + 100_000 * len(blank_charts) < 10_000_000
    assert all(f">module_{n}::routine_9:{n}<" in page for n in range(200))
