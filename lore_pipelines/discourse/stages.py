"""The `discussion_analysis` stage, and the discussions' section of the search index."""

from collections.abc import Collection, Sequence

from lore_pipelines.discourse.index import READS, fingerprint_threads, list_thread_keys, read_threads
from lore_pipelines.discourse.model.schema import Thread, ThreadReading
from lore_pipelines.discourse.model.task import DISCOURSE_TASK
from lore_pipelines.discourse.records import ANALYSES, Analysis
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer, ModelIncrement, ModelStage
from lore_pipelines.llm.task import Item
from lore_pipelines.search.section import KeyedSection
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Changes, Grain, Output
from lore_pipelines.tracker.discussions import hash_notes, list_discussion_keys, read_discussions
from lore_pipelines.tracker.records import EntityType, make_item_id


def _fingerprint(home: Home) -> dict[str, str]:
    discussions, hashes = map(home.lake.read_versions, ("discussions", "discussion_staleness"))
    return {month: version + hashes[month] for month, version in discussions.items() if month in hashes}


def _list_items(home: Home, month: str, ids: Collection[str] | None = None) -> list[Item[Thread]]:
    """Lists a month's threads for the model: conversations before review threads, and longer ones first."""
    max_notes = home.config.enrichment.max_notes_per_thread
    ranked = sorted(read_discussions(home, month, ids), key=lambda each: (each.kind, -len(each.notes)))
    return [
        Item(each.id, hash_notes(each.notes), thread, each.project, _to_entity(thread))
        for each in ranked
        if (thread := Thread.of(each, max_notes)).notes
    ]


def _to_entity(thread: Thread) -> tuple[EntityType, int] | None:
    return (thread.entity_type, thread.iid) if thread.entity_type and thread.iid is not None else None


def _build(
    home: Home,
    month: str,
    answered: Sequence[tuple[Item[Thread], Answer[ThreadReading]]],
    changes: Changes | None = None,
) -> Output:
    analyses = sorted(
        (_to_analysis(item, answer) for item, answer in answered), key=lambda row: row.discussion_id
    )
    if changes:
        return Output(
            {ANALYSES: replace_rows(home, ANALYSES, month, "discussion_id", changes.keys, analyses)}
        )
    return Output({ANALYSES: analyses})


def _to_analysis(item: Item[Thread], answer: Answer[ThreadReading]) -> Analysis:
    thread, result = item.input, answer.value
    notes = {note.id: note for note in thread.notes}
    evidence = [notes[id] for id in result.evidence_note_ids if id in notes]
    return Analysis(
        discussion_id=item.id,
        item_id=make_item_id(item.project or "", *entity) if (entity := _to_entity(thread)) else item.id,
        analysis_type=result.analysis_type,
        confidence=result.confidence,
        summary=result.summary,
        evidence_note_ids=tuple(note.id for note in evidence),
        actor=evidence[0].author if evidence else None,
        noted_at=evidence[0].created_at if evidence else None,
        url=(evidence or thread.notes)[0].url,
        model_id=answer.model_id,
        analyzed_at=answer.answered_at,
        notes_hash=answer.input_hash,
    )


DISCUSSION_ANALYSIS = ModelStage(
    name="discussion_analysis",
    target="discussions",
    grain=Grain.MONTH,
    reads=("discussions", "discussion_staleness"),
    tables=(ANALYSES,),
    task=DISCOURSE_TASK,
    fingerprint=_fingerprint,
    list_items=_list_items,
    build=_build,
    increment=ModelIncrement(list_discussion_keys, _list_items, _build),
)
STAGES = (DISCUSSION_ANALYSIS,)
SECTIONS = (KeyedSection("threads", READS, fingerprint_threads, list_thread_keys, read_threads),)
