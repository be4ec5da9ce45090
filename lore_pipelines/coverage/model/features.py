"""The features from which the classifier decides whether a passage gives information on a category.

Spans are compared with categories in up to four views: the topic model's score, shared words, the similarity
of their vectors ("meaning"), and keywords. Each view is a matrix of spans by categories.
"""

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

# A user's category borrows the topic score of the most similar shipped category. These are the similarities
# at which it starts to borrow the score, and at which it borrows all of it.
_SIMILARITY_RANGE_OF_VECTORS = (0.45, 0.7)
_SIMILARITY_RANGE_OF_WORDS = (0.1, 0.3)
_UNRELATED = 0.15
_DESCRIBED = "described"
# The views for each kind of category. An RFQ tends to name what it states, so its keywords help. In an
# interview, a keyword is just as often part of a denial or an aside.
_VIEWS = {
    "discovery": ("topic",),
    "rfq": ("topic", "keyword"),
    _DESCRIBED: ("topic", "words", "meaning", "keyword"),
}
_LONG_WORD = re.compile(r"[^\W\d_]{4,}|[\u3040-\u9fff]+")


@dataclass(frozen=True)
class Candidate:
    """One pairing of a passage with a category, and the words to quote if the classifier accepts it."""

    category: str
    features: Features
    quote: str


@dataclass(frozen=True)
class _Profile:
    """What is precomputed about a category in order to compare spans with it."""

    kind: str
    """The category's shipped checklist, or `_DESCRIBED` for a user's own. Each kind has its own weights."""
    topic: int
    """The topic model's column for the most similar shipped category."""
    topic_share: float
    """The share of that column's score that this category takes, from 0 to 1."""
    words: tuple[Features, ...]
    vectors: Array | None
    """The vectors of the category's description, question and examples, if there is an encoder."""


class FeatureExtractor:
    def __init__(self, model: TopicModel, encode: Encode | None) -> None:
        self._model, self._encode = model, encode
        self._get_profile = cache(self._make_profile)
        self._centre = model.anchors.sum(axis=0) / max(len(model.anchors), 1)

    def extract(self, exchange: Exchange) -> list[Candidate]:
        """Returns a candidate for each passage of the answer and each category."""
        profiles = list(map(self._get_profile, exchange.categories))
        asked = self._match_question(exchange.question, profiles)
        candidates = []
        for passage in split_passages(exchange.answer):
            vectors = self._encode(passage.spans) if self._encode else None
            scores = self._model.score(passage.spans, vectors)
            topic_scores = [scores[:, each.topic] * each.topic_share for each in profiles]
            views = {"topic": np.stack(topic_scores, axis=1)}
            if any(each.kind == _DESCRIBED for each in profiles):
                views |= self._compare(passage.spans, vectors, profiles)
            if any("keyword" in _VIEWS[each.kind] for each in profiles):
                has_keyword = [
                    [find_keyword(each, span) is not None for each in exchange.categories]
                    for span in passage.spans
                ]
                views["keyword"] = np.array(has_keyword, np.float32) / 2
            for column, (category, profile) in enumerate(zip(exchange.categories, profiles, strict=True)):
                used_views = {name: view for name, view in views.items() if name in _VIEWS[profile.kind]}
                features, quote = _extract_passage_features(
                    passage, used_views, column, scores[:, -1], asked[column]
                )
                features["kinship"] = profile.topic_share
                by_kind = {f"{profile.kind} {name}": float(value) for name, value in features.items()}
                candidates.append(Candidate(category.name, by_kind | {profile.kind: 1}, quote))
        return candidates

    def _make_profile(self, category: Category) -> _Profile:
        shipped = [list_shipped()[name] for name in self._model.topics[:-1]]
        texts = [_describe_category(category), category.question, *category.examples]
        words = tuple(map(_extract_long_words, [" ".join([texts[0], *category.keywords]), *texts[1:]]))
        vectors = self._recentre(self._encode(texts)) if self._encode else None
        descriptions = [each.description for each in shipped]
        if category.description in descriptions and not category.examples:
            topic = descriptions.index(category.description)
            kind = next(name for name in CHECKLISTS if shipped[topic] in load_checklist(name))
            return _Profile(kind, topic, 1, words, vectors)
        if self._encode:
            similarity = self._encode(list(map(_describe_category, shipped))) @ self._encode(texts[:1])[0]
        else:
            others = (" ".join([_describe_category(each), *each.keywords]) for each in shipped)
            similarity = np.array([_measure_overlap(words[0], _extract_long_words(each)) for each in others])
        similarity_range = _SIMILARITY_RANGE_OF_VECTORS if self._encode else _SIMILARITY_RANGE_OF_WORDS
        topic_share = np.interp(similarity.max(), similarity_range, (0, 1))
        return _Profile(_DESCRIBED, int(similarity.argmax()), float(topic_share), words, vectors)

    def _recentre(self, vectors: Array) -> Array:
        """Subtracts the mean training vector, which is what all sentences have in common, and normalises."""
        moved: Array = vectors - self._centre
        moved /= np.linalg.norm(moved, axis=1, keepdims=True)
        return moved

    def _compare(
        self, spans: Sequence[str], vectors: Array | None, profiles: Sequence[_Profile]
    ) -> dict[str, Array]:
        """Returns the `words` view and, if there are vectors, the `meaning` view."""
        features = map(_extract_long_words, spans)
        shared = [
            [max(_measure_overlap(span, words) for words in each.words) for each in profiles]
            for span in features
        ]
        views = {"words": np.array(shared, np.float32) ** 0.75}
        if vectors is not None:
            centred = self._recentre(vectors)
            similarities = [centred @ each.vectors.T for each in profiles if each.vectors is not None]
            blended = [(each.max(axis=1) + each.mean(axis=1)) / 2 for each in similarities]
            views["meaning"] = np.stack(blended, axis=1)
        return views

    def _match_question(self, question: str, profiles: Sequence[_Profile]) -> Array:
        """Returns the probability that the question asks about each category, and not another or none."""
        if not question.strip():
            return np.zeros(len(profiles), np.float32)
        views = self._compare([question], self._encode([question]) if self._encode else None, profiles)
        probabilities: Array = np.exp(12 * (views.get("meaning", views["words"])[0] - 2 * _UNRELATED))
        probabilities /= 1 + probabilities.sum()
        return probabilities


