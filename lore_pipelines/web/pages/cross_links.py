"""Finds where a mention on a page leads: to Lore's own page if it has one, or else to the source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lore_pipelines.decisions.graph import Decision, Item, SourceKind
from lore_pipelines.decisions.queries.cards import IndexedGraph, list_repository_cards
from lore_pipelines.decisions.queries.references import Reference
from lore_pipelines.decisions.queries.source_files import FILE_KINDS
from lore_pipelines.decisions.queries.ties import Tie, Ties
from lore_pipelines.discourse.cards import THREAD, ThreadCard
from lore_pipelines.home import Home
from lore_pipelines.search.lookup import match_entries
from lore_pipelines.tracker.cards import ENTITY
from lore_pipelines.web.links import link, link_note, link_record, to_external

_DISCUSSED_ITEM = re.compile(r".*?[#!]\d+(?=/|$)")


@dataclass(frozen=True)
class CrossLinks:
    """The look-ups of one request. An address that starts with `/` is one of Lore's own pages."""

    home: Home

    @cached_property
    def _ties(self) -> dict[str, Ties]:
        cards = list_repository_cards(self.home)
        graphs = (IndexedGraph(self.home, card.summary, Path(card.location)) for card in cards)
        return {graph.name: Ties(graph) for graph in graphs}

    def list_ties(self, repo: str, decision: Decision) -> list[Tie]:
        return self._ties[repo].list_all(decision)

    def list_successors(self, repo: str, decision: Decision) -> list[Tie]:
        return self._ties[repo].list_successors(decision)

    def find_decision(self, repo: str, id: str) -> Decision | None:
        ties = self._ties.get(repo)
        return next(iter(ties.graph.find_decisions([id])), None) if ties else None

    def to_commit(self, repo: str | None, sha: str, url: str | None = None) -> str | None:
        with self.home.index.connect() as connection:
            found = [each.heading for each in match_entries(connection, ["commit"], sha)]
        if found and len({each.id for each in found}) == 1:
            own = min(found, key=lambda each: each.project != repo)
            return link_record("commit", own.id, own.project)
        # The why page asks git, so it also knows the commits that the last sync did not read.
        return link("decisions", "why", repo=repo, target=sha) if repo else to_external(url)

    def to_entity(self, id: str, url: str | None = None) -> str | None:
        return self._find_entity([id]) or to_external(url)

    def to_item(self, repo: str, item: Item) -> str | None:
        own = self._find_numbered(repo, item.number, is_pull=item.ref.startswith("pr:"))
        return (
            own or to_external(item.url) or (self.to_commit(repo, item.commits[-1]) if item.commits else None)
        )

    def to_reference(self, repo: str, reference: Reference) -> str | None:
        is_pull = reference.kind == "pr"
        if project := re.split("[#!]", reference.label)[0] if "/" in reference.label else "":
            own = self._find_entity(_list_ids(project, reference.number, is_pull=is_pull))
        else:
            own = self._find_numbered(repo, reference.number, is_pull=is_pull)
        return own or to_external(reference.url)

    def to_thread(self, discussion_id: str, url: str | None = None) -> str | None:
        """Leads to the note with this URL in a discussion, or else to the one that settled or opened it."""
        item, card = _DISCUSSED_ITEM.match(discussion_id), self.home.index.read_card(THREAD, discussion_id)
        if not (item and card):
            return to_external(url)
        thread = ThreadCard.parse(card)
        quotes = [*(thread.finding.evidence if thread.finding else ()), thread.first, thread.last]
        return link_note(
            item[0], next((each for each in quotes if url and each.url == url), quotes[0]).note_id
        )

    def to_source(self, repo: str, decision: Decision, source: str) -> str | None:
        kind, place = SourceKind.of(source), source.partition(":")[2]
        if kind in FILE_KINDS:
            address = link("decisions", decision.id, "source", repo=repo, name=source)
            return f"{address}#line" if kind is SourceKind.COMMENT else address
        if kind in (SourceKind.COMMIT, SourceKind.HISTORY):
            return self.to_commit(repo, place)
        if kind is SourceKind.DISCUSSION:
            return self.to_thread(place)
        if kind is SourceKind.PR:
            items = self._ties[repo].graph.find_items(source)
            return (
                self.to_item(repo, items[0]) if items else self._find_numbered(repo, int(place), is_pull=True)
            )
        return None

    def _find_numbered(self, repo: str, number: int, *, is_pull: bool) -> str | None:
        tracker = self._ties[repo].graph.summary.tracker
        return self._find_entity(_list_ids(tracker, number, is_pull=is_pull)) if tracker else None

    def _find_entity(self, ids: Sequence[str]) -> str | None:
        return next((link("issues", id) for id in ids if self.home.index.read_card(ENTITY, id)), None)


def _list_ids(project: str, number: int, *, is_pull: bool) -> list[str]:
    """On GitHub, `#7` may be a pull request, whose ID in Lore has `!`."""
    return [f"{project}{mark}{number}" for mark in ("!" if is_pull else "#!")]
