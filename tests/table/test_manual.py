import re

from perfsweep.knowledge.library import Knowledge
from perfsweep.table.join import build_profile
from perfsweep.table.rows import COLUMNS
from tests.table import catalogue_page
from tests.table.made import counter_pass

TEXT, _, CATALOGUE = catalogue_page.PAGE.read_text().partition(catalogue_page.HEADING)


def test_the_manual_s_catalogue_is_up_to_date():
    assert catalogue_page.catalogue() == CATALOGUE, "Run `python -m tests.table.catalogue_page`."


def test_the_manual_names_the_table_s_columns_in_order():
    first_cells = " ".join(re.findall(r"(?m)^\| (`.*?) \|", TEXT))
    assert tuple(re.findall(r"`(\w+)`", first_cells)) == COLUMNS


def test_the_manual_s_own_metric_works(tmp_path):
    (tmp_path / "metrics.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", TEXT)[1])
    counted = counter_pass("step", 1, 1e-3, {"SQ_INSTS_SALU": 80, "SQ_WAVES": 10})
    (kernel,) = build_profile([counted], Knowledge(tmp_path)).of_kind("kernel")
    assert kernel.metrics["scalar_instructions_per_wave"] == 8
