"""Trains the mail models: the classifier of Matter Types, and those for deadlines, circulars and requests."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB

from lore_pipelines.hashes import hash_values
from lore_pipelines.llm.cross_validation import train_per_fold
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import fit_score_scale, to_probabilities
from lore_pipelines.llm.training import EXAMPLES, TrainingData, save_training_inputs
from lore_pipelines.llm.weights import Array, save_weights
from lore_pipelines.matters.model.asking_training import train_asking
from lore_pipelines.matters.model.circular_training import train_circulars
from lore_pipelines.matters.model.classifier import Classifier, find_uncertain
from lore_pipelines.matters.model.deadline_training import read_training_mail, train_deadlines
from lore_pipelines.matters.model.evaluation import LabelledMail, read_labelled_mail
from lore_pipelines.matters.model.features import REPLY_PREFIX, WORD, encode_mails, extract_features
from lore_pipelines.matters.model.schema import IRRELEVANT, LABELS, MailToRead
from lore_pipelines.matters.model.task import MAIL_TASK

_FOLDS = 5

_WORD_SCALE, _BAYES_SHARE, _ENCODER_SHARE = 6.0, 1.5, 1.1
_BARE_REPLIES = (
    "Any news on this?",
    "Noted, thanks.",
    "See below.",
    "收到，谢谢。",
    "请问有进展吗？",
    "好的，我看一下。",
)


def train(data: TrainingData, output: Path) -> None:
    examples = read_training_examples(data.examples_folder)
    classifier = replace(train_classifiers(examples, data.encoder)[0], digest=compute_digest(examples))
    save_weights(output, "topics", classifier, with_encoder=True)
    save_weights(output, "topics", replace(classifier, encoder_weights=classifier.encoder_weights[:0]))
    real = read_training_mail(data)
    save_weights(output, "deadlines", train_deadlines(examples, real).prune())
    save_weights(output, "circulars", train_circulars(examples, real))
    train_asking(data, output)
    save_training_inputs(output, MAIL_TASK, (example.mail for example in examples))


def read_training_examples(folder: Path = EXAMPLES) -> list[LabelledMail]:
    return [each for path in sorted(folder.glob("mail/*.jsonl")) for each in read_labelled_mail(path)]


def assign_folds(examples: Sequence[LabelledMail]) -> list[int]:
    """Returns each example's fold. All examples of a writing style are in the same fold."""
    styles = sorted({example.style for example in examples})
    return [styles.index(example.style) % _FOLDS for example in examples]


def compute_digest(examples: Sequence[LabelledMail]) -> str:
    """Returns a hash that changes with the examples, and with the features of every tenth example."""
    features = [
        sorted((k, round(v, 3)) for k, v in extract_features(each.mail).items()) for each in examples[::10]
    ]
    return hash_values(examples, features)


@dataclass(frozen=True)
class _TrainingRow:
    features: dict[str, float]
    vector: Array
    label: str
    fold: int
    is_original: bool


def train_classifiers(
    examples: Sequence[LabelledMail], encoder: Encoder
) -> tuple[Classifier, dict[int, Classifier]]:
    """Returns the classifier trained on all examples, and for each fold the one trained without that fold.

    All of them are calibrated so that their confidence matches their accuracy on held-out writing styles.
    """
    rows = _build_training_set(examples, encoder)
    models = train_per_fold(rows, [row.fold for row in rows], _fit)
    tests = [row for row in rows if row.is_original]
    labels = np.array([row.label for row in tests])
    word_scores = np.array([models[row.fold].score_words(row.features) for row in tests])
    pairs = zip(tests, word_scores, strict=True)
    combined = np.array([models[row.fold].add_encoder_scores(scores, row.vector) for row, scores in pairs])
    word_scale = _fit_scale(word_scores, labels)
    uncertain = find_uncertain(word_scores * word_scale)
    combined_scale = _fit_scale(combined[uncertain], labels[uncertain])

    def calibrate(model: Classifier) -> Classifier:
        encoder_weights = model.encoder_weights * combined_scale
        encoder_weights[0] /= word_scale
        return replace(model, weights=model.weights * word_scale, encoder_weights=encoder_weights)

    return calibrate(_fit(rows)), {fold: calibrate(model) for fold, model in models.items()}


