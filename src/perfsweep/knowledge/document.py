"""A YAML file that is read the way its schema means it, and remembers the line of every value.

The schema guides the reading: text stays as typed where text is expected (`1.10`, `no`, `1:30:00`),
`1e-3` is a number where a number is expected, a lone value stands for a list, and the choices of an enum
match in any letter case. A list's `separator` (comma or shell) says how to split a lone value.
"""

import math
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from perfsweep import limits
from perfsweep.decoding import to_text
from perfsweep.errors import ConfigError, suggest

Key = tuple[str | int, ...]
Schema = dict[str, Any]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eEdD][-+]?\d+)?")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE_NAMES = {
    "object": "a mapping (key: value)",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


@dataclass
class Document:
    path: Path
    data: Any = None
    lines: dict[Key, int] = field(default_factory=dict)

    def error(self, key: Key, cause: str, remedy: str = "") -> ConfigError:
        """An error at the value under `key`, or at its nearest parent that the file holds."""
        while key and key not in self.lines:
            key = key[:-1]
        return ConfigError(cause, file=self.path, line=self.lines.get(key, 1), remedy=remedy)

    def validate(self, schema: Schema, data: Any = None) -> None:
        """Check the file's data, or `data` that it was merged into."""
        import jsonschema  # Slow to import, and jobs never need it.

        errors = jsonschema.Draft202012Validator(schema).iter_errors(self.data if data is None else data)
        if problems := [self._explain(error) for error in errors]:
            # A misspelt key also makes the right one missing; the misspelling is the useful message.
            raise min(problems, key=lambda problem: (" lacks " in problem.cause, problem.line or 0))

    def _explain(self, error: Any) -> ConfigError:
        key: Key = tuple(error.absolute_path)
        place = ".".join(part for part in key if isinstance(part, str)) or "the file"
        about = error.schema.get("description", "")
        if error.validator == "additionalProperties":
            known = error.schema.get("properties", {})
            name = next(name for name in error.instance if name not in known)
            return self.error((*key, name), f"unknown key '{name}' in {place}", suggest(name, known))
        if error.validator == "required":
            name = next(name for name in error.validator_value if name not in error.instance)
            about = error.schema.get("properties", {}).get(name, {}).get("description", "")
            return self.error(key, f"{place} lacks '{name}'", f"Add it. {about}".strip())
        if error.validator == "enum":
            choices = map(str, error.validator_value)
            cause = f"unknown value '{error.instance}' for {place}"
            return self.error(key, cause, suggest(str(error.instance), choices))
        if error.validator == "type":
            wanted = " or ".join(_TYPE_NAMES.get(name, name) for name in _types(error.schema))
            given = "empty" if error.instance is None else f"{error.instance!r:.60}"
            quote = isinstance(error.instance, dict) and "string" in _types(error.schema)
            remedy = "Put quotes around text that starts with '{' or holds ': '." if quote else about
            return self.error(key, f"{place} must be {wanted}, not {given}", remedy or "Correct the value.")
        if "propertyNames" in error.schema_path:
            key = (*key, error.instance)
        return self.error(key, f"{place}: {error.message:.200}", about or "Correct the value.")


def read_document(path: Path, schema: Schema | None = None) -> Document:
    """Read without validating: an override is only complete once it is merged."""
    document = Document(path)
    root = _compose(path)
    document.data = {} if root is None else _Builder(document, schema or {}).build(root, schema or {}, ())
    return document


def _decode(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.CONFIG_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"cannot be read: {error.strerror}", file=path, remedy="Check the path.") from error
    if len(data) > limits.CONFIG_BYTES:
        cause = f"is larger than the limit of {limits.CONFIG_BYTES // 2**20} MiB"
        raise ConfigError(cause, file=path, remedy="Use parameters to sweep, or split the study.")
    # Text pasted from a wiki page often has no-break spaces. Those in a value are the user's own.
    layout = r"(?m)^[- \xa0]*(?:[\w.-]+:[ \xa0]*)?"
    text = re.sub(layout, lambda start: start[0].replace("\xa0", " "), to_text(data))
    return text.removesuffix("\x1a")


