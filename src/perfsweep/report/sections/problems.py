"""What failed, what was left out and what cannot be trusted."""

from collections import defaultdict
from dataclasses import dataclass

from perfsweep import phrases
from perfsweep.collect.run import Run
from perfsweep.config.roles import Role
from perfsweep.execute.logs import tail
from perfsweep.report import wording
from perfsweep.report.blocks import (
    Block,
    Fold,
    Inline,
    Items,
    Listing,
    Paragraph,
    Section,
    Sentence,
    TextSpan,
    Tone,
    first_few,
    with_code,
)
from perfsweep.report.links import find_file
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.store.files import digest

STATUS_WORDS = {
    "ok": "ok",
    "skipped": "skipped",
    "pending": "not run yet",
    "build_failed": "build failed",
    "failed": "failed",
    "timed_out": "timed out",
    "wrong_answer": "wrong answer",
    "unjudged": "answer could not be checked",
    "not_on_gpu": "did not use the GPU",
}
MOST_SUMMARISED = 6
MOST_LOGS = 100
LOG_LINES = 25


@dataclass(frozen=True)
class Problem:
    run: str
    #: Two or three words, shared by problems of one kind.
    what: str
    tone: Tone
    reason: str
    log: str = ""
    log_tail: str = ""
    #: Whether a search proposed the variant. Its failure is then a result, and does not fail the study.
    is_candidate: bool = False

    @property
    def quotes_the_user(self) -> bool:
        """Whether its reason can hold a program's output, whose backticks are only text."""
        return self.tone == "bad" and not self.what.startswith(STATUS_WORDS["timed_out"])


def list_problems(report: Report) -> list[Problem]:
    """Failures, then doubts, then what was not measured."""
    problems = []
    for score in report.scores:
        run = score.run
        if run.status != "ok":
            tone: Tone = "bad" if run.failed else "quiet"
            problems.append(
                Problem(run.id, STATUS_WORDS[run.status], tone, run.reason, run.log, run.log_tail)
            )
        for tool in run.tools:
            if tool.status == "failed":
                problems.append(Problem(run.id, f"failure of {tool.tool}", "bad", tool.reason, tool.log))
            elif tool.status == "not_measured":
                problems.append(
                    Problem(run.id, f"not measured by {tool.tool}", "quiet", tool.reason, tool.log)
                )
        problems += [Problem(run.id, doubt.kind, "doubt", doubt.text) for doubt in score.doubts]
        problems += [Problem(run.id, "warning", "doubt", text) for text in run.warnings]
        problems += [
            Problem(run.id, "doubtful data", "doubt", text) for text in dict.fromkeys(run.profile.warnings)
        ]
    problems += map(_of_candidate, filter(_is_problem, report.candidates))
    return sorted(problems, key=_urgency)


def _urgency(problem: Problem) -> int:
    """Most of the diagnosis rests on perf, so its absence comes before any doubt."""
    tone = "no perf" if problem.what == "not measured by perf" else problem.tone
    return ["bad", "no perf", "doubt", "quiet"].index(tone)


def _is_problem(candidate: Run) -> bool:
    """A search stops a trial that cannot win, which is no fault."""
    is_dropped = candidate.variant.role == "trial" and candidate.status == "timed_out"
    return candidate.status not in ("ok", "skipped") and not is_dropped


def _of_candidate(run: Run) -> Problem:
    where = "with a tried remedy" if run.variant.role is Role.REMEDY else "in the search"
    what = f"{STATUS_WORDS[run.status]} {where}"
    tone: Tone = "bad" if run.failed else "quiet"
    return Problem(run.id, what, tone, run.reason, run.log, run.log_tail, is_candidate=True)


def problem_sentences(report: Report, listed: list[Problem]) -> list[Sentence]:
    """One for each kind of problem, with the cause in the variant that matters most."""
    kinds = defaultdict(list)
    for problem in listed:
        kinds[problem.what].append(problem)
    featured, ends = {run.id for run in report.featured}, _log_ends(report)
    sentences: list[Sentence] = []
    for what, problems in kinds.items():
        first = min(problems, key=lambda problem: problem.run not in featured)
        alike = dict.fromkeys(each.run for each in problems if each.reason == first.reason)
        who = report.names[first.run] if len(alike) == 1 else phrases.counted(len(alike), "variant")
        reason = wording.first_sentences(first.reason, 200, 2)
        others = len({each.run for each in problems} - alike.keys())
        log: Sentence = [" ", _log_link(ends[first], "Log")] if first in ends and first.tone == "bad" else []
        sentences.append(
            [
                TextSpan(what[0].upper() + what[1:], tone=first.tone),
                f": {who}. ",
                *([reason] if first.quotes_the_user else with_code(reason)),
                f" Also {phrases.counted(others, 'other variant')}." if others else "",
                *log,
            ]
        )
    return sentences


def summarise_problems(report: Report) -> list[Block]:
    sentences = problem_sentences(report, list_problems(report))
    if not sentences:
        return [Paragraph(["Nothing failed, and no measurement raised a doubt."])]
    hidden = len(sentences) - MOST_SUMMARISED
    more = f", and {phrases.counted(hidden, 'more kind')} of problem" if hidden > 0 else ""
    return [
        Items(sentences[:MOST_SUMMARISED]),
        Paragraph(
            ["The section ", TextSpan("Problems", "#problems"), f" has every cause and next step{more}."],
            "quiet",
        ),
    ]


def problems_section(report: Report) -> Section:
    problems = list_problems(report)
    ends = _log_ends(report)
    alike = defaultdict(list)
    for problem in problems:
        alike[problem.what, problem.reason].append(problem)
    rows: list[list[Inline]] = [
        [
            TextSpan(first.what, tone=first.tone),
            "; ".join(report.names[each.run] for each in same) if len(same) <= 4 else f"{len(same)} variants",
            TextSpan(first.reason[:2000], style="" if first.quotes_the_user else "prose"),
            _log_link(ends[first], "log") if first in ends else first.log,
        ]
        for same in alike.values()
        for first in same[:1]
    ]
    table = cells.table(["Problem", "Variants", "Cause and next step", "Log"], rows, 500, "summary.csv")
    firsts = {end: problem for problem, end in reversed(ends.items())}
    logs = [_log(report, firsts[end], end) for end in dict.fromkeys(ends.values())]
    return Section("problems", "Problems", [*table, *first_few(logs, "logs")])


def _log_ends(report: Report) -> dict[Problem, str]:
    """The page holds the end of each log, since it may be read without its folder."""
    ends: dict[Problem, str] = {}
    for problem in list_problems(report):
        if len(set(ends.values())) >= MOST_LOGS:
            break
        text = problem.log_tail or (tail(find_file(report.folder, problem.log)) if problem.log else "")
        if text:
            ends[problem] = "\n".join(line[:400] for line in text.splitlines()[-LOG_LINES:])
    return ends


def _anchor(end: str) -> str:
    return f"log-{digest(wording.printable(end))}"


def _log_link(end: str, text: str) -> TextSpan:
    return TextSpan(text, f"#{_anchor(end)}")


def _log(report: Report, problem: Problem, end: str) -> Block:
    blocks: list[Block] = [Listing(end.split("\n"))]
    if problem.log:
        blocks.append(Paragraph(["All of it is in ", TextSpan(problem.log, style="code"), "."], "quiet"))
    return Fold([f"{report.names[problem.run]}: the end of the log"], blocks, _anchor(end))
