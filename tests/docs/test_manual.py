"""The manual's tables, examples, commands and links."""

import re
import shlex

import pytest

from perfsweep import limits
from perfsweep.cli.main import main
from perfsweep.config.study import runs_schema
from perfsweep.knowledge.document import read_document
from tests.docs.reference import DOCS, PAGES, rendered

EVERY_PAGE = sorted(
    [DOCS.parent / "README.md", *DOCS.glob("*.md"), *DOCS.parent.glob("examples/*/README.md")]
)
each_page = pytest.mark.parametrize("page", EVERY_PAGE, ids=lambda page: str(page.relative_to(DOCS.parent)))


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


@pytest.mark.parametrize("name", PAGES)
def test_the_key_tables_are_the_schemas(name):
    text = (DOCS / name).read_text()
    assert rendered(text) == text, "Run `python -m tests.docs.reference`."


@each_page
def test_examples_of_runs_yaml_meet_its_schema(page, tmp_path):
    schema = runs_schema() | {"required": []}
    for text in blocks(page, "yaml"):
        (tmp_path / "runs.yaml").write_text(text)
        document = read_document(tmp_path / "runs.yaml", schema)
        if set(document.data) & set(schema["properties"]) - {"setups"}:
            document.validate(schema)


@each_page
def test_commands_have_only_options_that_exist(page, capsys):
    inline = re.findall(r"`perfsweep ([a-z][^`]*)`", page.read_text())
    for words in [*inline, *re.findall(r"(?m)^perfsweep (.*)", "".join(blocks(page, "sh")))]:
        command, *arguments = shlex.split(words, comments=True)
        with pytest.raises(SystemExit, match="0"):
            main([command, "--help"])
        offered = capsys.readouterr().out
        assert [word for word in arguments if word.startswith("-") and word not in offered] == []


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_every_limit_is_stated():
    text = (DOCS / "limits.md").read_text()
    for name in filter(str.isupper, vars(limits)):
        value = getattr(limits, name)
        assert any(
            f"| {form}" in text
            for form in (f"{value:,} ", f"{value / 2**20:g} MiB", f"{value / 2**30:g} GiB")
        )