def _compose(path: Path) -> yaml.Node | None:
    text = _decode(path)
    try:
        depth = 0
        # Composing recurses in C, so the depth has to be known first.
        for event in yaml.parse(text, Loader=_LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.CONFIG_DEPTH:
                cause = f"nests deeper than the limit of {limits.CONFIG_DEPTH} levels"
                line = event.start_mark.line + 1 if event.start_mark else 1
                raise ConfigError(cause, file=path, line=line, remedy="Flatten it.")
        node: yaml.Node | None = yaml.compose(text, Loader=_LOADER)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        remedy = "Check the indentation, and put single quotes around text that holds ': ', '{', '[' or '\\'."
        if "\t" in "".join(text.split("\n")[line - 1 : line]):
            remedy = "Indent with spaces, not tabs."
        start: Any = error.context_mark
        opened = f" {error.context} from line {start.line + 1}" if start else ""
        cause = f"not valid YAML: {error.problem}{opened}"
        raise ConfigError(cause, file=path, line=line, remedy=remedy) from error
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        cause = f"not valid YAML: {error.reason}"
        raise ConfigError(cause, file=path, line=line, remedy="Save the file as plain UTF-8 text.") from error
    return node


def _types(schema: Schema) -> list[str]:
    declared = schema.get("type", [])
    return [declared] if isinstance(declared, str) else declared


class _Builder:
    def __init__(self, document: Document, root: Schema) -> None:
        self.document = document
        self.root = root
        self.count = 0

    def build(self, node: yaml.Node, schema: Schema, key: Key) -> Any:
        self.document.lines.setdefault(key, node.start_mark.line + 1)
        self._spend(key, len(key))
        while "$ref" in schema:
            schema = self.root["$defs"][schema["$ref"].rpartition("/")[2]]
        types = _types(schema)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, schema.get("items", {}), (*key, i)) for i, item in enumerate(node.value)]
        if _is_null(node):
            return {} if "object" in types else None
        if types == ["array"]:
            parts = enumerate(self._split(node, schema.get("separator", ""), key))
            return [self.build(part, schema.get("items", {}), (*key, i)) for i, part in parts]
        if not isinstance(node, yaml.MappingNode):
            return _scalar(node, schema)
        if types == ["string"] and node.flow_style and len(node.value) == 1 and _is_null(node.value[0][1]):
            # YAML takes a placeholder without quotes for a mapping.
            return f"{{{node.value[0][0].value}}}"
        return self._mapping(node, schema, key)

    def _split(self, node: yaml.Node, separator: str, key: Key) -> list[yaml.Node]:
        if not separator or not isinstance(node, yaml.ScalarNode):
            return [node]
        try:
            parts = shlex.split(node.value) if separator == "shell" else node.value.replace(",", " ").split()
        except ValueError as error:
            raise self.document.error(key, f"cannot be split into words: {error}", "Write a list.") from error
        return [yaml.ScalarNode(node.tag, part, node.start_mark, node.end_mark, "'") for part in parts]

    def _spend(self, key: Key, depth: int) -> None:
        self.count += 1
        if self.count > limits.CONFIG_VALUES or depth > limits.CONFIG_DEPTH:
            cause = f"aliases expand past the limit of {limits.CONFIG_VALUES:,} values, or without end"
            raise self.document.error(key, cause, "Remove aliases that refer to other aliases.")

    def _mapping(self, node: yaml.MappingNode, schema: Schema, key: Key) -> dict[str, Any]:
        others = schema.get("additionalProperties")
        result = {}
        for name, (line, value) in self._entries(node, key, 0).items():
            self.document.lines[(*key, name)] = line
            child = schema.get("properties", {}).get(name, others if isinstance(others, dict) else {})
            result[name] = self.build(value, child, (*key, name))
        return result

    def _entries(self, node: yaml.Node, key: Key, depth: int) -> dict[str, tuple[int, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode):
            raise self.document.error(key, "'<<' can only merge mappings", "Point it at a mapping.")
        merged: dict[str, tuple[int, yaml.Node]] = {}
        own: dict[str, tuple[int, yaml.Node]] = {}
        for name, value in node.value:
            self._spend(key, depth)
            line = name.start_mark.line + 1
            if not isinstance(name, yaml.ScalarNode):
                cause, remedy = "a key must be plain text", "Put quotes around text that starts with '{'."
                raise ConfigError(cause, file=self.document.path, line=line, remedy=remedy)
            if name.value == "<<":
                for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = self._entries(parent, key, depth + 1) | merged
            elif name.value in own:
                cause = f"duplicate key '{name.value}', first given on line {own[name.value][0]}"
                raise ConfigError(cause, file=self.document.path, line=line, remedy="Remove or rename one.")
            else:
                own[name.value] = (line, value)
        return merged | own


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in ("", "~", "null")


def _scalar(node: Any, schema: Schema) -> Any:
    text: str = node.value
    types = _types(schema)
    for choice in schema.get("enum", []):
        if str(choice).lower() == text.strip().lower():
            return choice
    untyped = not types and not node.style
    word = text.strip().lower()
    if ("boolean" in types and word in _BOOLEANS) or (untyped and word in ("true", "false")):
        return _BOOLEANS[word]
    if (untyped or "number" in types or "integer" in types) and _NUMBER.fullmatch(word):
        number = float(word.replace("_", "").replace("d", "e"))
        whole = number.is_integer() and ("integer" in types or word.lstrip("+-").isdigit())
        if math.isfinite(number):
            return int(number) if whole else number
    return text
