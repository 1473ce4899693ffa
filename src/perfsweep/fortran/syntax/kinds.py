"""Tells the kinds of statement apart. Fortran reserves no words, so the order of the patterns matters."""

import functools
import re
from typing import NamedTuple

from perfsweep.fortran.syntax.brackets import masked

_NAME = r"[a-z][\w$]*"
#: A pair of brackets, in a text that is `masked`.
_PAIR = r"\{#*\}"
_DESIGNATOR = rf"{_NAME}(?:{_PAIR}|%{_NAME})*"
TYPE = (
    rf"(?:(?:integer|real|complex|logical|character)(?:\*\d+|\*?{_PAIR})?|doubleprecision|doublecomplex|byte"
    rf"|(?:type|class){_PAIR})"
)
_PREFIX = rf"(?:pure|impure|elemental|recursive|non_recursive|module|attributes{_PAIR}|{TYPE})*"
_ATTRIBUTES = (
    "allocatable|asynchronous|contiguous|dimension|external|intent|intrinsic|optional|pointer|protected"
    "|target|value|volatile|save|bind"
)
_ENDS = (
    "do|if|select|where|forall|associate|blockdata|block|critical|subroutine|function|program|submodule"
    "|module|procedure|interface|type|enum"
)
#: Each gives its `head` and its `rest`, where it has them.
_PATTERNS = {
    "directive": r"!.*",
    "do": rf"do(?P<head>\d*),?(?P<rest>{_NAME}=[^,]+,.+)",
    "pointing": rf"(?P<head>{_DESIGNATOR})=>(?P<rest>.+)",
    "one-line if": rf"if(?P<head>{_PAIR})(?!then$)(?P<rest>[a-z].*)",
    "one-line where": rf"where(?P<head>{_PAIR})(?P<rest>[a-z].*)",
    "one-line forall": rf"forall(?P<head>{_PAIR})(?P<rest>[a-z].*)",
    "assignment": rf"(?P<head>{_DESIGNATOR})=(?P<rest>.+)",
    "end": rf"end(?:(?P<head>{_ENDS}).*)?",
    "call": r"call(?P<rest>.+)",
    "if": rf"if(?P<rest>{_PAIR})then",
    "else if": rf"elseif(?P<rest>{_PAIR})then\w*",
    "else where": rf"elsewhere(?P<rest>{_PAIR})?\w*",
    "else": r"else\w*",
    "do while": rf"do(?P<head>\d*),?(?:while(?P<rest>{_PAIR}))?",
    "do concurrent": rf"do(?P<head>\d*),?concurrent(?P<rest>{_PAIR}.*)",
    "select": rf"select(?P<head>case|type|rank)(?P<rest>{_PAIR})",
    "case": rf"(?:case|typeis|classis|rank)(?P<rest>{_PAIR})\w*|(?:case|class|rank)default\w*",
    "where": rf"where(?P<rest>{_PAIR})",
    "forall": rf"forall(?P<rest>{_PAIR})",
    "associate": rf"associate(?P<rest>{_PAIR})",
    "block": "block",
    "critical": "critical",
    "continue": "continue",
    "jump": r"(?P<head>cycle|exit|return)(?P<rest>\w*)",
    "goto": r"goto(?P<rest>.+)",
    "stop": r"(?:error)?stop.*",
    "allocation": rf"(?P<head>allocate|deallocate|nullify)(?P<rest>{_PAIR})",
    "io": r"(?P<head>read|write|print|open|close|inquire|rewind|backspace|endfile|flush|wait)(?P<rest>.+)",
    "format": rf"format{_PAIR}|format\(.*",
    "subroutine": rf"(?P<head>{_PREFIX})subroutine (?P<rest>{_NAME}.*)",
    "function": rf"(?P<head>{_PREFIX})function (?P<rest>{_NAME}{_PAIR}.*)",
    "module procedure": r"moduleprocedure[ :]+(?P<rest>.+)",
    "module": rf"module(?P<rest>{_NAME})",
    "submodule": rf"submodule(?P<head>{_PAIR})(?P<rest>{_NAME})",
    "program": rf"program(?P<rest>{_NAME})",
    "blockdata": r"blockdata(?P<rest>\w*)",
    "contains": "contains",
    "interface": r"(?P<head>abstract)?interface(?P<rest>.*)",
    "declaration": rf"(?P<head>{TYPE})(?P<rest>.+)",
    "type": rf"type(?P<head>,.*::|::)?(?P<rest>{_NAME}(?:{_PAIR})?)",
    "enum": r"enum,.*",
    "enumerator": r"enumerator(?:::)?(?P<rest>.+)",
    "use": r"use(?:,\w+)?(?:::)?(?P<rest>.+)",
    "import": r"import.*",
    "implicit": r"implicit(?P<rest>.+)",
    "access": r"(?P<head>public|private)(?:::)?(?P<rest>.*)",
    "sequence": "sequence",
    "procedure": rf"procedure ?(?P<head>{_PAIR})?(?P<rest>.+)",
    "binding": r"(?P<head>generic|final)(?P<rest>.+)",
    "parameter": rf"parameter(?P<rest>{_PAIR})",
    "attribute": rf"(?P<head>{_ATTRIBUTES})(?P<rest>.*)",
    "common": r"common(?P<rest>.+)",
    "namelist": r"namelist(?P<rest>.+)",
    "equivalence": r"equivalence(?P<rest>.+)",
    "data": r"data(?P<rest>.+)",
    "entry": r"entry.+",
    "include": r"include'.*",
}
_COMPILED = {kind: re.compile(pattern) for kind, pattern in _PATTERNS.items()}
_CONSTRUCT_NAME = re.compile(rf"({_NAME}):(?!:)")


class Form(NamedTuple):
    #: One of the patterns above, or `unknown`.
    kind: str
    head: str = ""
    rest: str = ""
    #: That of a construct.
    name: str = ""


@functools.lru_cache(maxsize=2**14)
def form_of(text: str) -> Form:
    name = ""
    if named := _CONSTRUCT_NAME.match(text):
        name, text = named[1], text[named.end() :]
    outer = masked(text)
    for kind, pattern in _COMPILED.items():
        if found := pattern.fullmatch(outer):
            spans = (found.span(part) if part in pattern.groupindex else (0, 0) for part in ("head", "rest"))
            head, rest = (text[start:end] for start, end in spans)
            return Form(kind, head, rest, name)
    return Form("unknown", "", text)
