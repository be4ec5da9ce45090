"""Measures how well each candidate fits a question, sentence by sentence and window by window."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from lore_pipelines.ask.candidates import Candidate
from lore_pipelines.ask.terms import Term
from lore_pipelines.ask.vector_store import Vectors, VectorStore, hash_text, unpack_vectors
from lore_pipelines.ask.windows import Window, cut_windows, read_window, to_prose, to_topic
from lore_pipelines.search.shards import TOKENIZER
from lore_pipelines.search.terms import to_terms

_TITLE_SHARE = 0.6


@dataclass(frozen=True)
class Nearness:
    """The cosines between the question and a candidate, by one encoder."""

    encoder: int
    title: float | None
    windows: dict[int, float]
    """By the window's place. A window without a vector is left out."""
    titled: float
    """The best of the windows when each is mixed with the title, which says what it is about."""
    whole: float
    """Of the mean of the title and the windows."""


@dataclass(eq=False)
class Evidence:
    """What was measured of one candidate. A term is given by its place among the question's terms."""

    candidate: Candidate
    windows: list[Window]
    in_title: set[int] = field(default_factory=set)
    """The terms in the entry's title, in the author's name, or in the attachment's name."""
    in_sentences: dict[int, set[int]] = field(default_factory=dict)
    """The terms in each sentence, by the sentence's start."""
    nearness: list[Nearness] = field(default_factory=list)
    """One for each encoder that has vectors of the candidate."""

    def find_terms(self, window: Window) -> set[int]:
        return {term for span in window for term in self.in_sentences.get(span.start, ())}

    def count_terms(self) -> Counter[int]:
        return Counter(term for terms in self.in_sentences.values() for term in terms)


def match_terms(candidates: Sequence[Candidate], terms: Sequence[Term]) -> list[Evidence]:
    """Finds the terms in each sentence, with a table of sentences that stems as the index does."""
    found = [Evidence(each, cut_windows(each.text, each.overlap)) for each in candidates]
    rows: list[tuple[str, set[int]]] = []
    for evidence in found:
        candidate = evidence.candidate
        name = "" if candidate.heading.startswith(candidate.title) else candidate.heading
        rows.append((f"{candidate.title}\n{candidate.author or ''}\n{name}", evidence.in_title))
        for start, end in (span for window in evidence.windows for span in window):
            rows.append((candidate.text[start:end], evidence.in_sentences.setdefault(start, set())))
    with closing(sqlite3.connect(":memory:")) as connection:
        options = f"content = '', columnsize = 0, tokenize = '{TOKENIZER}'"
        connection.execute(f"CREATE VIRTUAL TABLE sentences USING fts5 (text, {options})")
        texts = enumerate(to_terms(text) for text, _ in rows)
        connection.executemany("INSERT INTO sentences (rowid, text) VALUES (?, ?)", texts)
        for place, term in enumerate(terms):
            for (row,) in connection.execute("SELECT rowid FROM sentences(?)", [term.match]):
                rows[row][1].add(place)
    return found


def add_nearness(found: Sequence[Evidence], searches: Sequence[tuple[VectorStore, Vectors]]) -> None:
    """Compares the question's vectors with those of the titles and windows, in each encoder's store."""
    keys = [list(map(hash_text, _list_texts(evidence))) for evidence in found] if searches else []
    for encoder, (store, question) in enumerate(searches):
        packed = store.read_vectors({key for each in keys for key in each})
        vectors, rows = unpack_vectors(packed.values()), {key: row for row, key in enumerate(packed)}
        for evidence, (title, *windows) in zip(found, keys, strict=True):
            places = [place for place, key in enumerate(windows) if key in rows]
            if own := [rows[key] for key in (title, *windows) if key in rows]:
                evidence.nearness.append(_compare(encoder, question, vectors[own], places))


def _compare(encoder: int, question: Vectors, vectors: Vectors, places: Sequence[int]) -> Nearness:
    """`vectors` has the title's, if it has one, and then those of the windows in `places`."""
    has_title = len(vectors) > len(places)
    cosines = (vectors @ question).tolist()
    mixed = np.vstack([vectors.sum(axis=0), vectors + _TITLE_SHARE * has_title * vectors[0]])
    whole, *titled = ((mixed @ question) / np.sqrt((mixed * mixed).sum(axis=1))).tolist()
    windows = dict(zip(places, cosines[has_title:], strict=True))
    return Nearness(encoder, cosines[0] if has_title else None, windows, max(titled), whole)


def _list_texts(evidence: Evidence) -> list[str]:
    candidate = evidence.candidate
    return [to_topic(candidate.title), *(to_prose(read_window(candidate.text, w)) for w in evidence.windows)]
