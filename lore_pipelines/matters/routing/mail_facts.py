"""Joins each reading with its thread, its Project Hint and a person's edits."""

from collections import defaultdict
from collections.abc import Mapping

from lore_pipelines.config.schema import MailConfig
from lore_pipelines.mail.records import Drift, LinkStrength
from lore_pipelines.matters.routing.facts import UNDATED, Decided, Mail
from lore_pipelines.matters.routing.lake_inputs import Loaded
from lore_pipelines.projects.records import ProjectHint

_NO_HINT = ProjectHint("")
_SHARED_DOMAINS = {"126.com", "163.com", "foxmail.com", "gmail.com", "hotmail.com", "outlook.com", "qq.com"}
"""Having one of these in common does not make two people colleagues."""


def gather_mail(loaded: Loaded, decided: Decided, config: MailConfig) -> list[Mail]:
    links, hints = loaded.links, loaded.hints
    kept = {id: link for id, link in links.items() if link[0] and not link[2]}
    threads = _find_roots({id: parent for id, (parent, _, _) in kept.items()})
    conversations = _find_roots({id: link[0] for id, link in kept.items() if link[1] is LinkStrength.STRONG})
    projects = _find_only_projects(hints, conversations)
    addresses = set(config.addresses)
    domains = {address.rpartition("@")[2] for address in addresses} - _SHARED_DOMAINS
    gathered = []
    for reading in sorted(loaded.readings, key=lambda each: (each.sent_at or UNDATED, each.communication_id)):
        id = reading.communication_id
        hint, edit, conversation = hints.get(id, _NO_HINT), decided.edits.get(id), conversations.get(id, id)
        is_own = reading.sender in addresses
        is_personal = not (is_own or reading.automated or reading.from_list)
        is_vouched = bool(edit and edit.relevant)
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
                is_vouched=is_vouched,
                needs_eyes=id in loaded.pictured and is_personal and not is_vouched,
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
    """Hints pass only down a thread, but a code is often first named in a reply."""
    named: defaultdict[str, set[str | None]] = defaultdict(set)
    for id, hint in hints.items():
        if hint.signal or hint.unknown_codes:
            named[conversations.get(id, id)].add(hint.project_code)
    return {conversation: codes.pop() for conversation, codes in named.items() if len(codes) == 1}
