"""Builds the `decision_threads` stage: a repository's issues, and the threads in which decisions were made.

It is a stage of its own so that a change in the tracker does not read the repository again.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import pyarrow as pa

from lore_pipelines.decisions import reasons, records
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.graph import Item, Thread
from lore_pipelines.decisions.linker.weights import measure_attention
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.rationale import find_alternatives, guess_type
from lore_pipelines.decisions.parsers.verdicts import (
    is_announced,
    is_refusal,
    quote_ground,
    quote_outcome,
    stands_alone,
    tells_outcome,
)
from lore_pipelines.decisions.records import ATTENTION, ITEMS, THREAD_FINDINGS
from lore_pipelines.discourse.outcomes import CLOSING_CONFIDENCE, is_local
from lore_pipelines.discourse.records import ANALYSES, Analysis, AnalysisType
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.text.sentences import split_sentences
from lore_pipelines.tracker import records as tracker
from lore_pipelines.tracker.closings import find_cues
from lore_pipelines.tracker.lookup import scan_threads
from lore_pipelines.tracker.records import Closing, DiscussionKind, EntityType, State, TrackerItem

# A short approval only says that a change was accepted, which the merge already shows.
_APPROVAL = re.compile(r"(?is)(?=.*(?:ack\b|lgtm|looks good|approved|\+1|thanks|merg)).{0,90}")
_ABOUT_UPKEEP = re.compile(
    r"(?i)^(?:tests?|ci|docs?|bench|chore|style):|\b(?:warnings?|editorial|readme|diagrams?|wording|clean-?up)\b"
)
_ASKS_FOR_HELP = re.compile(r"(?i)\W*(?:how|why|what|where|help)\b")
_MIN_CONFIDENCE = 0.7
_MOST_MENTIONS = 3
_THREAD_STAGES = ("discussion_analysis", "discussion_staleness")
_THREAD_COLUMNS = ["id", "item_id", "kind"]
_ITEM_COLUMNS = ["id", "project", "entity_type", "iid", "title", "state", "author", "url", "created_at"]


def fingerprint_threads(home: Home) -> dict[str, str | None]:
    lake, fingerprints = home.lake, dict[str, str | None]()
    trackers = lake.read_versions("tracker_items")
    for name, pulls in lake.read_versions("decision_sources", records.PULLS).items():
        threads = [
            (project, trackers.get(project), *map(lake.read_versions, _THREAD_STAGES))
            for project in _list_trackers(home, name)
        ]
        fingerprints[name] = hash_values(pulls, threads)
    return fingerprints


def _list_trackers(home: Home, name: str) -> list[str]:
    """Returns the repository's tracker, or nothing."""
    return [each.summary.tracker for each in home.lake.read(records.SNAPSHOTS, name) if each.summary.tracker]


@dataclass(frozen=True)
class _Settled:
    analysis: Analysis
    kind: DiscussionKind


@dataclass(frozen=True)
class _Case:
    """A row of discussions.sql."""

    key: str
    merged: Item | None
    """The pull request itself if this history has it, or the one that closed the issue."""
    item: TrackerItem | None
    closes: tuple[str, ...]
    mentions: tuple[str, ...]
    settled: tuple[_Settled, ...]
    notes: int
    closing: Closing | None
    is_replaced: bool


