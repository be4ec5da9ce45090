"""Builds the local solver's answer for a submission, once the probabilities of its types are known.

A merge request is summarised from its description, commit messages and file paths, as Lore has no diff.
"""

import re
from collections.abc import Mapping, Sequence

from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import Actionability, Claim, Scope, Tests
from lore_pipelines.triage.model import issues
from lore_pipelines.triage.model.passages import Passages, Sentence, find_first, parse_sentences
from lore_pipelines.triage.model.schema import IntentReading, Quotation, Submission, TypeProbabilities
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


def assess(
    submission: Submission, passages: Passages, cues: Cues, probabilities: TypeProbabilities
) -> IntentReading:
    """Takes the likeliest type, and fills in the rest of the answer from the submission's cues."""
    item_type = max(probabilities, key=probabilities.__getitem__)
    need = issues.find_need(passages, item_type)
    severity, severity_evidence = issues.assess_severity(passages, item_type)
    tone, tone_evidence = issues.assess_tone(passages)
    sources = {
        Claim.TYPE: find_first(passages.opening, item_type) or passages.title,
        Claim.NEED: need,
        Claim.SEVERITY: severity_evidence,
        Claim.TONE: tone_evidence,
    }
    answer = IntentReading(
        item_type=item_type,
        confidence=round(min(probabilities[item_type], 1), 3),
        need=need.quote,
        severity=severity,
        tone=tone,
        evidence=_cite(sources),
    )
    if submission.entity_type is EntityType.MR:
        return _add_change(answer, submission, passages, cues)
    readiness = issues.assess_readiness(submission, passages, item_type)
    attempt = issues.find_attempted_solution(passages, item_type)
    cited = _cite({Claim.ACTIONABILITY: readiness.sentence, Claim.ATTEMPTED_SOLUTION: attempt})
    return answer.model_copy(
        update={
            "actionability": readiness.actionability,
            "missing": readiness.missing,
            "attempted_solution": _quote(attempt),
            "evidence": (*answer.evidence, *cited),
        }
    )


def _add_change(
    answer: IntentReading, submission: Submission, passages: Passages, cues: Cues
) -> IntentReading:
    """Adds what a merge request solves, how it does so, and how well it is tested and scoped."""
    committed = [each for message in submission.commits for each in parse_sentences(message, cues)]
    distinct = {each.text: each for each in (*passages.body, *committed)}.values()
    sentences = [each for each in distinct if measure_length(each.text) >= 5]
    approach = find_first(sentences, "approach")
    others = [each for each in sentences if each is not approach]
    edge_cases = [each.quote for each in sentences if "edge_case" in each.cues][:_MAX_EDGE_CASES]
    tests, tests_evidence = _assess_tests(submission.files, (*passages.opening, *committed))
    scope, scope_evidence = _assess_scope(submission.files, passages)
    sources = {
        Claim.ACTIONABILITY: issues.find_blocker(passages),
        Claim.PROBLEM: find_first(others, *_HARM, "obstacle") or find_first(others, "goal"),
        # A stated reason counts as a root cause only if the change may be a fix.
        Claim.ROOT_CAUSE: find_first(sentences, "cause") if is_fix(passages) is not False else None,
        Claim.APPROACH: approach or passages.title,
    }
    cited = _cite({**sources, Claim.TESTS: tests_evidence, Claim.SCOPE: scope_evidence})
    cases = [Quotation(claim=Claim.EDGE_CASES, quote=quote) for quote in edge_cases]
    return answer.model_copy(
        update={
            "actionability": Actionability.BLOCKED if sources[Claim.ACTIONABILITY] else answer.actionability,
            "problem": _quote(sources[Claim.PROBLEM]),
            "root_cause": _quote(sources[Claim.ROOT_CAUSE]),
            "approach": _quote(sources[Claim.APPROACH]),
            "edge_cases": tuple(edge_cases),
            "tests": tests,
            "scope": scope,
            "evidence": (*answer.evidence, *cited, *cases),
        }
    )


def is_fix(passages: Passages) -> bool | None:
    """Returns whether the merge request is a fix, or None if only its description suggests so."""
    if prefix := _PREFIX.match(passages.title.text):
        return prefix[1].lower().endswith("fix")
    if _FIX_WORD.search(passages.title.text) or passages.title.cues & _HARM:
        return True
    return None if any(each.cues & _HARM for each in passages.body[:3]) else False


def _assess_tests(files: Sequence[str], sentences: Sequence[Sentence]) -> tuple[Tests, str | None]:
    """Returns whether the change has tests, with the words or the path that show it."""
    if path := next(filter(_TEST_PATH.search, files), None):
        return Tests.INCLUDED, path
    if "tests" not in sentences[0].cues and (denied := find_first(sentences, "untested")):
        return Tests.NONE, denied.quote
    if claimed := find_first(sentences, "tests"):
        return Tests.INCLUDED, claimed.quote
    return (Tests.NONE, files[0]) if files else (Tests.UNKNOWN, None)


def _assess_scope(files: Sequence[str], passages: Passages) -> tuple[Scope, str | None]:
    """Returns how broad the change is, with the words or the path that show it."""
    reviewed = (each for turn in passages.replies if not turn.by_author for each in turn.sentences)
    if creep := find_first((*passages.body, *reviewed), "creep"):
        return Scope.MIXED, creep.quote
    if not files:
        return Scope.UNKNOWN, None
    code = [path for path in files if not (_TEST_PATH.search(path) or _DOCUMENT_PATH.search(path))]
    areas = {tuple(path.split("/")[:-1][:2]) for path in code}
    is_broad = len(areas) >= _AREAS_OF_A_BROAD_CHANGE or len(code) >= _FILES_OF_A_BROAD_CHANGE
    return Scope.BROAD if is_broad else Scope.FOCUSED, (code or files)[-1]


def _quote(source: Sentence | str | None) -> str:
    return source.quote if isinstance(source, Sentence) else source or ""


def _cite(sources: Mapping[Claim, Sentence | str | None]) -> tuple[Quotation, ...]:
    quotes = {claim: _quote(source) for claim, source in sources.items()}
    return tuple(Quotation(claim=claim, quote=quote) for claim, quote in quotes.items() if quote)
