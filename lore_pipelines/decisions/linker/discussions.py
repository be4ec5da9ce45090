"""Builds the `decision_threads` stage: a repository's issues, and the threads in which decisions were made.

It is a stage of its own so that a change in the tracker does not read the repository again.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import pyarrow as pa

from lore_pipelines.decisions import reasons, records
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.graph import Item, Thread
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.rationale import find_alternatives, guess_type
from lore_pipelines.decisions.records import ITEMS, THREAD_FINDINGS
from lore_pipelines.discourse.records import ANALYSES, Analysis, AnalysisType
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.text.sentences import split_sentences
from lore_pipelines.tracker import records as tracker
from lore_pipelines.tracker.lookup import scan_threads
from lore_pipelines.tracker.records import DiscussionKind, EntityType, State, TrackerItem

# A short approval only says that a change was accepted, which the merge already shows.
_APPROVAL = re.compile(r"(?is)(?=.*(?:ack\b|lgtm|looks good|approved|\+1|thanks|merg)).{0,90}")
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
        hashes=lake.scan(tracker.THREAD_HASHES, ["discussion_id", "notes_hash", "speech_count"], months),
        analyses=lake.scan(ANALYSES, ANALYSES.schema.names, months),
    )


def _number(rows: pa.Table) -> pa.Table:
    return rows.append_column("place", pa.array(range(len(rows)), pa.int64()))


def build_threads(home: Home, name: str) -> Output:
    items, findings = _read_cases(list_cases(home, name).sort_by("key"))
    return Output({ITEMS: items, THREAD_FINDINGS: findings})


def update_threads(home: Home, name: str, changes: Changes) -> Output:
    if not changes.keys:
        return Output()
    items, findings = _read_cases(keep_rows(changes.listing, "key", changes.changed))
    finding_keys = [f"discussion:{ref}" for ref in changes.keys]
    return Output(
        {
            ITEMS: replace_rows(home, ITEMS, name, "ref", changes.keys, items),
            THREAD_FINDINGS: replace_rows(home, THREAD_FINDINGS, name, "key", finding_keys, findings),
        }
    )


def _read_cases(rows: pa.Table) -> tuple[list[Item], list[Finding]]:
    """Returns the pull requests and issues with their threads, and the decisions made in those threads."""
    items, findings = list[Item](), list[Finding]()
    for case in msgspec.convert(rows.to_pylist(), list[_Case]):
        entry, analysis = case.item, _choose_analysis(case.settled)
        thread = _to_thread(analysis) if analysis else None
        if case.merged and case.merged.ref == case.key:
            issues = case.closes or case.mentions[:_MOST_MENTIONS]
            items.append(replace(case.merged, issues=issues, thread=thread, notes=case.notes))
        elif entry and entry.entity_type is EntityType.ISSUE:
            day = entry.created_at and entry.created_at.date()
            items.append(
                Item(case.key, entry.title, entry.author, day, entry.url, thread=thread, notes=case.notes)
            )
        if entry and analysis and analysis.discussion_id == entry.id:
            findings += _make_findings(case.key, entry, analysis, case.merged)
    return items, findings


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


def _make_findings(
    ref: str, entry: TrackerItem, analysis: Analysis, merged: Item | None
) -> Iterator[Finding]:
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
        key=f"discussion:{ref}",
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
