"""Reads report.html as its reader would: the text of its tables, trees and sentences."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

_EMPTY = {"meta", "link", "img", "input"}
_SECONDS = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


@dataclass
class Element:
    tag: str
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)

    @property
    def text(self):
        return " ".join(self._raw().split())

    def _raw(self):
        return "".join(each if isinstance(each, str) else each._raw() for each in self.children)

    def all(self, tag="", css_class=""):
        for child in self.children:
            if isinstance(child, Element):
                classes = child.attributes.get("class", "").split()
                if tag in ("", child.tag) and css_class in ("", *classes):
                    yield child
                yield from child.all(tag, css_class)

    def part(self, anchor):
        return next(each for each in self.all() if each.attributes.get("id") == anchor)

    def tables(self):
        """Each as a list of rows, and each row by the columns' titles."""
        for table in self.all("table"):
            titles = [cell.text for cell in table.all("th")]
            rows = ([cell.text for cell in row.all("td")] for row in table.all("tr"))
            yield [dict(zip(titles, row, strict=True)) for row in rows if row]

    def tree(self):
        """The rows of the first call tree."""
        rows = next(self.all("div", "tree")).all(css_class="row")
        titles, *cells = ([cell.text for cell in row.all("span")] for row in rows)
        return [dict(zip(titles, row, strict=True)) for row in cells]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("")]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, dict(attributes))
        self.open[-1].children.append(element)
        if tag not in _EMPTY:
            self.open.append(element)

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        self.open[-1].children.append(data)


def read_page(path):
    parser = _Parser()
    parser.feed(path.read_text())
    return parser.open[0]


def seconds(text):
    number, unit = text.split()
    return float(number.replace(",", "")) * _SECONDS[unit]
