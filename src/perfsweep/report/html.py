"""A page as one HTML file that needs no network."""

import base64
import functools
from pathlib import Path

import jinja2

from perfsweep.report.blocks import Page, as_span, with_code
from perfsweep.report.wording import printable

ASSETS = Path(__file__).parent / "assets"


def render_html(page: Page, pictures: dict[str, bytes], folder: str) -> str:
    """`pictures` holds each chart's SVG by its stem. `folder` is the name of the page's own."""
    encoded = {stem: base64.b64encode(svg).decode() for stem, svg in pictures.items()}
    return printable(_template().render(page=page, pictures=encoded, folder=folder))


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["as_span"] = as_span
    environment.filters["with_code"] = with_code
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("page.html")
