"""What a repository's tracker adds: issues, and the threads in which things were decided."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.graph import Item, Thread
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.rationale import find_alternatives, guess_type
from lore_pipelines.discourse.records import ANALYSES, Analysis, AnalysisType
from lore_pipelines.home import Home
from lore_pipelines.text.sentences import split_sentences
from lore_pipelines.tracker.records import (
    THREAD_HASHES,
    TRACKER_ITEMS,
    TRACKER_LINKS,
    TRACKER_THREADS,
    DiscussionKind,
    EntityType,
    Relation,
    State,
    TrackerItem,
)

# Such a note says that a change was accepted, which the merge says too.
_APPROVAL = re.compile(r"(?is)(?=.*(?:ack\b|lgtm|looks good|approved|\+1|thanks|merg)).{0,90}")
_SURE = 0.7
_MOST_MENTIONS = 3
_SETTLED = (AnalysisType.DECISION, AnalysisType.CONSENSUS)


def _refer(item: TrackerItem) -> str:
    return f"{'pr' if item.entity_type is EntityType.MR else 'issue'}:{item.iid}"


def read_tracker(home: Home, project: str, pulls: Sequence[Item]) -> tuple[list[Item], list[Finding]]:
    """Pull requests and issues with their threads, and the decisions that those threads made."""
    tracked = {item.id: item for item in home.lake.read(TRACKER_ITEMS, project)}
    analyses = _find_settled(home, project)
    closes: dict[str, list[str]] = defaultdict(list)
    mentions: dict[str, list[str]] = defaultdict(list)
    for link in home.lake.read(TRACKER_LINKS, project):
        source, target = tracked.get(link.item_id), tracked.get(link.target_id)
        if source and target and target.entity_type is EntityType.ISSUE:
            (closes if link.relation is Relation.CLOSES else mentions)[_refer(source)].append(_refer(target))

    items = {pull.ref: pull for pull in pulls}
    closers = {issue: pull for pull in pulls for issue in closes[pull.ref]}
    findings: list[Finding] = []
    for entry in tracked.values():
        ref, analysis = _refer(entry), analyses.get(entry.id)
        thread = _to_thread(analysis) if analysis else None
        landed = items.get(ref) or closers.get(ref)
        if ref in items:
            items[ref] = replace(
                items[ref], issues=tuple(closes[ref] or mentions[ref][:_MOST_MENTIONS]), thread=thread
            )
        elif entry.entity_type is EntityType.ISSUE:
            items[ref] = Item(
                ref,
                entry.title,
                entry.author,
                entry.created_at and entry.created_at.date(),
                entry.url,
                thread=thread,
            )
        if analysis and analysis.discussion_id == entry.id:
            findings += _read_decision(entry, analysis, landed)
    return list(items.values()), findings


def _find_settled(home: Home, project: str) -> dict[str, Analysis]:
    """Each item's most telling analysis, among those whose thread has not changed since."""
    current = set(home.lake.read_columns(THREAD_HASHES, ["discussion_id", "notes_hash"]))
    kinds = dict(home.lake.read_columns(TRACKER_THREADS, ["id", "kind"], [project]))
    settled = [
        analysis
        for analysis in home.lake.read_all(ANALYSES)
        if analysis.discussion_id in kinds
        and analysis.analysis_type in _SETTLED
        # A remark on one line, such as a nit, does not say why the change was made.
        and (kinds[analysis.discussion_id] != DiscussionKind.REVIEW or _is_verdict(analysis))
        and not _APPROVAL.fullmatch(analysis.summary)
        and (analysis.discussion_id, analysis.notes_hash) in current
    ]
    settled.sort(
        key=lambda a: (
            _is_verdict(a),
            a.discussion_id == a.item_id,
            a.analysis_type is AnalysisType.DECISION,
            a.confidence,
            a.discussion_id,
        )
    )
    return {analysis.item_id: analysis for analysis in settled}


def _is_verdict(analysis: Analysis) -> bool:
    """`local` can only quote a thread, and most quotations mean little without the rest of it."""
    cues, said = compile_group("cues"), analysis.summary
    is_argued = cues["reason"].search(said) or cues["choice"].search(said)
    stands_alone = not analysis.model_id.startswith("local:") or bool(
        cues["verdict"].search(said) and is_argued and "?" not in said
    )
    return analysis.analysis_type is AnalysisType.DECISION and analysis.confidence >= _SURE and stands_alone


def _to_thread(analysis: Analysis) -> Thread:
    day = analysis.noted_at and analysis.noted_at.date()
    return Thread(
        analysis.discussion_id,
        analysis.analysis_type.value,
        analysis.summary,
        analysis.actor,
        day,
        analysis.url,
        analysis.confidence,
        _is_verdict(analysis),
    )


def _read_decision(entry: TrackerItem, analysis: Analysis, landed: Item | None) -> Iterator[Finding]:
    is_pull = entry.entity_type is EntityType.MR
    # An open or unfetched pull request says nothing yet about this clone's code.
    is_pending = is_pull and not landed and entry.state is not State.CLOSED
    if not _is_verdict(analysis) or is_pending:
        return
    numbers = [entry.iid, *([landed.number] if landed else [])]
    yield Finding(
        key=f"discussion:{_refer(entry)}",
        source=f"discussion:{analysis.discussion_id}",
        # The title of a request is not what was decided about it.
        title=landed.title if landed else f"{'Not merged' if is_pull else 'Settled'}: {entry.title}",
        type=guess_type(entry.title),
        choice=analysis.summary,
        factors=(
            Factor(reasons.SETTLED(), 90),
            Factor(
                reasons.PROBABILITY(probability=analysis.confidence),
                round(10 * (analysis.confidence - _SURE)),
            ),
        ),
        date=analysis.noted_at and analysis.noted_at.date(),
        author=analysis.actor,
        alternatives=find_alternatives(split_sentences(analysis.summary)),
        files=landed.files if landed else (),
        commits=landed.commits if landed else (),
        names=(
            *(f"#{n}" for n in numbers if "/-/" not in (entry.url or "")),
            *([f"!{landed.number}", f"commit:{landed.commits[-1]}"] if landed else []),
        ),
        url=analysis.url,
        model_id=analysis.model_id,
    )