def _fit_scale(scores: Array, labels: NDArray[np.str_]) -> float:
    held_out = [dict(zip(LABELS, row, strict=True)) for row in to_probabilities(scores)]
    return fit_score_scale(held_out, list(labels))


def _fit(rows: Sequence[_TrainingRow]) -> Classifier:
    """Fits three models that make different mistakes, and sums them: two on features, and one on vectors."""
    labels = np.array([LABELS.index(row.label) for row in rows])
    originals = np.flatnonzero([row.is_original for row in rows])
    sample_weight = np.array([1 if row.is_original else 0.35 for row in rows])
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([row.features for row in rows])
    names = vectorizer.get_feature_names_out()
    counts = (matrix[originals] != 0).sum(axis=0).A1
    rarity = 1 - np.log1p(counts) / np.log1p(len(originals))
    is_word = np.array([name.startswith(WORD) for name in names])
    scale = np.where(is_word, rarity * _WORD_SCALE, 1)
    matrix = matrix.multiply(scale).tocsr()

    def regress(inputs: Array) -> Array:
        fit = LogisticRegression(C=6, tol=1e-3, max_iter=500).fit(inputs, labels, sample_weight=sample_weight)
        return np.vstack([fit.coef_.T, fit.intercept_])

    weights = regress(matrix)
    bayes = ComplementNB(alpha=1).fit(matrix[originals][:, is_word], labels[originals]).feature_log_prob_.T
    weights[:-1][is_word] += _BAYES_SHARE * (bayes - bayes.mean(axis=1, keepdims=True))
    weights[:-1] *= scale[:, None]
    vector_weights = _ENCODER_SHARE * regress(np.array([row.vector for row in rows]))
    encoder_weights = np.vstack([np.ones(len(LABELS)), vector_weights])
    # A word pair that occurs in only one example is dropped, because it seldom occurs again.
    kept = np.flatnonzero([count > 1 or " " not in name for name, count in zip(names, counts, strict=True)])
    return Classifier(tuple(names[kept].tolist()), rarity[kept], weights[[*kept, -1]], encoder_weights)


def _build_training_set(examples: Sequence[LabelledMail], encoder: Encoder) -> list[_TrainingRow]:
    augmented = list(_augment(examples))
    vectors = encode_mails([mail for mail, *_ in augmented], encoder)
    return [
        _TrainingRow(extract_features(mail), vector, label, fold, is_original)
        for (mail, label, fold, is_original), vector in zip(augmented, vectors, strict=True)
    ]


def _augment(examples: Sequence[LabelledMail]) -> Iterator[tuple[MailToRead, str, int, bool]]:
    """Yields each example as written, and variants of it as it might look further down a thread.

    Each comes with its label, its fold, and whether it is the original.
    """
    rng, folds = random.Random(0), assign_folds(examples)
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
            other = rng.choice(business[fold])
            subject = rng.choice(("", "PRJ-26-1000 ")) + REPLY_PREFIX.sub("", other.subject)
            yield replace(mail, subject=_to_reply(subject), quoted=other.text), label, fold, False
        if rng.random() < 0.1:
            # Whatever its words, a post to a public list is not the user's business.
            yield replace(mail, subject=f"[tools-users] {mail.subject}"), IRRELEVANT, fold, False
        if rng.random() < 0.2 and mail.subject and not mail.automated:
            reply = MailToRead(_to_reply(mail.subject), "", None, rng.choice(_BARE_REPLIES), mail.text)
            yield reply, label, fold, False


def _to_reply(subject: str) -> str:
    return f"Re: {REPLY_PREFIX.sub('', subject)}"
