"""What speaks for each category in a passage, as the features by which it is judged."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from lore_pipelines.coverage.categories import CHECKLISTS, Category, list_shipped, load_checklist
from lore_pipelines.coverage.model.keywords import find_keyword
from lore_pipelines.coverage.model.passages import Passage, split_passages
from lore_pipelines.coverage.model.schema import Exchange
from lore_pipelines.coverage.model.topics import TopicModel, extract_features
from lore_pipelines.llm.linear import Features
from lore_pipelines.llm.weights import Array

Encode = Callable[[Sequence[str]], Array]

# How alike two descriptions are where one starts to stand for the other, and where it wholly does.
_KINSHIP_BY_MEANING = (0.45, 0.7)
_KINSHIP_BY_WORDS = (0.1, 0.3)
_UNRELATED = 0.15
_DESCRIBED = "described"
# An RFQ tends to name what it states. In an interview a keyword is as often a denial or an aside.
_VIEWS = {
    "discovery": ("topic",),
    "rfq": ("topic", "keyword"),
    _DESCRIBED: ("topic", "words", "meaning", "keyword"),
}
_TELLING_WORD = re.compile(r"[^\W\d_]{4,}|[\u3040-\u9fff]+")


@dataclass(frozen=True)
class Candidate:
    category: str
    features: Features
    quote: str


@dataclass(frozen=True)
class _Profile:
    """A category as the spans are compared with it."""

    kind: str
    """The shipped list that it is trained as part of, or `_DESCRIBED`. Each kind is judged in its own way."""
    topic: int
    """The column of the shipped category that is most like it."""
    kinship: float
    words: tuple[Features, ...]
    vectors: Array | None
    """Of its description, its question and its examples."""


class FeatureExtractor:
    def __init__(self, model: TopicModel, encode: Encode | None) -> None:
        self._model, self._encode = model, encode
        self._profile = cache(self._make_profile)
        self._centre = model.anchors.sum(axis=0) / max(len(model.anchors), 1)

    def extract(self, exchange: Exchange) -> list[Candidate]:
        """One for each passage and category."""
        profiles = list(map(self._profile, exchange.categories))
        asked = self._match_question(exchange.question, profiles)
        signals = []
        for passage in split_passages(exchange.answer):
            vectors = self._encode(passage.spans) if self._encode else None
            scores = self._model.score(passage.spans, vectors)
            views = {"topic": np.stack([scores[:, each.topic] * each.kinship for each in profiles], axis=1)}
            if any(each.kind == _DESCRIBED for each in profiles):
                views |= self._compare(passage.spans, vectors, profiles)
            if any("keyword" in _VIEWS[each.kind] for each in profiles):
                named = [
                    [find_keyword(each, span) is not None for each in exchange.categories]
                    for span in passage.spans
                ]
                views["keyword"] = np.array(named, np.float32) / 2
            for place, (category, profile) in enumerate(zip(exchange.categories, profiles, strict=True)):
                own = {name: view for name, view in views.items() if name in _VIEWS[profile.kind]}
                features, quote = _describe(passage, own, place, scores[:, -1], asked[place])
                features["kinship"] = profile.kinship
                by_kind = {f"{profile.kind} {name}": float(value) for name, value in features.items()}
                signals.append(Candidate(category.name, by_kind | {profile.kind: 1}, quote))
        return signals

    def _make_profile(self, category: Category) -> _Profile:
        shipped = [list_shipped()[name] for name in self._model.topics[:-1]]
        texts = [_introduce(category), category.question, *category.examples]
        words = tuple(map(_extract_telling, [" ".join([texts[0], *category.keywords]), *texts[1:]]))
        vectors = self._recentre(self._encode(texts)) if self._encode else None
        descriptions = [each.description for each in shipped]
        if category.description in descriptions and not category.examples:
            kind = next(
                name
                for name in CHECKLISTS
                if shipped[descriptions.index(category.description)] in load_checklist(name)
            )
            return _Profile(kind, descriptions.index(category.description), 1, words, vectors)
        if self._encode:
            likeness = self._encode(list(map(_introduce, shipped))) @ self._encode(texts[:1])[0]
        else:
            others = (_extract_telling(" ".join([_introduce(each), *each.keywords])) for each in shipped)
            likeness = np.array([_overlap(words[0], other) for other in others])
        kinship = np.interp(
            likeness.max(), _KINSHIP_BY_MEANING if self._encode else _KINSHIP_BY_WORDS, (0, 1)
        )
        return _Profile(_DESCRIBED, int(likeness.argmax()), float(kinship), words, vectors)

    def _recentre(self, vectors: Array) -> Array:
        """Takes away what all sentences have in common."""
        moved: Array = vectors - self._centre
        moved /= np.linalg.norm(moved, axis=1, keepdims=True)
        return moved

    def _compare(
        self, spans: Sequence[str], vectors: Array | None, profiles: Sequence[_Profile]
    ) -> dict[str, Array]:
        features = map(_extract_telling, spans)
        shared = [
            [max(_overlap(own, words) for words in each.words) for each in profiles] for own in features
        ]
        views = {"words": np.array(shared, np.float32) ** 0.75}
        if vectors is not None:
            near = [self._recentre(vectors) @ each.vectors.T for each in profiles if each.vectors is not None]
            views["meaning"] = np.stack([(each.max(axis=1) + each.mean(axis=1)) / 2 for each in near], axis=1)
        return views

    def _match_question(self, question: str, profiles: Sequence[_Profile]) -> Array:
        """How surely the question asks about each category rather than another, or none."""
        if not question.strip():
            return np.zeros(len(profiles), np.float32)
        views = self._compare([question], self._encode([question]) if self._encode else None, profiles)
        odds: Array = np.exp(12 * (views.get("meaning", views["words"])[0] - 2 * _UNRELATED))
        odds /= 1 + odds.sum()
        return odds


def _introduce(category: Category) -> str:
    name = category.name.replace("_", " ")
    return (
        category.description
        if name.lower() in category.description.lower()
        else f"{name}: {category.description}"
    )


@lru_cache(maxsize=4096)
def _extract_telling(text: str) -> Features:
    """Short words are left out, since any two texts share some."""
    return extract_features(" ".join(_TELLING_WORD.findall(text)))


def _overlap(some: Features, others: Features) -> float:
    return sum(some[name] * others[name] for name in some.keys() & others.keys())


def _describe(
    passage: Passage, views: dict[str, Array], place: int, empty: Array, asked: float
) -> tuple[dict[str, float], str]:
    sentences = slice(1, 1 + len(passage.sentences))
    combined = np.sum(list(views.values()), axis=0)
    support = combined[:, place] - empty / 2
    best = int(support.argmax())
    features = {
        "empty": empty[0],
        "empty at best": empty[best],
        "least empty sentence": empty[sentences].min(),
        "asked": asked,
        "sentences": np.log(len(passage.sentences)),
        "clauses": np.log(len(passage.clauses)),
    }
    for name, view in views.items():
        own = view[:, place]
        lead = own - np.delete(view, place, axis=1).max(axis=1, initial=_UNRELATED)
        features |= {
            f"{name} of whole": own[0],
            f"{name} of whole, if any": np.clip(own[0], 0, 0.25),
            f"{name} of sentence": own[sentences].max(),
            f"{name} of clause": own.max(),
            f"{name} lead of sentence": lead[sentences].max(),
            f"{name} lead of clause": lead.max(),
        }
    # A denial names its topic as a statement does, so each feature counts again if there is substance.
    substance = 1 / (1 + np.exp(5 * (empty[best] + empty[sentences].min() - 0.9)))
    features |= {f"{name}, with substance": value * substance for name, value in features.items()}
    features["substance"] = substance
    del features["asked"]
    # A sentence reads better than a clause of it, so it is quoted unless it is mostly about something else.
    sentence = 1 + int(support[sentences].argmax())
    is_enough = best == 0 or combined[sentence, place] >= max(combined[sentence].max(), empty[sentence])
    return features, passage.spans[sentence if is_enough else best]
