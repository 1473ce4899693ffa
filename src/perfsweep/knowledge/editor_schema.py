"""A schema for an editor's YAML support, which lacks the leniency of `document.py` unless it is told."""

import json

from perfsweep.knowledge.document import Schema

#: The draft that editors support best. They have it built in.
_DRAFT = "http://json-schema.org/draft-07/schema#"
#: What else a value of each type may look like to a plain YAML parser.
_ALSO = {"string": ["number", "boolean"], "object": ["null"]}


def editor_schema(schema: Schema) -> str:
    """As the text of a JSON file."""
    return json.dumps({"$schema": _DRAFT} | _lenient(schema, schema["$defs"]), indent=1) + "\n"


def _lenient(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    if "$ref" in schema:
        # Draft 7 ignores a description beside a reference.
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    result = {key: value for key, value in schema.items() if key != "separator" and not key.startswith("$")}
    for key in ("items", "additionalProperties", "propertyNames"):
        if isinstance(result.get(key), dict):
            result[key] = _lenient(result[key], definitions)
    if "properties" in result:
        result["properties"] = {
            key: _lenient(each, definitions) for key, each in result["properties"].items()
        }
    if schema.get("type") == "array":
        return _list_or_lone_value(result, can_split="separator" in schema)
    if "type" in schema and "enum" not in schema:
        types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
        result["type"] = list(
            dict.fromkeys([*types, *(also for each in types for also in _ALSO.get(each, []))])
        )
    return result


def _list_or_lone_value(array: Schema, can_split: bool) -> Schema:
    about = {"description": array.pop("description")} if "description" in array else {}
    forms = [array, array.get("items", {})]
    if can_split:
        forms.append({"type": "string"})
    return about | {"anyOf": forms}
