"""Trains the local solver: `python -m lore_pipelines.train mail`."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB

from lore_pipelines.hashes import hash_values
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.evaluation.training_overlap import save_seen
from lore_pipelines.llm.linear import LinearModel, fit_sharpness
from lore_pipelines.llm.training import EXAMPLES, Materials
from lore_pipelines.matters.model.classifier import Array, Classifier, find_unsure, to_odds
from lore_pipelines.matters.model.deadlines import DUE, NOT_DUE, find_candidates
from lore_pipelines.matters.model.examples import LabelledMail, read_labelled
from lore_pipelines.matters.model.features import REPLY_PREFIX, WORD, encode_mails, extract_features
from lore_pipelines.matters.model.inputs import MailToRead
from lore_pipelines.matters.model.schema import IRRELEVANT, LABELS
from lore_pipelines.matters.model.solver import DEADLINE_WEIGHTS, TOPIC_WEIGHTS
from lore_pipelines.matters.model.statements import split_statements
from lore_pipelines.matters.model.task import MAIL_TASK, SEEN

FOLDS = 5

_WORD_LENGTH, _BAYES_SHARE, _MEANING_SHARE = 6.0, 1.5, 1.1
_BARE_REPLIES = (
    "Any news on this?",
    "Noted, thanks.",
    "See below.",
    "收到，谢谢。",
    "请问有进展吗？",
    "好的，我看一下。",
)


def train(materials: Materials) -> None:
    examples = read_examples()
    classifier = train_classifiers(examples, materials.encoder)[None]
    replace(classifier, digest=take_digest(examples)).save(TOPIC_WEIGHTS)
    train_deadlines(examples).save(DEADLINE_WEIGHTS)
    save_seen(SEEN, MAIL_TASK, (example.mail for example in examples))


def read_examples() -> list[LabelledMail]:
    return [
        example for path in sorted((EXAMPLES / "mail").glob("*.jsonl")) for example in read_labelled(path)
    ]


def assign_folds(examples: Sequence[LabelledMail]) -> list[int]:
    """A writing style is never divided between folds."""
    styles = sorted({example.style for example in examples})
    return [styles.index(example.style) % FOLDS for example in examples]


def take_digest(examples: Sequence[LabelledMail]) -> str:
    """Changes with the examples, and with the features of a sample of them."""
    sample = [
        sorted((k, round(v, 3)) for k, v in extract_features(each.mail).items()) for each in examples[::10]
    ]
    return hash_values(examples, sample)


@dataclass(frozen=True)
class _Sample:
    features: dict[str, float]
    vector: Array
    label: str
    fold: int
    is_original: bool


def train_classifiers(examples: Sequence[LabelledMail], encoder: Encoder) -> dict[int | None, Classifier]:
    """By the fold that each has not seen. Under None is the one that has seen all.

    All are made as sure of themselves as they prove to be on the styles that they have not seen.
    """
    samples = _make_samples(examples, encoder)
    models = {fold: _fit([each for each in samples if each.fold != fold]) for fold in (*range(FOLDS), None)}
    tests = [(models[sample.fold], sample) for sample in samples if sample.is_original]
    labels = np.array([sample.label for _, sample in tests])
    alone = np.array([model.score_words(sample.features) for model, sample in tests])
    joined = np.array([m.add_meaning(row, each.vector) for (m, each), row in zip(tests, alone, strict=True)])
    of_words = _find_sharpness(alone, labels)
    unsure = find_unsure(alone * of_words)
    of_both = _find_sharpness(joined[unsure], labels[unsure])
    return {fold: _sharpen(model, of_words, of_both) for fold, model in models.items()}


def _sharpen(model: Classifier, of_words: float, of_both: float) -> Classifier:
    meaning = model.meaning * of_both
    meaning[0] /= of_words
    return replace(model, weights=model.weights * of_words, meaning=meaning)


def _find_sharpness(scores: Array, labels: NDArray[np.str_]) -> float:
    return fit_sharpness([dict(zip(LABELS, odds, strict=True)) for odds in to_odds(scores)], list(labels))


def _fit(samples: Sequence[_Sample]) -> Classifier:
    """The sum of three models that err differently: two over the features, and one over the vectors."""
    labels = np.array([LABELS.index(sample.label) for sample in samples])
    originals = np.flatnonzero([sample.is_original for sample in samples])
    importance = np.array([1 if sample.is_original else 0.35 for sample in samples])
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([sample.features for sample in samples])
    names = vectorizer.get_feature_names_out()
    counts = (matrix[originals] != 0).sum(axis=0).A1
    rarity = 1 - np.log1p(counts) / np.log1p(len(originals))
    is_word = np.array([name.startswith(WORD) for name in names])
    scale = np.where(is_word, rarity * _WORD_LENGTH, 1)
    matrix = matrix.multiply(scale).tocsr()

    def regress(inputs: Array) -> Array:
        fit = LogisticRegression(C=6, tol=1e-3, max_iter=500).fit(inputs, labels, sample_weight=importance)
        return np.vstack([fit.coef_.T, fit.intercept_])

    weights = regress(matrix)
    bayes = ComplementNB(alpha=1).fit(matrix[originals][:, is_word], labels[originals]).feature_log_prob_.T
    weights[:-1][is_word] += _BAYES_SHARE * (bayes - bayes.mean(axis=1, keepdims=True))
    weights[:-1] *= scale[:, None]
    meaning = np.vstack(
        [np.ones(len(LABELS)), _MEANING_SHARE * regress(np.array([s.vector for s in samples]))]
    )
    # Few of the pairs that one example alone has ever come again.
    kept = np.flatnonzero([count > 1 or " " not in name for name, count in zip(names, counts, strict=True)])
    return Classifier(names[kept].tolist(), rarity[kept], weights[[*kept, -1]], meaning)


def _make_samples(examples: Sequence[LabelledMail], encoder: Encoder) -> list[_Sample]:
    varied = list(_vary(examples))
    vectors = encode_mails([mail for mail, *_ in varied], encoder)
    return [
        _Sample(extract_features(mail), vector, label, fold, is_original)
        for (mail, label, fold, is_original), vector in zip(varied, vectors, strict=True)
    ]


def _vary(examples: Sequence[LabelledMail]) -> Iterator[tuple[MailToRead, str, int, bool]]:
    """Each example as written, and as it would look further down a thread."""
    chance, folds = random.Random(0), assign_folds(examples)
    business: dict[int, list[MailToRead]] = {}
    for example, fold in zip(examples, folds, strict=True):
        if IRRELEVANT not in example.labels and example.mail.subject:
            business.setdefault(fold, []).append(example.mail)
    for example, fold in zip(examples, folds, strict=True):
        mail, label = example.mail, example.labels[0]
        yield mail, label, fold, True
        yield from ((mail, second, fold, False) for second in example.labels[1:])
        if len(example.labels) > 1:
            continue
        if mail.subject:
            yield replace(mail, subject=""), label, fold, False
        if label == IRRELEVANT:
            yield replace(mail, automated=not mail.automated), label, fold, False
        elif fold in business:
            other = chance.choice(business[fold])
            subject = chance.choice(("", "PRJ-26-1000 ")) + REPLY_PREFIX.sub("", other.subject)
            yield replace(mail, subject=_to_reply(subject), quoted=other.text), label, fold, False
        if chance.random() < 0.1:
            # Whatever its words, a post to a public list is not the user's business.
            yield replace(mail, subject=f"[tools-users] {mail.subject}"), IRRELEVANT, fold, False
        if chance.random() < 0.2 and mail.subject and not mail.automated:
            reply = MailToRead(_to_reply(mail.subject), "", None, chance.choice(_BARE_REPLIES), mail.text)
            yield reply, label, fold, False


def _to_reply(subject: str) -> str:
    return f"Re: {REPLY_PREFIX.sub('', subject)}"


def train_deadlines(examples: Sequence[LabelledMail]) -> LinearModel:
    features, labels = [], []
    for example in examples:
        mail, deadline = example.mail, example.deadline
        if IRRELEVANT in example.labels or not mail.sent_on:
            continue
        for statement in split_statements(mail.text):
            for candidate in find_candidates(statement.text, mail.sent_on):
                # Only the earliest deadline is labelled, so a later limit may be a second one.
                if not (deadline and candidate.day > deadline and candidate.is_limit):
                    features.append(candidate.features)
                    labels.append(DUE if candidate.day == deadline else NOT_DUE)
    return LinearModel.train(features, labels, c=3)
