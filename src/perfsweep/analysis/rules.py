"""Names the rules by which measurements become findings and routines' times."""

import functools

from perfsweep.bundle import PACKAGE
from perfsweep.knowledge.library import Knowledge
from perfsweep.store.files import checksum, digest

_PACKAGES = ("readers", "table", "fortran", "collect", "analysis")
_TOPICS = ("patterns", "diagnosis", "metrics", "chips")


def rules_stamp(knowledge: Knowledge) -> str:
    """The same for all installations of one release, unless a study overrides its knowledge."""
    return digest([_code(), *(knowledge.topic(name) for name in _TOPICS)])


@functools.cache
def _code() -> str:
    return digest([checksum(path) for name in _PACKAGES for path in sorted((PACKAGE / name).rglob("*.py"))])
