import pytest

from perfsweep.knowledge.document import Document, read_document
from perfsweep.knowledge.library import SHIPPED, Knowledge, load_schema, topic_names


@pytest.mark.parametrize("topic", topic_names())
def test_shipped_knowledge_meets_its_schema(topic):
    entries = Knowledge().topic(topic)
    assert entries
    Document(SHIPPED / topic, entries).validate(load_schema(topic))


def test_every_shipped_file_has_a_schema():
    files = {path.relative_to(SHIPPED).parts[0].removesuffix(".yaml") for path in SHIPPED.rglob("*.yaml")}
    assert files - {"schemas"} == set(topic_names())


def test_no_metric_is_declared_twice():
    names = [name for path in SHIPPED.glob("metrics/*.yaml") for name in read_document(path).data]
    assert len(names) == len(set(names))
