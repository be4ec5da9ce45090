"""Loads the readings from the lake, and joins each with its thread, Project Hint and a person's edits."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.config.schema import MailConfig
from lore_pipelines.mail.records import THREAD_MEMBERS, Drift, LinkStrength
from lore_pipelines.matters.records import READINGS, Reading
from lore_pipelines.matters.routing.facts import UNDATED, Mail, Snapshot
from lore_pipelines.projects.records import PROJECT_HINTS, ProjectHint
from lore_pipelines.stages.stage import WHOLE
from lore_pipelines.storage.lake import Lake
from lore_pipelines.storage.lake_table import Table

R = TypeVar("R")
ThreadLink = tuple[str | None, LinkStrength | None, Drift | None]
"""A message's parent, the strength of the link, and any drift that weakens it."""

_ID = "communication_id"

_NO_HINT = ProjectHint("")
_SHARED_DOMAINS = {"126.com", "163.com", "foxmail.com", "gmail.com", "hotmail.com", "outlook.com", "qq.com"}
"""Public mail providers. Sharing one of these domains does not make two people colleagues."""


def load_mail(lake: Lake, snapshot: Snapshot, config: MailConfig, project: str | None) -> list[Mail] | None:
    """Returns all mail, or the threads that touch one Project. Returns None if a mail has no thread yet."""
    members = lake.read_arrow(THREAD_MEMBERS, WHOLE, [_ID, "thread_id", "parent_id", "strength", "drift"])
    ids = None
    if project:
        members = _keep_threads(lake, members, snapshot, project)
        ids = members[_ID].combine_chunks()
    readings = list(_read(lake, READINGS, ids))
    rows = THREAD_MEMBERS.to_tuples(members, [_ID, "parent_id", "strength", "drift"])
    links: dict[str, ThreadLink] = {row[0]: row[1:] for row in rows}
    if any(reading.communication_id not in links for reading in readings):
        return None
    # A month that `sync --since` left out may still name a Project that has been removed.
    known = {None, *snapshot.projects}
    hints = {
        hint.communication_id: hint
        for hint in _read(lake, PROJECT_HINTS, ids)
        if hint.project_code in known and known.issuperset(hint.ambiguous_codes)
    }
    pictured = _find_new_pictures(lake) if any(reading.pictures for reading in readings) else set()
    return _join_mail(readings, links, hints, pictured, snapshot, config)


def _keep_threads(lake: Lake, members: pa.Table, snapshot: Snapshot, project: str) -> pa.Table:
    hints = lake.read_arrow(PROJECT_HINTS, WHOLE, [_ID, "project_code"])
    ids = hints.filter(compute.equal(hints["project_code"], project))[_ID].to_pylist()
    codes = {code for code, matter in snapshot.matters.items() if matter.project_code == project}
    ids += [id for id, linked in snapshot.links.items() if not codes.isdisjoint(linked)]
    threads = members.filter(compute.is_in(members[_ID], pa.array(ids, pa.string())))["thread_id"]
    return members.filter(compute.is_in(members["thread_id"], threads.combine_chunks()))


def _read(lake: Lake, table: Table[R], ids: pa.Array | None) -> Iterator[R]:
    for partition in lake.list_partitions(table):
        rows = lake.read_arrow(table, partition)
        yield from table.to_records(rows if ids is None else rows.filter(compute.is_in(rows[_ID], ids)))


def _find_new_pictures(lake: Lake) -> set[str]:
    """Returns the mail that has a new picture. One that earlier mail had is a signature or a quotation."""
    columns = ["sent_at", _ID, "images", "pictures"]
    rows: list[tuple[Any, ...]] = []
    for month in lake.list_partitions(READINGS):
        table = lake.read_arrow(READINGS, month, columns)
        has_images = compute.greater(compute.list_value_length(table["images"]), 0)
        rows += READINGS.to_tuples(table.filter(has_images), columns)
    seen: set[str] = set()
    found = set()
    for _, id, images, pictures in sorted(rows, key=lambda row: (row[0] or UNDATED, row[1])):
        if not seen.issuperset(pictures):
            found.add(id)
        seen.update(images)
    return found


def _join_mail(
    readings: Sequence[Reading],
    links: Mapping[str, ThreadLink],
    hints: Mapping[str, ProjectHint],
    pictured: Collection[str],
    snapshot: Snapshot,
    config: MailConfig,
) -> list[Mail]:
    kept = {id: link for id, link in links.items() if link[0] and not link[2]}
    threads = _find_roots({id: parent for id, (parent, _, _) in kept.items()})
    conversations = _find_roots({id: link[0] for id, link in kept.items() if link[1] is LinkStrength.STRONG})
    projects = _find_only_projects(hints, conversations)
    addresses = set(config.addresses)
    domains = {address.rpartition("@")[2] for address in addresses} - _SHARED_DOMAINS
    gathered = []
    for reading in sorted(readings, key=lambda each: (each.sent_at or UNDATED, each.communication_id)):
        id = reading.communication_id
        hint, edit, conversation = hints.get(id, _NO_HINT), snapshot.edits.get(id), conversations.get(id, id)
        is_own = reading.sender in addresses
        is_personal = not (is_own or reading.automated or reading.from_list)
        marked_relevant = bool(edit and edit.relevant)
        gathered.append(
            Mail(
                id=id,
                reading=edit.apply(reading) if edit else reading,
                sent_at=reading.sent_at or UNDATED,
                hint=hint,
                project_code=hint.project_code if hint.signal else projects.get(conversation),
                conversation=conversation,
                thread=threads.get(id, id),
                parent_id=links[id][0],
                follows_split=links[id][2] is Drift.SPLIT,
                is_own=is_own,
                is_internal=is_own or reading.sender.rpartition("@")[2] in domains,
                is_outward=is_own and any(to.rpartition("@")[2] not in domains for to in reading.to),
                asks_user=is_personal and reading.asks_recipient and not addresses.isdisjoint(reading.to),
                marked_relevant=marked_relevant,
                needs_viewing=id in pictured and is_personal and not marked_relevant,
            )
        )
    return gathered


def _find_roots(parents: Mapping[str, str | None]) -> dict[str, str]:
    roots: dict[str, str] = {}
    for id in parents:
        line: dict[str, None] = {}
        while id not in roots and id not in line and (parent := parents.get(id)):
            line[id], id = None, parent
        roots.update(dict.fromkeys(line, roots.get(id, id)))
    return roots


def _find_only_projects(
    hints: Mapping[str, ProjectHint], conversations: Mapping[str, str]
) -> dict[str, str | None]:
    """Returns each conversation's only Project. Hints pass down a thread, but a reply may name it first."""
    named: defaultdict[str, set[str | None]] = defaultdict(set)
    for id, hint in hints.items():
        if hint.signal or hint.unknown_codes:
            named[conversations.get(id, id)].add(hint.project_code)
    return {conversation: codes.pop() for conversation, codes in named.items() if len(codes) == 1}