def _describe_category(category: Category) -> str:
    """Returns the category's description, with its name in front unless the description has it."""
    name, description = category.name.replace("_", " "), category.description
    return description if name.lower() in description.lower() else f"{name}: {description}"


@lru_cache(maxsize=4096)
def _extract_long_words(text: str) -> Features:
    """Returns the features of the text's longer words. Any two texts share some short words."""
    return extract_features(" ".join(_LONG_WORD.findall(text)))


def _measure_overlap(some: Features, others: Features) -> float:
    return sum(some[name] * others[name] for name in some.keys() & others.keys())


def _extract_passage_features(
    passage: Passage, views: dict[str, Array], column: int, empty: Array, asked: float
) -> tuple[dict[str, float], str]:
    """Returns the features of a passage for the category in the given column, and the words to quote.

    `empty` is each span's score for saying nothing. The spans are the whole passage, its sentences and its
    clauses.
    """
    sentences = slice(1, 1 + len(passage.sentences))
    combined = np.sum(list(views.values()), axis=0)
    support = combined[:, column] - empty / 2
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
        scores = view[:, column]
        lead = scores - np.delete(view, column, axis=1).max(axis=1, initial=_UNRELATED)
        features |= {
            f"{name} of whole": scores[0],
            f"{name} of whole, if any": np.clip(scores[0], 0, 0.25),
            f"{name} of sentence": scores[sentences].max(),
            f"{name} of clause": scores.max(),
            f"{name} lead of sentence": lead[sentences].max(),
            f"{name} lead of clause": lead.max(),
        }
    # A denial names its topic just as a statement does. So each feature is repeated, multiplied by how much
    # the passage really says.
    substance = 1 / (1 + np.exp(5 * (empty[best] + empty[sentences].min() - 0.9)))
    features |= {f"{name}, with substance": value * substance for name, value in features.items()}
    features["substance"] = substance
    del features["asked"]
    # A whole sentence reads better than a clause, so it is quoted unless it is mostly about something else.
    sentence = 1 + int(support[sentences].argmax())
    is_enough = best == 0 or combined[sentence, column] >= max(combined[sentence].max(), empty[sentence])
    return features, passage.spans[sentence if is_enough else best]
