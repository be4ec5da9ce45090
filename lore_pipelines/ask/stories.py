"""Turns scored chunks into one result for each story, so that nothing that was said once is listed twice."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lore_pipelines.ask.scores import Scored
from lore_pipelines.search.section import Role, Standing

_REVERSED = (Standing.REVERTED, Standing.SUPERSEDED)
_ASKS_OUTCOME = re.compile(
    r"(?i)\b(?:deci[ds]\w+|resol[uv]\w+|settled?|fix\w*|solved?|outcome|agreed?"
    r"|cho(?:o?se|sen)|end(?:ed)? up)\b|决定|決定|结论|結論|解决|解決|修复"
)
_ASKS_WHY = re.compile(r"(?i)\b(?:why|reasons?)\b|为什么|為什麼|为何|原因")
_STATES_OUTCOME = re.compile(
    r"(?i)\b(?:deci[ds]\w+|agreed|consensus|resolved|concluded)\b|决定|決定|结论|結論"
)
_NARROW_MARGIN, _WIDE_MARGIN = 2, 7
"""By how many points a passage that settles a story, or that says more, may trail the best and still lead."""
_THIN_BYTES = 50
_COVER_NOTE = re.compile(r"(?i)attach|enclosed|附件")
_ATTRIBUTION = re.compile(r"[:：]\s*\n")
_NOT_WORDS = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Story:
    members: tuple[Scored, ...]
    """One chunk of each record. The first leads."""
    score: float
    """That of its best chunk, or of the story that it replaced."""
    standing: Standing | None
    replaced_by: str | None


def drop_repeated_history(scored: Sequence[Scored]) -> list[Scored]:
    """Drops quoted history that fits only with words which another candidate wrote, or quoted before it."""
    quoting = sorted(
        (s for s in scored if s.candidate.role is Role.QUOTED), key=lambda s: s.candidate.date or ""
    )
    if not quoting:
        return list(scored)
    written = [_fold(each.candidate.text) for each in scored if each.candidate.role is not Role.QUOTED]
    repeated = set()
    for each in quoting:
        words = _fold_fitting_sentence(each)
        if words and any(words in text for text in written):
            repeated.add(each)
        else:
            written.append(_fold(each.candidate.text))
    return [each for each in scored if each not in repeated]


def _fold_fitting_sentence(scored: Scored) -> str | None:
    """Returns the window's longest sentence among those with the most terms, as it would be in any copy."""
    evidence = scored.evidence
    if scored.window is None:
        return None
    start, end = max(
        scored.sentences,
        key=lambda span: (len(evidence.in_sentences[span.start]), span.end - span.start),
    )
    # An attribution, such as "Li wrote:", has no full stop, so it is part of the first sentence.
    words = _fold(_ATTRIBUTION.split(scored.candidate.text[start:end])[-1])[-60:]
    return words if len(words.encode()) >= 12 else None


def _fold(text: str) -> str:
    return _NOT_WORDS.sub("", text)


def join_stories(question: str, scored: Sequence[Scored]) -> list[Story]:
    """Returns the stories, best first. What replaced a story comes before it."""
    groups: list[tuple[set[object], list[Scored]]] = []
    for each in scored:
        keys, members = set(_list_keys(each)), [each]
        for group in [group for group in groups if group[0] & keys]:
            groups.remove(group)
            keys, members = keys | group[0], group[1] + members
        groups.append((keys, members))
    place = {each: number for number, each in enumerate(scored)}
    ordered = sorted(
        (sorted(members, key=place.__getitem__) for _, members in groups), key=lambda m: place[m[0]]
    )
    return _put_successors_first([_make_story(question, members) for members in ordered])


def _list_keys(scored: Scored) -> Iterator[object]:
    candidate = scored.candidate
    # Two repositories may each have a decision or a commit with the same ID, and then it is the same one.
    yield from (candidate.id, *candidate.story)
    if candidate.kind == "mail" and candidate.date and candidate.role is Role.TEXT:
        yield candidate.author, candidate.date, candidate.title, candidate.text


def _make_story(question: str, chunks: Sequence[Scored]) -> Story:
    best = chunks[0]
    # A decision that was mined from a commit or a thread has nothing to say that its source does not.
    sources = [each for each in chunks if not (each.candidate.kind == "decision" and each.candidate.story)]
    lead = (sources or chunks)[0]
    if margin := _choose_margin(question, lead):
        settling = (each for each in sources if _settles(each) and each.score >= best.score - margin)
        lead = next(settling, lead)
    if _is_thin(lead):
        fuller = (each for each in sources if _says_more(each) and each.score >= lead.score - _WIDE_MARGIN)
        lead = next(fuller, lead)
    members: dict[int, Scored] = {}
    for each in (lead, *chunks):
        members.setdefault(each.candidate.entry, each)
    # An issue or a commit does not know that the request, or the decision, that it belongs to was undone.
    undone = (
        each for each in chunks if each.candidate.standing in _REVERSED and each.candidate.kind != "commit"
    )
    deciding = lead if lead.candidate.standing in _REVERSED else next(undone, lead)
    return Story(
        tuple(members.values()), best.score, deciding.candidate.standing, deciding.candidate.replaced_by
    )


def _choose_margin(question: str, best: Scored) -> float:
    """Returns by how much what settled an issue may trail a passage of that issue, and still lead."""
    if best.candidate.kind != "issue" or _settles(best):
        return 0
    asks_outcome = _ASKS_OUTCOME.search(question)
    if best.candidate.is_post:
        return _WIDE_MARGIN if asks_outcome and not _STATES_OUTCOME.search(best.quote) else 0
    # The opening post states the problem, which is often the reason for a change, but never its outcome.
    return math.inf if asks_outcome else _WIDE_MARGIN if _ASKS_WHY.search(question) else _NARROW_MARGIN


def _is_thin(scored: Scored) -> bool:
    """Tells whether a passage only points elsewhere, as a merge commit or a mail's "see attached" does."""
    candidate = scored.candidate
    if candidate.kind == "mail":
        has_terms = scored.evidence.find_terms(scored.sentences) - scored.evidence.in_title
        return candidate.role is Role.TEXT and not has_terms and bool(_COVER_NOTE.search(scored.quote))
    is_change = candidate.kind in ("commit", "mr") and not candidate.is_post
    return is_change and (scored.window is None or len(_fold(scored.quote).encode()) < _THIN_BYTES)


def _says_more(scored: Scored) -> bool:
    if scored.candidate.kind == "mail":
        return scored.candidate.role is Role.ATTACHMENT and scored.window is not None
    return _settles(scored) and not _is_thin(scored)


def _settles(scored: Scored) -> bool:
    """A closing note such as "Done" or "Fixed in #12" ends an issue, but says nothing."""
    candidate = scored.candidate
    if candidate.is_post:
        return candidate.settles and len(_fold(scored.quote).encode()) >= 30
    return candidate.standing in (Standing.IN_FORCE, *_REVERSED)


def _put_successors_first(stories: Sequence[Story]) -> list[Story]:
    by_id = {member.candidate.id: story for story in reversed(stories) for member in story.members}
    ordered: dict[Story, Story] = {}
    for story in stories:
        chain = [story]
        while (successor := by_id.get(chain[0].replaced_by or "")) and successor not in chain:
            chain.insert(0, successor)
        for each in chain:
            ordered.setdefault(each, replace(each, score=max(each.score, story.score)))
    return list(ordered.values())
