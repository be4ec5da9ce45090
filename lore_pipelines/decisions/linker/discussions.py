"""Adds what a repository's tracker knows: its issues, and the threads in which decisions were made."""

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
from lore_pipelines.tracker import records as tracker
from lore_pipelines.tracker.lookup import scan_threads
from lore_pipelines.tracker.records import DiscussionKind, EntityType, Relation, State, TrackerItem

# A short approval only says that a change was accepted, which the merge already shows.
_APPROVAL = re.compile(r"(?is)(?=.*(?:ack\b|lgtm|looks good|approved|\+1|thanks|merg)).{0,90}")
_MIN_CONFIDENCE = 0.7
_MOST_MENTIONS = 3
_SETTLED = (AnalysisType.DECISION, AnalysisType.CONSENSUS)


def _to_ref(item: TrackerItem) -> str:
    return f"{'pr' if item.entity_type is EntityType.MR else 'issue'}:{item.iid}"


def read_tracker(home: Home, project: str, pulls: Sequence[Item]) -> tuple[list[Item], list[Finding]]:
    """Returns the pull requests and issues with their threads, and the decisions made in those threads."""
    tracked = {item.id: item for item in home.lake.read(tracker.TRACKER_ITEMS, project)}
    analyses = _find_settled(home, project)
    closes: dict[str, list[str]] = defaultdict(list)
    mentions: dict[str, list[str]] = defaultdict(list)
    for link in home.lake.read(tracker.TRACKER_LINKS, project):
        source, target = tracked.get(link.item_id), tracked.get(link.target_id)
        if source and target and target.entity_type is EntityType.ISSUE:
            (closes if link.relation is Relation.CLOSES else mentions)[_to_ref(source)].append(
                _to_ref(target)
            )

    items = {pull.ref: pull for pull in pulls}
    closers = {issue: pull for pull in pulls for issue in closes[pull.ref]}
    findings: list[Finding] = []
    for entry in tracked.values():
        ref, analysis = _to_ref(entry), analyses.get(entry.id)
        thread = _to_thread(analysis) if analysis else None
        merged = items.get(ref) or closers.get(ref)
        if ref in items:
            issues = closes[ref] or mentions[ref][:_MOST_MENTIONS]
            items[ref] = replace(items[ref], issues=tuple(issues), thread=thread)
        elif entry.entity_type is EntityType.ISSUE:
            day = entry.created_at and entry.created_at.date()
            items[ref] = Item(ref, entry.title, entry.author, day, entry.url, thread=thread)
        if analysis and analysis.discussion_id == entry.id:
            findings += _make_findings(entry, analysis, merged)
    return list(items.values()), findings


def _find_settled(home: Home, project: str) -> dict[str, Analysis]:
    """Returns each item's best analysis of a settled thread, ignoring threads that have changed since."""
    current = set(home.lake.read_columns(tracker.THREAD_HASHES, ["discussion_id", "notes_hash"]))
    kinds = dict(tracker.DISCUSSIONS.to_tuples(scan_threads(home, project, ["id", "kind"]), ["id", "kind"]))
    settled = [
        analysis
        for analysis in home.lake.read_all(ANALYSES)
        if analysis.discussion_id in kinds
        and analysis.analysis_type in _SETTLED
        # A review comment on one line of code seldom says why the change was made.
        and (kinds[analysis.discussion_id] != DiscussionKind.REVIEW or _is_verdict(analysis))
        and not _APPROVAL.fullmatch(analysis.summary)
        and (analysis.discussion_id, analysis.notes_hash) in current
    ]
    return {analysis.item_id: analysis for analysis in sorted(settled, key=_rank_analysis)}


def _rank_analysis(analysis: Analysis) -> tuple[object, ...]:
    is_main_thread = analysis.discussion_id == analysis.item_id
    is_decision = analysis.analysis_type is AnalysisType.DECISION
    return _is_verdict(analysis), is_main_thread, is_decision, analysis.confidence, analysis.discussion_id


def _is_verdict(analysis: Analysis) -> bool:
    """Tells whether the summary states a decision that can be understood without the thread."""
    if analysis.analysis_type is not AnalysisType.DECISION or analysis.confidence < _MIN_CONFIDENCE:
        return False
    # The local model only quotes a thread, and most quotations mean little without the rest of it.
    cues, text = compile_group("cues"), analysis.summary
    is_argued = cues["reason"].search(text) or cues["choice"].search(text)
    is_clear = bool(cues["verdict"].search(text) and is_argued and "?" not in text)
    return is_clear or not analysis.model_id.startswith("local:")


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


def _make_findings(entry: TrackerItem, analysis: Analysis, merged: Item | None) -> Iterator[Finding]:
    """Yields the decision of an item's main thread, if any. `merged` is the item's merged pull request."""
    is_pull = entry.entity_type is EntityType.MR
    # An open or unfetched pull request says nothing yet about this clone's code.
    is_pending = is_pull and not merged and entry.state is not State.CLOSED
    if not _is_verdict(analysis) or is_pending:
        return
    numbers = [entry.iid, *([merged.number] if merged else [])]
    points = round(10 * (analysis.confidence - _MIN_CONFIDENCE))
    probability = Factor(reasons.PROBABILITY(probability=analysis.confidence), points)
    yield Finding(
        key=f"discussion:{_to_ref(entry)}",
        source=f"discussion:{analysis.discussion_id}",
        # The title of a request is not what was decided about it.
        title=merged.title if merged else f"{'Not merged' if is_pull else 'Settled'}: {entry.title}",
        type=guess_type(entry.title),
        choice=analysis.summary,
        factors=(Factor(reasons.SETTLED(), 90), probability),
        date=analysis.noted_at and analysis.noted_at.date(),
        author=analysis.actor,
        alternatives=find_alternatives(split_sentences(analysis.summary)),
        files=merged.files if merged else (),
        commits=merged.commits if merged else (),
        names=(
            *(f"#{n}" for n in numbers if "/-/" not in (entry.url or "")),
            *([f"!{merged.number}", f"commit:{merged.commits[-1]}"] if merged else []),
        ),
        url=analysis.url,
        model_id=analysis.model_id,
    )