def list_cases(home: Home, name: str) -> pa.Table:
    """Lists the pull requests and issues by their refs, each with all that is read of it."""
    lake, projects = home.lake, _list_trackers(home, name)
    months = None if projects else ()
    pulls = records.PULLS.to_arrow(lake.read_arrow(records.PULLS, name))
    threads = [scan_threads(home, project, _THREAD_COLUMNS) for project in projects]
    return query(
        Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"),
        pulls=_number(pa.table({"ref": pulls["ref"], "pull": pulls.to_struct_array()})),
        items=lake.scan(tracker.TRACKER_ITEMS, _ITEM_COLUMNS, projects),
        links=_number(lake.scan(tracker.TRACKER_LINKS, tracker.TRACKER_LINKS.schema.names, projects)),
        threads=threads[0] if threads else lake.scan(tracker.TRACKER_THREADS, _THREAD_COLUMNS, ()),
        merges=lake.scan(tracker.CLOSING_MERGES, tracker.CLOSING_MERGES.schema.names, projects),
        closings=lake.scan(tracker.TRACKER_CLOSINGS, tracker.TRACKER_CLOSINGS.schema.names, projects),
        hashes=lake.scan(tracker.THREAD_HASHES, ["discussion_id", "notes_hash", "speech_count"], months),
        analyses=lake.scan(ANALYSES, ANALYSES.schema.names, months),
    )


def _number(rows: pa.Table) -> pa.Table:
    return rows.append_column("place", pa.array(range(len(rows)), pa.int64()))


def build_threads(home: Home, name: str) -> Output:
    items, findings = _read_cases(list_cases(home, name).sort_by("key"))
    return Output(
        {ITEMS: items, THREAD_FINDINGS: findings, ATTENTION: measure_attention(ITEMS.to_arrow(items))}
    )


def update_threads(home: Home, name: str, changes: Changes) -> Output:
    if not changes.keys:
        return Output()
    items, findings = _read_cases(keep_rows(changes.listing, "key", changes.changed))
    finding_keys = [f"discussion:{ref}" for ref in changes.keys]
    rows = replace_rows(home, ITEMS, name, "ref", changes.keys, items)
    return Output(
        {
            ITEMS: rows,
            ATTENTION: measure_attention(rows),
            THREAD_FINDINGS: replace_rows(home, THREAD_FINDINGS, name, "key", finding_keys, findings),
        }
    )


def _read_cases(rows: pa.Table) -> tuple[list[Item], list[Finding]]:
    """Returns the pull requests and issues with their threads, and the decisions made in those threads."""
    items, findings = list[Item](), list[Finding]()
    for case in msgspec.convert(rows.to_pylist(), list[_Case]):
        entry, analysis = case.item, _choose_analysis(case.settled)
        thread = _to_thread(analysis) if analysis else None
        model_id = analysis.model_id if analysis else None
        if (closing := _read_closing(case)) and not (model_id and not is_local(model_id)):
            thread, model_id = closing, None
        if case.merged and case.merged.ref == case.key:
            issues = case.closes or case.mentions[:_MOST_MENTIONS]
            items.append(replace(case.merged, issues=issues, thread=thread, notes=case.notes))
        elif entry and entry.entity_type is EntityType.ISSUE:
            day = entry.created_at and entry.created_at.date()
            items.append(
                Item(case.key, entry.title, entry.author, day, entry.url, thread=thread, notes=case.notes)
            )
        if (
            entry
            and thread
            and thread.discussion_id == entry.id
            and _is_worth_recording(case, thread, model_id)
        ):
            findings.append(_make_finding(case.key, entry, thread, model_id, case.merged))
    return items, findings


def _read_closing(case: _Case) -> Thread | None:
    """Returns the closing comment as the item's verdict, if it states a choice that stands alone."""
    closing = case.closing
    if not (closing and closing.decides and closing.quote and stands_alone(closing.quote)):
        return None
    day = closing.closed_at and closing.closed_at.date()
    kind = AnalysisType.DECISION.value
    return Thread(
        closing.item_id, kind, closing.quote, closing.author, day, closing.url, CLOSING_CONFIDENCE, True
    )


