"""The schema that an editor finds through the first line of runs.yaml."""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from perfsweep.bundle import BUNDLE
from perfsweep.cli.main import main
from perfsweep.config.study import load_study, runs_schema
from perfsweep.knowledge.editor_schema import editor_schema

SCHEMA = json.loads(editor_schema(runs_schema()))


class EditorsLoader(yaml.SafeLoader):
    """As in YAML 1.2, `1e-9` is a number."""


EditorsLoader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"-?\d+e-?\d+$"), "-0123456789")


def complaints(text, schema=SCHEMA):
    return [each.message for each in Draft7Validator(schema).iter_errors(yaml.load(text, EditorsLoader))]


def named_schema(study):
    first = (study / "config/runs.yaml").read_text().splitlines()[0]
    return json.loads((study / "config" / first.removeprefix("# yaml-language-server: $schema=")).read_text())


@pytest.mark.parametrize("options", [[], ["--gallery"]])
def test_a_new_study_names_a_schema_that_it_meets(tmp_path, options):
    assert main(["init", str(tmp_path), *options]) == 0
    text, schema = (tmp_path / "config/runs.yaml").read_text(), named_schema(tmp_path)
    Draft7Validator.check_schema(schema)
    assert complaints(text, schema) == [] and text.count("yaml-language-server") == 1
    assert "'repeets' was unexpected" in complaints(text.replace("repeats:", "repeets:"), schema)[0]
    assert load_study(tmp_path).root.values["experiments"]


def test_the_checkouts_schema_is_the_present_one():
    assert named_schema(BUNDLE) == SCHEMA, "Run `python -m tests.docs.reference`."


def test_the_manuals_examples_are_not_marked_as_mistakes():
    pages = "".join(page.read_text() for page in [BUNDLE / "README.md", *BUNDLE.glob("docs/*.md")])
    examples = re.findall(r"(?ms)^```yaml\n((?:applications|experiments|site):.*?)^```", pages)
    assert len(examples) > 10
    assert [each for text in examples for each in complaints(text, SCHEMA | {"required": []})] == []


@pytest.mark.parametrize(
    ("setting", "is_right"),
    [
        ("threads: 2", True),
        ("threads: '2, 4'", True),
        ("threads: [0]", False),
        ("args: [--size, 64]", True),
        ("inputs: {from: a, link: true}", True),
        ("inputs: {from: a, lnk: true}", False),
        ("env: {A: 1}", True),
        ("scaling: sideways", False),
        ("profiler_options: {perf: {runs: 2}}", True),
        ("profiler_options: {perf: {rnus: 2}}", False),
    ],
)
def test_it_is_as_lenient_as_the_reader(setting, is_right):
    text = f"applications: {{a: {{binary: a}}}}\nexperiments: {{e: {{application: a, {setting}}}}}"
    assert (complaints(text) == []) == is_right


@pytest.mark.parametrize("part", ["applications", "experiments"])
def test_each_key_has_a_description(part):
    keys = SCHEMA["properties"][part]["additionalProperties"]["properties"]
    assert len(keys) > 20 and all(each["description"] for each in keys.values())
