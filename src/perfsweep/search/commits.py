"""The commits that may still be the first bad one, and which of them to try next."""

from pathlib import Path

from perfsweep.git import git_text


class Range:
    def __init__(self, folder: Path, good: str, bad: str) -> None:
        self.folder, self.goods, self.bad = folder, [good], bad
        self.skipped: set[str] = set()
        self._misses = 0

    def candidates(self) -> list[str]:
        """Without the bad end. Those that halve the rest best come first."""
        lines = git_text(self.folder, "rev-list", "--bisect-all", self.bad, "--not", *self.goods, "--")
        commits = (line.split()[0] for line in lines.split("\n") if line)
        return [commit for commit in commits if commit != self.bad]

    def next(self) -> str | None:
        """Broken commits come in runs, so each miss in a row goes further from the middle."""
        untried = [commit for commit in self.candidates() if commit not in self.skipped]
        return untried[min(2**self._misses - 1, len(untried) // 2)] if untried else None

    def mark(self, commit: str, is_bad: bool | None) -> None:
        """None for a commit that cannot be judged."""
        self._misses = self._misses + 1 if is_bad is None else 0
        if is_bad is None:
            self.skipped.add(commit)
        elif is_bad:
            self.bad = commit
        else:
            self.goods.append(commit)

    def last_good(self) -> str:
        """The newest commit that was found good and that the bad one builds on."""
        history = git_text(self.folder, "rev-list", "--topo-order", self.bad, "--").split()
        return next((commit for commit in history if commit in self.goods), self.goods[0])


def describe(folder: Path, commit: str) -> str:
    subject = git_text(folder, "log", "-1", "--no-show-signature", "--format=%s", commit, "--")
    return f"{commit:.10} ({subject:.70})"


def is_ancestor(folder: Path, older: str, newer: str) -> bool:
    return not git_text(folder, "rev-list", "-1", older, "--not", newer, "--")
