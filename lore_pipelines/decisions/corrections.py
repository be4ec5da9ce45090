"""Stores a person's confirmations, edits, dismissals and additions, which every later run applies."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from lore_pipelines.decisions.graph import Affects, Decision, DecisionType, SourceKind, Status, make_id
from lore_pipelines.decisions.identities import match_clones
from lore_pipelines.decisions.rewrites.sketches import Trace, read_traces
from lore_pipelines.decisions.tables import decision_corrections as table
from lore_pipelines.errors import ConflictError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.storage.json_records import decode_record, encode_record
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.ledger.tables.events import events, record_event
from lore_pipelines.text.limits import check_count, check_fields


class Review(StrEnum):
    """What a person last did to a decision."""

    CONFIRMED = "confirmed"
    EDITED = "edited"
    ADDED = "added"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class Edit:
    """The fields that a person changed. A field that is None keeps the value from the sources."""

    title: str | None = None
    choice: str | None = None
    context: str | None = None
    type: DecisionType | None = None
    status: Status | None = None
    files: tuple[str, ...] | None = None
    supersedes: tuple[str, ...] | None = None
    depends_on: tuple[str, ...] | None = None

    def select(self, *names: str) -> dict[str, Any]:
        """Returns the fields that are set, or only the named ones among them."""
        return {k: v for k, v in vars(self).items() if v is not None and (not names or k in names)}


@dataclass(frozen=True)
class Correction:
    review: Review
    edit: Edit
    seen: Decision
    """The decision as the person saw it."""
    corrected_at: datetime
    repository: str
    """The source in which it was made."""
    is_borrowed: bool = False
    """Whether that is another clone or worktree than the one that it was read for."""

    @property
    def ids(self) -> tuple[str, ...]:
        return self.seen.id, *self.seen.aliases

    @property
    def named_ids(self) -> tuple[str, ...]:
        return *self.ids, *(self.edit.supersedes or ()), *(self.edit.depends_on or ())


def read_corrections(home: Home, repository: str) -> list[Correction]:
    """Returns the corrections of a repository and of its other clones, oldest first."""
    with home.ledger.read() as connection:
        found = _read_where(connection, match_clones(table.c.repository, repository))
    traces = defaultdict(list)
    for trace in read_traces(home, repository, only_rewritten=True).values() if found else ():
        for id in trace.sketch.ids:
            traces[id].append(trace)
    return [
        replace(each, seen=_follow_rewrites(each, traces), is_borrowed=each.repository != repository)
        for each in found
    ]


def _follow_rewrites(correction: Correction, by_id: Mapping[str, Sequence[Trace]]) -> Decision:
    """Returns the decision as it was seen, with the commits that replace its own and the IDs it had since."""
    seen, ids = correction.seen, set(correction.ids)
    traces = [trace for id in ids for trace in by_id.get(id, ())]
    later = {trace.id for trace in traces}
    moved = {t.sketch.sha: t.successor for t in traces if t.successor and t.sketch.sha in seen.commits}
    sources = {f"commit:{old}": f"commit:{new}" for old, new in moved.items()}
    return replace(
        seen,
        aliases=tuple(sorted((ids | later) - {seen.id})),
        commits=tuple(dict.fromkeys(moved.get(sha, sha) for sha in seen.commits)),
        source=sources.get(seen.source, seen.source),
        sources=tuple(dict.fromkeys(sources.get(source, source) for source in seen.sources)),
    )


def list_corrected_repositories(home: Home) -> list[str]:
    """Returns the names that corrections are stored under, even those of sources that were removed."""
    with home.ledger.read() as connection:
        return sorted(connection.scalars(sa.select(table.c.repository).distinct()))


def list_reset_ids(home: Home) -> set[str]:
    """Returns the IDs and aliases of the decisions whose corrections a person undid."""
    resets = (events.c.entity_type == "decision") & (events.c.action == "decision_reset")
    with home.ledger.read() as connection:
        undone = [details["was"] for details in connection.scalars(sa.select(events.c.details).where(resets))]
    return {id for decision in undone for id in (decision["id"], *decision.get("aliases", ()))}


def _read_where(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> list[Correction]:
    rows = connection.execute(
        sa.select(table).where(condition).order_by(table.c.corrected_at, table.c.decision_id)
    )
    return [
        Correction(
            Review(row.review),
            decode_record(Edit, row.edit),
            decode_record(Decision, row.seen),
            row.corrected_at,
            row.repository,
        )
        for row in rows
    ]


def _match_decision(repository: str, decision: Decision) -> sa.ColumnElement[bool]:
    is_named = table.c.decision_id.in_([decision.id, *decision.aliases])
    return match_clones(table.c.repository, repository) & is_named


def correct_decision(
    home: Home, repository: str, decision: Decision, review: Review, edit: Edit | None = None
) -> None:
    """Records a review. Earlier edits are kept, except for the fields that this edit sets again."""
    changed = edit.select() if edit else {}
    if not changed.get("title", decision.title).strip():
        raise UsageError("A decision needs a title", "Say in a few words what was decided.")
    check_fields(changed)
    for listed in (each for each in changed.values() if isinstance(each, tuple)):
        check_count(listed)
        for path in listed:
            check_fields({"path": path})
    if decision.id in (*changed.get("supersedes", ()), *changed.get("depends_on", ())):
        raise UsageError(f"{decision.id} cannot supersede or depend on itself", "Name another decision.")
    with home.ledger.write() as connection:
        earlier = _read_where(connection, _match_decision(repository, decision))
        if review is Review.ADDED and earlier:
            raise ConflictError(
                f"{decision.id} already has this title", "Change it with `lore decisions edit`."
            )
        merged = Edit(
            **{k: v for correction in earlier for k, v in correction.edit.select().items()} | changed
        )
        connection.execute(sa.delete(table).where(_match_decision(repository, decision)))
        row = {
            "repository": repository,
            "decision_id": decision.id,
            "review": review,
            "edit": encode_record(merged.select()),
            "seen": encode_record(decision),
            "corrected_at": datetime.now(UTC),
        }
        upsert(connection, table, [row])
        record_event(
            connection, f"decision_{review}", "decision", decision.id, {"repository": repository, **changed}
        )


def add_decision(home: Home, repository: str, title: str, edit: Edit, author: str | None) -> str:
    check_fields({"title": title, "author": author})
    decision = Decision(
        id=make_id(f"person:{title}"),
        title=title,
        type=DecisionType.IMPLEMENTATION,
        date=datetime.now().astimezone().date(),
        author=author,
        source=f"person:{author or 'user'}",
        choice=title,
        context="",
        alternatives=(),
        trade_offs=(),
        confidence=0,
        confidence_factors=(),
        affects=Affects(),
        status=Status.ACTIVE,
        superseded_by=None,
        tags=(),
        kind=SourceKind.PERSON,
        sources=(f"person:{author or 'user'}",),
    )
    correct_decision(home, repository, decision, Review.ADDED, replace(edit, title=title))
    return decision.id


def reset_decision(home: Home, repository: str, decision: Decision) -> None:
    """Deletes a decision's corrections, so that it is again what its sources say."""
    with home.ledger.write() as connection:
        if not connection.execute(sa.delete(table).where(_match_decision(repository, decision))).rowcount:
            raise ConflictError(f"Nobody has corrected {decision.id}", "There is nothing to undo.")
        record_event(
            connection, "decision_reset", "decision", decision.id, {"repository": repository, "was": decision}
        )
