"""Renders a schema's keys as the manual's tables.

`python -m tests.docs.reference` rewrites them, and the checkout's schema for editors.
"""

import re
from pathlib import Path

from perfsweep.cli.init import SCHEMA
from perfsweep.config.study import runs_schema
from perfsweep.knowledge.editor_schema import editor_schema
from perfsweep.knowledge.library import load_schema

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ("runs-yaml.md", "clusters.md")
_TABLE = re.compile(r"(?s)(<!-- keys: (\w+)([\w. ]*) -->\n).*?(<!-- end -->)")


def entries(schema):
    """The keys of a mapping, of a mapping's named entries, or of a list's items."""
    inner = (schema, schema.get("additionalProperties"), schema.get("items"))
    return next((part["properties"] for part in inner if isinstance(part, dict) and "properties" in part), {})


def rows(schema, prefix=""):
    for name, entry in entries(schema).items():
        named = "properties" not in entry and isinstance(entry.get("additionalProperties"), dict)
        choices = " or ".join(", ".join(f"`{choice}`" for choice in entry.get("enum", [])).rsplit(", ", 1))
        text = " ".join(filter(None, [choices and f"{choices}.", entry.get("description")]))
        if text:
            cell = text.replace("|", r"\|")
            yield f"| `{prefix}{name}` | {cell} |\n"
        # What a setup may override is listed once, with the application.
        if name != "setups":
            yield from rows(entry, f"{prefix}{name}{'.NAME' * named}{'[]' * ('items' in entry)}.")


def rendered(page):
    def table(match):
        schema = load_schema(match[2])
        for part in match[3].split():
            schema = entries(schema)[part]
        return f"{match[1]}| Key | Meaning |\n|---|---|\n{''.join(rows(schema))}{match[4]}"

    return _TABLE.sub(table, page)


if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(rendered((DOCS / page).read_text()))
    (DOCS.parent / SCHEMA).write_text(editor_schema(runs_schema()))
