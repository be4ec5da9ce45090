"""Turns scored chunks into one result for each story, so that nothing that was said once is listed twice."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lore_pipelines.ask.scores import Scored
from lore_pipelines.search.section import Role, Standing

_REVERSED = (Standing.REVERTED, Standing.SUPERSEDED)
_ASKS_OUTCOME = re.compile(
    r"(?i)\b(?:why|deci[ds]\w+|resol[uv]\w+|settled?|fix\w*|solved?|outcome|agreed?"
    r"|cho(?:o?se|sen)|end(?:ed)? up)\b"
    r"|为什么|為什麼|为何|决定|決定|结论|結論|解决|解決|修复"
)
_USUAL_MARGIN, _OUTCOME_MARGIN = 2, 7
"""By how many points the passage that settles a story may trail its best one, and still lead."""
_ATTRIBUTION = re.compile(r"[:：]\s*\n")
_NOT_WORDS = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Story:
    members: tuple[Scored, ...]
    """One chunk of each record. The first leads."""
    score: float
    """That of its best chunk."""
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
        # A window may start in the header of the quoted mail, so its sentences are looked for one by one.
        if any(words in text for words in _list_fitting_sentences(each) for text in written):
            repeated.add(each)
        else:
            written.append(_fold(each.candidate.text))
    return [each for each in scored if each not in repeated]


def _list_fitting_sentences(scored: Scored) -> list[str]:
    """Returns the window's longest sentence among those with the most terms, as it would be in any copy."""
    evidence = scored.evidence
    if scored.window is None:
        return []
    start, end = max(
        evidence.windows[scored.window],
        key=lambda span: (len(evidence.in_sentences[span.start]), span.end - span.start),
    )
    # An attribution, such as "Li wrote:", has no full stop, so it is part of the first sentence.
    words = _fold(_ATTRIBUTION.split(scored.candidate.text[start:end])[-1])[-60:]
    return [words] if len(words.encode()) >= 12 else []


def _fold(text: str) -> str:
    return _NOT_WORDS.sub("", text)


def join_stories(question: str, scored: Sequence[Scored]) -> list[Story]:
    """Returns the stories, best first. What replaced a story comes before it."""
    margin = _OUTCOME_MARGIN if _ASKS_OUTCOME.search(question) else _USUAL_MARGIN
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
    return _put_successors_first([_make_story(members, margin) for members in ordered])


def _list_keys(scored: Scored) -> Iterator[object]:
    candidate = scored.candidate
    # Two repositories may each have a decision or a commit with the same ID, and then it is the same one.
    yield from (candidate.id, *candidate.story)
    if candidate.kind == "mail" and candidate.date and candidate.role is Role.TEXT:
        yield candidate.author, candidate.date, candidate.title, candidate.text


def _make_story(chunks: Sequence[Scored], margin: float) -> Story:
    best = chunks[0]
    # A decision that was mined from a commit or a thread has nothing to say that its source does not.
    sources = [each for each in chunks if not (each.candidate.kind == "decision" and each.candidate.story)]
    lead = (sources or chunks)[0]
    if _is_unsettled(lead):
        settling = (each for each in sources if _settles(each) and each.score >= best.score - margin)
        lead = next(settling, lead)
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


def _is_unsettled(scored: Scored) -> bool:
    """Tells whether the chunk is an issue's opening post, which states the problem and not the outcome."""
    return scored.candidate.kind == "issue" and not scored.candidate.is_post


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
