"""The rules by which the local solver summarises a merge request.

They use its description, commit messages and file paths, because Lore does not have the diff.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import Scope, Tests
from lore_pipelines.triage.model.passages import Passages, Sentence, find_first, parse_sentences
from lore_pipelines.triage.model.schema import Submission
from lore_pipelines.triage.tokenizer import measure_length

_TEST_PATH = re.compile(
    r"(?:^|[/_.-])(?:tests?|specs?|__tests__|testing)(?:[/_.-]|$)|[a-z]Tests?\.|(?:^|/)Test[A-Z]"
)
_DOCUMENT_PATH = re.compile(r"(?:^|/)docs?/|\.(?:md|rst|txt|lock)$")
_PREFIX = re.compile(r"(\w*fix|feat|refactor|tests?|docs?|chore|perf|style)(?:\([^)]*\))?!?:", re.IGNORECASE)
_FIX_WORD = re.compile(r"\b(?:(?:bug|hot)?fix|repair|prevent|avoid)|修复|修正|解决", re.IGNORECASE)
_HARM = frozenset({"bug", "high", "critical", "security"})
_AREAS_OF_A_BROAD_CHANGE = 4
_FILES_OF_A_BROAD_CHANGE = 25
_MAX_EDGE_CASES = 3


@dataclass(frozen=True)
class ChangeSummary:
    problem: Sentence | None
    root_cause: Sentence | None
    approach: Sentence | None
    edge_cases: Sequence[Sentence]
    tests: tuple[Tests, str | None]
    """Whether it has tests, with the words or the path that show it."""
    scope: tuple[Scope, str | None]
    """How broad it is, with the words or the path that show it."""


def summarise_change(submission: Submission, passages: Passages, cues: Cues) -> ChangeSummary:
    committed = [each for message in submission.commits for each in parse_sentences(message, cues)]
    distinct = {each.text: each for each in (*passages.body, *committed)}.values()
    sentences = [each for each in distinct if measure_length(each.text) >= 5]
    approach = find_first(sentences, "approach")
    others = [each for each in sentences if each is not approach]
    problem = find_first(others, *_HARM, "obstacle")
    # A stated reason counts as a root cause only if the change may be a fix.
    return ChangeSummary(
        problem=problem or find_first(others, "goal"),
        root_cause=find_first(sentences, "cause") if is_fix(passages) is not False else None,
        approach=approach or passages.title,
        edge_cases=[each for each in sentences if "edge_case" in each.cues][:_MAX_EDGE_CASES],
        tests=_assess_tests(submission.files, (*passages.opening, *committed)),
        scope=_assess_scope(submission.files, passages),
    )


def is_fix(passages: Passages) -> bool | None:
    """Returns whether the merge request is a fix, or None if only its description suggests so."""
    if prefix := _PREFIX.match(passages.title.text):
        return prefix[1].lower().endswith("fix")
    if _FIX_WORD.search(passages.title.text) or passages.title.cues & _HARM:
        return True
    return None if any(each.cues & _HARM for each in passages.body[:3]) else False


def _assess_tests(files: Sequence[str], sentences: Sequence[Sentence]) -> tuple[Tests, str | None]:
    if path := next(filter(_TEST_PATH.search, files), None):
        return Tests.INCLUDED, path
    if "tests" not in sentences[0].cues and (denied := find_first(sentences, "untested")):
        return Tests.NONE, denied.quote
    if claimed := find_first(sentences, "tests"):
        return Tests.INCLUDED, claimed.quote
    return (Tests.NONE, files[0]) if files else (Tests.UNKNOWN, None)


def _assess_scope(files: Sequence[str], passages: Passages) -> tuple[Scope, str | None]:
    reviewed = (each for turn in passages.replies if not turn.by_author for each in turn.sentences)
    if creep := find_first((*passages.body, *reviewed), "creep"):
        return Scope.MIXED, creep.quote
    if not files:
        return Scope.UNKNOWN, None
    code = [path for path in files if not (_TEST_PATH.search(path) or _DOCUMENT_PATH.search(path))]
    areas = {tuple(path.split("/")[:-1][:2]) for path in code}
    is_broad = len(areas) >= _AREAS_OF_A_BROAD_CHANGE or len(code) >= _FILES_OF_A_BROAD_CHANGE
    return Scope.BROAD if is_broad else Scope.FOCUSED, (code or files)[-1]
