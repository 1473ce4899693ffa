"""Looks for text that tells a right answer from a wrong one."""

import re

from perfsweep.answers.check import Check, Fault
from perfsweep.collect.printed import Output
from perfsweep.config.answer_rules import TextRule
from perfsweep.store.cache import cached, code_stamp


class TextCheck(Check):
    kind = "text"
    vouches = True

    def __init__(self, rule: TextRule) -> None:
        self.name, self.rule = rule.pattern, rule

    def inspect(self, output: Output) -> Fault | None:
        key = [*output.key, self.rule, code_stamp("answers")]
        return cached(output.store, key, Fault | None, lambda: self._search(output))

    def _search(self, output: Output) -> Fault | None:
        rule = self.rule
        matches, file = output.search(rule.pattern, rule.stream)
        where = "the output" if rule.stream == "output" else rule.stream
        if not output.files(rule.stream):
            return Fault(f"The program wrote no {where}.", file)
        if matches and not rule.must_match:
            return Fault(f"'{rule.pattern}' must not be in {where}: {line_of(matches[0])}", file)
        if not matches and rule.must_match:
            return Fault(f"'{rule.pattern}' is not in {where}.", file)
        return None


def line_of(match: re.Match[str]) -> str:
    start = match.string.rfind("\n", 0, match.start()) + 1
    return match.string[start : match.end() + 200].partition("\n")[0].strip()[-200:]
