"""Finds the passages that answer a question.

The steps are in `terms`, `candidates`, `evidence`, `scores`, `fit` and `stories`, in that order.
"""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from lore_pipelines.ask import candidates
from lore_pipelines.ask.evidence import add_nearness, match_terms
from lore_pipelines.ask.findings import Findings, Fit, Passage, Reach
from lore_pipelines.ask.fit import drop_stragglers, judge_fit, set_standard
from lore_pipelines.ask.scores import Scored, measure_candidates, rank_candidates
from lore_pipelines.ask.stories import Story, drop_repeated_history, join_stories
from lore_pipelines.ask.terms import Term, find_terms, list_unknown_words
from lore_pipelines.ask.vector_store import Vectors, VectorStore, open_store
from lore_pipelines.errors import LoreError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import find_passage_encoders
from lore_pipelines.search.months import Month, read_months
from lore_pipelines.search.queries import Filters, make_condition
from lore_pipelines.search.ranking import Condition
from lore_pipelines.search.section import Role
from lore_pipelines.search.shards import list_shards
from lore_pipelines.text.reasons import phrase

MAX_QUESTION = 1000
MAX_PASSAGES = 100

_BY_WORDS, _BY_MEANING = 40, 25
"""How many chunks are candidates for their words, and for their meaning to each encoder."""
_FOLLOWED = 6
"""Of how many of the best candidates the rest of the story is read."""
_MAX_STORY = 8
_VOCABULARY_SAMPLE = "Why? " * 2001


def find_passages(
    home: Home, question: str, filters: Filters, limit: int, *, closest: bool = False
) -> Findings:
    """Returns the best passages. With `closest`, those that do not fit are kept."""
    question = _check_request(question, limit)
    encoders = find_passage_encoders(home)
    with home.index.connect() as connection, ExitStack() as opened:
        connection.execute("BEGIN")
        stores = [opened.enter_context(open_store(home, encoder)) for encoder in encoders]
        searches = [
            (store, encoder.encode_uncached([question])[0])
            for encoder, store in zip(encoders, stores, strict=True)
            if encoder.can_read(question) and store.read_checksums()
        ]
        terms = find_terms(connection, list_shards(connection), question)
        scored = _Search(connection, question, terms, searches, make_condition(connection, filters)).run(
            limit
        )
        months = read_months(connection)
        reach = Reach(bool(stores), _measure_reach(connection, months, stores[0]) if stores else 0)
    unknown = tuple(list_unknown_words(question, terms))
    standard = set_standard(question, terms, unknown, sum(month.chunks for month in months.values()))
    fit, stories = judge_fit(standard, scored), join_stories(question, scored)[:limit]
    if not closest:
        stories = [] if fit is Fit.NONE else drop_stragglers(standard, stories)
    return Findings(question, tuple(map(_tell_story, stories)), fit, unknown, reach)


def warm_up(home: Home) -> None:
    """Loads the models and the vectors, so that a server's first question is as quick as the others."""
    # Whatever fails here fails again when a question is asked, and is reported then.
    with suppress(LoreError):
        if find_passages(home, "What was decided?", Filters(), 1).coverage.share:
            # A long text makes an encoder compile its whole vocabulary, which it would otherwise do later.
            find_passage_encoders(home)[0].encode_uncached([_VOCABULARY_SAMPLE])


def _check_request(question: str, limit: int) -> str:
    if not any(map(str.isalnum, question)):
        raise UsageError(phrase("The question has no words"), phrase("Ask in your own words."))
    if len(question) > MAX_QUESTION:
        raise UsageError(
            phrase("A question may have at most {count} characters", count=MAX_QUESTION),
            phrase("Ask one thing at a time."),
        )
    if limit > MAX_PASSAGES:
        raise UsageError(f"A question gives at most {MAX_PASSAGES} passages", "Lower the limit.")
    return question.encode(errors="replace").decode().strip()


@dataclass(frozen=True)
class _Search:
    connection: sqlite3.Connection
    question: str
    terms: Sequence[Term]
    searches: Sequence[tuple[VectorStore, Vectors]]
    """Each store that has vectors, with the question's own vector."""
    filter: Condition | None

    def run(self, limit: int) -> list[Scored]:
        chunks = self._gather(max(_BY_WORDS, 3 * limit))
        found = self._examine(chunks)
        best = [each.candidate for each in rank_candidates(self.question, found)[:_FOLLOWED]]
        found += self._examine(set(candidates.find_by_story(self.connection, best, self.filter)) - chunks)
        return drop_repeated_history(rank_candidates(self.question, found))

    def _gather(self, count: int) -> set[int]:
        connection, filter = self.connection, self.filter
        chunks = set(candidates.find_by_words(connection, list_shards(connection), self.terms, filter, count))
        among = candidates.list_passing_digests(connection, filter) if filter and self.searches else None
        for store, vector in self.searches:
            chunks.update(
                candidates.find_by_digest(connection, store.find_nearest(vector, among), filter, _BY_MEANING)
            )
        return chunks

    def _examine(self, chunks: set[int]) -> list[Scored]:
        found = match_terms(candidates.read_candidates(self.connection, chunks), self.terms)
        add_nearness(found, self.searches)
        return measure_candidates(self.terms, found)


def _measure_reach(connection: sqlite3.Connection, months: Mapping[str, Month], store: VectorStore) -> float:
    checksums, done = store.read_checksums(), 0
    for name, month in months.items():
        if checksums.get(name) == month.checksum:
            done += month.chunks
        elif name in checksums:
            encoded = set(store.read_digests(name).tolist())
            digests = connection.execute("SELECT digest FROM chunk_digests WHERE month = ?", [name])
            done += sum(digest in encoded for (digest,) in digests)
    # It is rounded down, so that only a complete record says 1.
    return 1000 * done // sum(month.chunks for month in months.values()) / 1000 if done else 0


def _tell_story(story: Story) -> Passage:
    lead, *others = map(_to_passage, story.members[: _MAX_STORY + 1])
    score = round(story.score, 2)
    return replace(
        lead, standing=story.standing, replaced_by=story.replaced_by, score=score, story=tuple(others)
    )


def _to_passage(scored: Scored) -> Passage:
    found = scored.candidate
    return Passage(
        kind=found.kind,
        id=found.id,
        title=found.title,
        quote=scored.quote,
        url=found.url,
        author=found.author,
        date=found.date,
        project=found.project,
        found_in=found.role.name.lower(),
        place=found.heading if found.role is Role.ATTACHMENT else found.place,
        standing=found.standing,
        replaced_by=found.replaced_by,
        score=round(scored.score, 2),
    )