def _is_worth_recording(case: _Case, thread: Thread, model_id: str | None) -> bool:
    """Tells whether the verdict of an item's own conversation is a decision of the project."""
    entry, closing = case.item, case.closing
    if not (entry and thread.is_verdict) or case.is_replaced or (closing and closing.is_duplicate):
        return False
    is_hosted = bool(model_id and not is_local(model_id))
    if not is_hosted and (_is_chore(entry.title) or not tells_outcome(thread.summary)):
        return False
    if entry.entity_type is EntityType.ISSUE:
        # A choice that is announced in an open issue may still be argued over.
        return is_hosted or (entry.state is State.CLOSED and not _ASKS_FOR_HELP.match(entry.title))
    if case.merged:
        # A choice in a merged request's conversation is about a detail, unless it speaks for the project.
        return is_hosted or is_announced(thread.summary)
    # An open or unfetched pull request says nothing yet about this clone's code. One that was closed is a
    # decision only by its closing words: earlier ones settled details of a change that never happened.
    is_by_hand = bool(closing and "resolved" in find_cues(closing.quote or ""))
    is_refused = is_hosted or (model_id is None and not is_by_hand)
    return entry.state is State.CLOSED and is_refused


def _is_chore(title: str) -> bool:
    cues = compile_group("cues")
    return bool(cues["routine"].search(title) or _ABOUT_UPKEEP.search(title))


def _choose_analysis(threads: Sequence[_Settled]) -> Analysis | None:
    """Returns the best analysis among an item's settled threads."""
    telling = (
        thread.analysis
        for thread in threads
        # A review comment on one line of code seldom says why the change was made.
        if (thread.kind is not DiscussionKind.REVIEW or _is_verdict(thread.analysis))
        and not _APPROVAL.fullmatch(thread.analysis.summary)
    )
    return max(telling, key=_rank_analysis, default=None)


def _rank_analysis(analysis: Analysis) -> tuple[object, ...]:
    is_main_thread = analysis.discussion_id == analysis.item_id
    is_decision = analysis.analysis_type is AnalysisType.DECISION
    return _is_verdict(analysis), is_main_thread, is_decision, analysis.confidence, analysis.discussion_id


def _is_verdict(analysis: Analysis) -> bool:
    """Tells whether the summary states a decision that can be understood without the thread."""
    if analysis.analysis_type is not AnalysisType.DECISION or analysis.confidence < _MIN_CONFIDENCE:
        return False
    # The local model only quotes a thread, and most quotations mean little without the rest of it.
    return stands_alone(analysis.summary) or not is_local(analysis.model_id)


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


def _make_title(entry: TrackerItem, verdict: str) -> str:
    """Returns a title that says how an item ended, as its own title is only the question."""
    if entry.entity_type is EntityType.MR:
        return f"Not merged: {entry.title}"
    if outcome := quote_outcome(verdict):
        return f"{outcome} ({entry.title})"
    return f"{'Declined' if is_refusal(verdict) else 'Settled'}: {entry.title}"


def _make_finding(
    ref: str, entry: TrackerItem, thread: Thread, model_id: str | None, merged: Item | None
) -> Finding:
    """Makes the decision of an item's main thread. `merged` is the item's merged pull request."""
    numbers = [entry.iid, *([merged.number] if merged else [])]
    points = round(10 * (thread.confidence - _MIN_CONFIDENCE))
    probability = Factor(reasons.PROBABILITY(probability=thread.confidence), points)
    return Finding(
        key=f"discussion:{ref}",
        source=f"discussion:{thread.discussion_id}",
        title=merged.title if merged else _make_title(entry, thread.summary),
        type=guess_type(entry.title),
        choice=thread.summary,
        context=quote_ground(thread.summary),
        factors=(Factor(reasons.SETTLED(), 90), probability),
        date=thread.date,
        author=thread.actor,
        alternatives=find_alternatives(split_sentences(thread.summary)),
        files=merged.files if merged else (),
        commits=merged.commits if merged else (),
        names=(
            *(f"#{n}" for n in numbers if "/-/" not in (entry.url or "")),
            *([f"!{merged.number}", f"commit:{merged.commits[-1]}"] if merged else []),
        ),
        url=thread.url,
        model_id=model_id,
    )
