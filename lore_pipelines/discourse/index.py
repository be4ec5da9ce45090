"""The discussions' section of the search index: a card for each discussion in which a person wrote."""

from collections.abc import Iterator, Sequence, Set

import pyarrow as pa

from lore_pipelines.discourse.cards import THREAD, Quote, ThreadAnalysis, ThreadCard
from lore_pipelines.discourse.records import ANALYSES, Analysis
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.search.section import Card
from lore_pipelines.storage.duck import query
from lore_pipelines.text.sentences import shorten
from lore_pipelines.tracker.cards import format_time
from lore_pipelines.tracker.discussions import hash_notes, list_discussion_keys, read_discussions
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.tracker.records import Discussion, DiscussionKind, Note

READS = ("discussions", "discussion_analysis")


def fingerprint_threads(home: Home) -> dict[str, str]:
    discussions, analyses = map(home.lake.read_versions, READS)
    return {month: hash_values(version, analyses.get(month)) for month, version in discussions.items()}


def list_thread_keys(home: Home, month: str) -> pa.Table:
    return query(
        "SELECT key, concat(digest, hash(a::TEXT)) AS digest FROM threads LEFT JOIN a ON discussion_id = key",
        threads=list_discussion_keys(home, month),
        a=home.lake.read_arrow(ANALYSES, month),
    )


def read_threads(home: Home, month: str, ids: Set[str]) -> Iterator[tuple[str, Card]]:
    rows = home.lake.read_arrow(ANALYSES, month, match=("discussion_id", ids))
    analyses = {row.discussion_id: row for row in ANALYSES.to_records(rows)}
    for discussion in read_discussions(home, month, ids):
        if speech := [note for note in discussion.notes if note.is_speech]:
            analysis = analyses.get(discussion.id)
            card = ThreadCard(
                id=discussion.id,
                kind=discussion.kind,
                path=discussion.path,
                resolved=discussion.resolved,
                note_count=len(speech),
                participants=list(dict.fromkeys(note.author for note in speech if note.author)),
                first=_to_quote(speech[0]),
                last=_to_quote(speech[-1]),
                awaits_answer=_awaits_answer(discussion, speech),
                finding=_to_thread_analysis(analysis, discussion) if analysis else None,
            )
            yield discussion.id, Card(THREAD, discussion.id, card, keys=(discussion.item_id,))


def _awaits_answer(discussion: Discussion, speech: Sequence[Note]) -> bool:
    has_no_reply = discussion.kind is DiscussionKind.REVIEW and len(speech) == 1
    return has_no_reply or to_prose(speech[-1].body).endswith(("?", "？"))


def _to_quote(note: Note) -> Quote:
    excerpt = shorten(to_prose(note.body) or note.body, 200)
    return Quote(note.id, note.author, format_time(note.created_at), excerpt, note.url)


def _to_thread_analysis(analysis: Analysis, discussion: Discussion) -> ThreadAnalysis:
    notes = {note.id: note for note in discussion.notes}
    return ThreadAnalysis(
        type=analysis.analysis_type,
        confidence=analysis.confidence,
        summary=analysis.summary,
        evidence=[_to_quote(notes[id]) for id in analysis.evidence_note_ids if id in notes],
        model_id=analysis.model_id,
        analyzed_at=format_time(analysis.analyzed_at) or "",
        stale=analysis.notes_hash != hash_notes(discussion.notes),
    )
