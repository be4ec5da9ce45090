"""The history of some lines of today's file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.decisions.git.history import sort_commits
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.git.versions import choose_version, read_text
from lore_pipelines.decisions.tracing.origins import Step, tell_history
from lore_pipelines.decisions.tracing.tracer import MOST_STEPS, Tracer
from lore_pipelines.decisions.tracing.versions import Version, is_prose_file, measure_indent
from lore_pipelines.text.reasons import Reason, phrase

MOST_LINES = 120
"""How many lines of a range are traced. They are spread evenly over a longer one."""


@dataclass(frozen=True)
class History:
    origin: Step | None
    steps: tuple[Step, ...]
    """Newest first."""
    notes: tuple[Reason, ...]
    """What the history lacks, and why."""

    def rank_steps(self) -> list[Step]:
        """Returns the origin, then the steps that explain the most lines, then those that came after them."""
        return sorted(self.steps, key=lambda s: (s is not self.origin, -len(s.explained), not s.is_current))


def trace_lines(
    repository: Repository, cache: Path, path: str, first: int, last: int, *, is_definition: bool
) -> History:
    """Traces the lines of the file in the work tree, or else of the file at HEAD."""
    commit = choose_version(repository, path)
    version, numbers = _choose_lines(path, read_text(repository, commit, path), first, last)
    count = min(len(numbers), MOST_LINES)
    traced = [numbers[place * len(numbers) // count] for place in range(count)]
    trace = Tracer(repository, cache, version, commit).trace(traced)
    order = sort_commits(repository, cache, [event.commit.sha for event in trace.events])
    weights = {number: float(min(len(version.split_line(number)), 12)) for number in traced}
    if traced and is_definition:
        # A definition's first line stands for all of it: whoever wrote that line knew what it was for.
        weights[traced[0]] += sum(weights.values()) / 3
    origin, steps = tell_history(trace.events, order, weights)
    if repository.is_shallow:
        # The oldest commit of a shallow clone only seems to have written everything.
        steps = [step for step in steps if step.commit.parents]
        origin = origin if origin in steps else None
    notes = []
    if trace.uncommitted:
        notes.append(phrase("git has no commit for some of these lines yet."))
    if count < len(numbers):
        notes.append(
            phrase("Only {count} of these lines were traced. Ask about fewer for more.", count=count)
        )
    if trace.is_cut_short:
        notes.append(
            phrase("The history stops after {count} steps, so older commits are missing.", count=MOST_STEPS)
        )
    if trace.lacks_content:
        notes.append(phrase("This clone lacks older versions of the file, so the history is incomplete."))
    return History(origin, tuple(steps), tuple(notes))


def _choose_lines(path: str, text: str, first: int, last: int) -> tuple[Version, Sequence[int]]:
    """Returns the lines that have code, or else those that have words, with the file read in that way."""
    versions = [Version(path, text, is_prose=True)]
    if not is_prose_file(path):
        versions.insert(0, Version(path, text, is_prose=False))
    for version in versions:
        if numbers := [number for number in range(first, last + 1) if version.split_line(number)]:
            return version, numbers
    # A closing bracket belongs to the line that opens it, and an empty line to its neighbour.
    version = versions[0]
    line = "".join(version.lines[first - 1 : first])
    depth = measure_indent(line) if line.strip() else len(text)
    for number in (*range(first - 1, 0, -1), *range(last + 1, len(version.lines) + 1)):
        if (number > last or measure_indent(version.lines[number - 1]) <= depth) and version.split_line(
            number
        ):
            return version, [number]
    return version, []
