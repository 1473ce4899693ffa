"""What one specification statement says about each name in it."""

import functools
import re
from typing import NamedTuple

from perfsweep.fortran.syntax.brackets import leading_bracket, masked, split
from perfsweep.fortran.syntax.kinds import TYPE, Form

_ENTITY = re.compile(r"([a-z][\w$]*)(\{#*\})?(\{#*\})?(?:\*(\d+|\{#*\}))?(?:(=>?|/)(.*))?")
_TYPE = re.compile(r"([a-z]+)\*?(.*)")
_GROUP = re.compile(r",?/(\w*)/")
_DATA_VALUES = re.compile(r"/[^/]*/")
_IMPLICIT = re.compile(rf"({TYPE})(\{{#*\}})")
_DECLARING = ("declaration", "attribute", "parameter", "common", "data", "procedure", "enumerator")


class TypeSpec(NamedTuple):
    #: Such as real, doubleprecision, type or class.
    word: str
    #: What its brackets hold: a kind, a length or a type's name.
    selector: str = ""
    #: The number after a star.
    star: str = ""


class Declared(NamedTuple):
    name: str
    type: TypeSpec | None = None
    #: The text of each dimension.
    shape: tuple[str, ...] = ()
    #: With `intent(in)` and the like, and `initialised`.
    attributes: frozenset[str] = frozenset()
    value: str = ""
    #: The name of its common block, between slashes.
    common: str = ""


@functools.lru_cache(maxsize=2**14)
def declared(form: Form) -> tuple[Declared, ...] | None:
    """Nothing if it is another kind of statement, and None if it cannot be read."""
    if form.kind not in _DECLARING:
        return ()
    if form.kind == "data":
        return _initialised(form.rest)
    if form.kind == "common":
        members = [(block, _entity(each)) for block, names in groups(form.rest) for each in names]
        found = [entity and entity._replace(common=f"/{block}/") for block, entity in members]
    else:
        spec, attributes, names = _parts(form)
        found = [_entity(each, spec, attributes) for each in names if not each.startswith("/")]
    known = tuple(each for each in found if each)
    return known if len(known) == len(found) else None


def groups(text: str) -> list[tuple[str, list[str]]]:
    """Of a `common` or `namelist` statement: each name between slashes, with what follows it."""
    marks = [*_GROUP.finditer(masked(text))]
    names = ["", *(mark[1] for mark in marks)]
    starts, ends = [0, *(mark.end() for mark in marks)], [*(mark.start() for mark in marks), len(text)]
    return [(name, split(text[a:b])) for name, a, b in zip(names, starts, ends, strict=True) if b > a]


def type_spec(text: str) -> TypeSpec:
    found = _TYPE.fullmatch(text)
    word, rest = (found[1], found[2]) if found else (text, "")
    return TypeSpec(word, star=rest) if rest.isdecimal() else TypeSpec(word, rest[1:-1])


def implicit_types(text: str) -> dict[str, TypeSpec] | None:
    """By first letter. None if it cannot be read."""
    types = {}
    for part in split(text):
        if not (found := _IMPLICIT.fullmatch(masked(part))):
            return None
        for letters in part[found.start(2) + 1 : -1].split(","):
            for letter in range(ord(letters[0]), ord(letters[-1]) + 1):
                types[chr(letter)] = type_spec(part[: found.end(1)])
    return types


def attributes_and_names(text: str) -> tuple[list[str], list[str]]:
    """Of what follows a statement's first word."""
    *before, names = split(text, "::") or [""]
    return split("".join(before).lstrip(",")), split(names.lstrip(","))


def _parts(form: Form) -> tuple[TypeSpec | None, list[str], list[str]]:
    if form.kind == "parameter":
        return None, ["parameter"], split(form.rest[1:-1])
    if form.kind == "enumerator":
        return TypeSpec("integer"), ["parameter"], split(form.rest)
    if form.kind == "attribute":
        has_argument = form.head in ("intent", "bind")
        argument, rest = leading_bracket(form.rest) if has_argument else ("", form.rest)
        return None, [f"{form.head}({argument})" if argument else form.head], split(rest.removeprefix("::"))
    attributes, names = attributes_and_names(form.rest)
    if form.kind == "procedure":
        return None, [*attributes, "external"], names
    return type_spec(form.head), attributes, names


def _entity(text: str, spec: TypeSpec | None = None, given: list[str] | None = None) -> Declared | None:
    if not (found := _ENTITY.fullmatch(masked(text))):
        return None
    name, bounds, cobounds, length, sign, value = (text[slice(*found.span(part))] for part in range(1, 7))
    attributes = {each.partition("(")[0] if each.startswith("bind") else each for each in given or []}
    shared = next((each for each in attributes if each.startswith("dimension(")), "")
    if "[" in bounds[:1] + cobounds or any(each.startswith("codimension") for each in attributes):
        attributes.add("volatile")  # Other images may change a coarray at any time.
    if sign and "parameter" not in attributes:
        attributes.add("initialised")
    if spec and length:
        spec = TypeSpec(spec.word, star=length.strip("()"))
    shape = split((bounds or shared.removeprefix("dimension"))[1:-1])
    return Declared(name, spec, tuple(shape), frozenset(attributes - {shared}), value)


def _initialised(text: str) -> tuple[Declared, ...]:
    """Each name that starts an item of a `data` statement, also inside its loops."""
    lists = _DATA_VALUES.split(masked(text))
    starts = [0, *(found.end() for found in _DATA_VALUES.finditer(masked(text)))]
    items = [
        item for start, each in zip(starts, lists, strict=True) for item in split(text[start:][: len(each)])
    ]
    names = []
    for item in items:
        if item.startswith("("):
            items += [each for each in split(item[1:-1]) if "(" in each]
        elif name := re.match(r"[a-z][\w$]*", item):
            names.append(name[0])
    return tuple(Declared(name, attributes=frozenset({"initialised"})) for name in names)
