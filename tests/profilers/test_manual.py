import re
from pathlib import Path

import pytest

from perfsweep.knowledge.library import Knowledge, load_schema
from perfsweep.profilers.registry import PROFILERS

DOCS = Path(__file__).parents[2] / "docs"
OPTIONS = load_schema("profiler_options")["properties"]


def test_every_profiler_has_a_schema_for_its_options():
    assert OPTIONS.keys() == PROFILERS.keys()


def test_the_manual_lists_exactly_the_options_of_each_profiler():
    documented = {}
    for section in (DOCS / "profilers.md").read_text().split("\n## ")[2:]:
        names = tuple(section.partition("\n")[0].split(", "))
        documented[names] = set(re.findall(r"(?m)^\| `(\w+)` \|", section))
    assert {name for names in documented for name in names} == PROFILERS.keys()
    for names, options in documented.items():
        assert options == {option for name in names for option in OPTIONS[name]["properties"]}


@pytest.mark.parametrize("name", Knowledge().topic("compilers"))
def test_the_manual_gives_each_compilers_timed_and_debug_flags(name):
    entry = Knowledge().topic("compilers")[name]
    timed, debug = re.findall(rf"(?m)^\| `{name}` \|.*", (DOCS / "compilers.md").read_text())
    assert f"`{entry['optimise']}`" in timed and f"`{entry['debug']['flags']}`" in debug


def test_the_manuals_override_loads(tmp_path):
    example = re.findall(r"(?s)```yaml\n(.*?)```", (DOCS / "compilers.md").read_text())[-1]
    (tmp_path / "compilers.yaml").write_text(example)
    compilers = Knowledge(tmp_path).topic("compilers")
    assert (compilers["gfortran"]["command"], compilers["gfortran"]["optimise"]) == ("gfortran-14", "-O3 -g")
    assert compilers["armflang"]["host"]["serial"] == ""
