"""Finds the mentions of Projects in a message: their codes, their names, and similar words in the subject."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from lore_pipelines.projects.matcher.terms import (
    Terms,
    Token,
    compile_shapes,
    fold_for_matching,
    is_whole_code,
    split_tokens,
)
from lore_pipelines.projects.queries.projects import index_by_key
from lore_pipelines.projects.records import Form, Mention, Place, Project
from lore_pipelines.search.terms import to_terms
from lore_pipelines.text.chinese import to_simplified
from lore_pipelines.text.codes import drop_repeats, fold, to_key

_Found = tuple[str, Form, str]
"""A code, how it is mentioned, and in what words."""

_MAX_UNKNOWN_CODES = 10

_MIN_SIMILARITY = 0.5
_MAX_SIMILAR = 3
_TERM = re.compile(r"[^\W\d_]{2,}")


class Scanner:
    def __init__(self, projects: Sequence[Project]) -> None:
        self._by_key = index_by_key(projects)
        codes = (code for project in projects for code in (project.code, *project.variants))
        self._codes = Terms(filter(_is_distinctive, codes))
        self._shapes = compile_shapes(project.code for project in projects)

        self._named: dict[tuple[Form, str], list[str]] = defaultdict(list)
        for project in projects:
            names = (*project.strong_aliases, project.title, *project.aliases)
            for name in filter(_is_distinctive, drop_repeats(names, besides=[project.code])):
                form = Form.STRONG_ALIAS if name in project.strong_aliases else Form.ALIAS
                self._named[form, name].append(project.code)
        # The two kinds are searched separately, so that a long weak alias cannot hide a strong one inside it.
        self._names = {
            kind: Terms(name for form, name in self._named if form is kind)
            for kind in (Form.STRONG_ALIAS, Form.ALIAS)
        }
        pairs = ((code, name) for (_, name), codes in self._named.items() for code in codes)
        self._similarity = Similarity(pairs)

    def scan(self, communication_id: str, texts: Mapping[Place, str]) -> list[Mention]:
        """Returns each distinct mention in a message's texts."""
        mentions = [
            Mention(communication_id, code, form, place, words)
            for place, text in texts.items()
            if text
            for code, form, words in dict.fromkeys(self._find(fold_for_matching(text), place))
        ]
        mentioned = {mention.code for mention in mentions}
        return mentions + [
            Mention(communication_id, code, Form.SIMILAR_WORDS, Place.SUBJECT, name, likeness)
            for code, name, likeness in self._similarity.rank(texts.get(Place.SUBJECT, ""))
            if code not in mentioned
        ]

    def _find(self, text: str, place: Place) -> Iterator[_Found]:
        """Yields the mentions in one text. Quoted history is searched for known codes only."""
        tokens = split_tokens(text)
        taken = set()
        for code, match in self._codes.find(text, tokens):
            if _is_whole(match, place):
                taken.add(match.start())
                yield _describe_code(self._by_key[to_key(code)], match[0])
        # Documents are full of numbers that look like codes.
        if place not in (Place.QUOTED_HISTORY, Place.ATTACHMENT_TEXT):
            alike = (match for match in self._shapes.finditer(text) if match.start() not in taken)
            unknown = dict.fromkeys(fold(match[0]).upper() for match in alike if _is_whole(match, place))
            yield from ((code, Form.UNKNOWN_CODE, code) for code in islice(unknown, _MAX_UNKNOWN_CODES))
        if place is not Place.QUOTED_HISTORY:
            yield from self._find_names(text, tokens)

    def _find_names(self, text: str, tokens: set[Token]) -> Iterator[_Found]:
        for form, terms in self._names.items():
            for name, _ in terms.find(text, tokens):
                yield from ((code, form, name) for code in self._named[form, name])


def _is_distinctive(term: str) -> bool:
    """Rules out a single letter or a small number, which most mail contains by chance."""
    folded = fold(term)
    return len(folded) > (2 if folded.isdigit() else 1)


def _is_whole(match: re.Match[str], place: Place) -> bool:
    return is_whole_code(match, in_file_name=place is Place.ATTACHMENT_NAME)


def _describe_code(project: Project, written: str) -> _Found:
    code = fold_for_matching(project.code)
    if fold(written) == fold(code):
        return project.code, Form.CODE, project.code
    form = Form.PADDED_CODE if to_key(written) == to_key(code) else Form.VARIANT
    return project.code, form, fold(written).upper()


def _split_words(text: str) -> set[str]:
    return set(_TERM.findall(to_terms(to_simplified(text)).lower()))


class Similarity:
    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """Indexes pairs of a Project's code and name. A word that many Projects share counts less."""
        terms = {(code, name): sorted(_split_words(name)) for code, name in names}
        users = defaultdict(set)
        for (code, _), words in terms.items():
            for word in words:
                users[word].add(code)
        self._shares: dict[str, list[tuple[tuple[str, str], float]]] = defaultdict(list)
        for named, words in terms.items():
            weights = {word: 1 / math.sqrt(len(users[word])) for word in words}
            for word, weight in weights.items():
                self._shares[word].append((named, weight / sum(weights.values())))

    def rank(self, text: str) -> list[tuple[str, str, float]]:
        """Returns (code, name, share found) for the best names that have two or more words in `text`."""
        found = defaultdict(list)
        for word in sorted(_split_words(text)):
            for named, share in self._shares.get(word, ()):
                found[named].append(share)
        scored = [(*named, round(sum(shares), 2)) for named, shares in found.items() if len(shares) > 1]
        return sorted((each for each in scored if each[2] >= _MIN_SIMILARITY), key=lambda each: -each[2])[
            :_MAX_SIMILAR
        ]
