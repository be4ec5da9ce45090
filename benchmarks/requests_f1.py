"""Scores how well requests and promises are found in single sentences.

python benchmarks/requests_f1.py FOLDER

FOLDER has `requests-train.tsv` (the training split of ParakweetLabs/EmailIntentDataSet), and the BC3 corpus
as `bc3-corpus.xml` and `bc3-annotation.xml`. People labelled both.

Each set is scored twice. For "model", a sentence counts if it scores 0.5 or more. For "reader", it is read
as a one-sentence mail, and counts if it yields a request or a meeting with a confidence of 0.5 or more.

The public sentences are scored in five folds, each by a model that was trained without it. The other sets
are scored by the shipped weights, which were not trained on them.
"""

import argparse
import html
import time
from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from lore_pipelines.llm.cross_validation import train_per_fold
from lore_pipelines.llm.training import EXAMPLES
from lore_pipelines.matters.enums import RequestKind
from lore_pipelines.matters.model import asking_training as training
from lore_pipelines.matters.model.asking_features import is_chinese
from lore_pipelines.matters.model.requests import RequestReader
from lore_pipelines.matters.model.schema import MailToRead

SURE = 0.5
SENT_ON = date(2026, 3, 2)


def answer(reader, text):
    """Returns whether the model finds a request and a promise, and the kinds of the reader's sure rows."""
    rows = reader.read(MailToRead("", "kim@customer.example", SENT_ON, text))
    kinds = {row.kind for row in rows if row.confidence >= SURE}
    return reader.asking.score([text])[0] >= SURE, reader.asking.score_promise(text) >= SURE, kinds


def show(name, labels, by_model, by_reader, weights=None):
    labels, by_model, by_reader = map(np.array, (labels, by_model, by_reader))
    scores = [
        precision_recall_fscore_support(
            labels, found, average="binary", sample_weight=weights, zero_division=0
        )[:3]
        for found in (by_model, by_reader)
    ]
    changes = [
        f"{(changed & labels).sum():>4}/{(changed & ~labels).sum():<4}"
        for changed in (by_model & ~by_reader, ~by_model & by_reader)
    ]
    columns = [" ".join(f"{value:.3f}" for value in each) for each in scores]
    print(f"{name:<46}{labels.sum():>5}/{len(labels):<6}", *columns, *changes, sep="  ")


def show_requests(name, labels, answers, weights=None):
    by_reader = [bool(kinds - {RequestKind.PROMISE}) for *_, kinds in answers]
    show(f"{name}: requests", labels, [asks for asks, *_ in answers], by_reader, weights)


def show_both(name, sentences, answers):
    show_requests(name, [each.asks for each in sentences], answers)
    by_model = [promises for _, promises, _ in answers]
    by_reader = [RequestKind.PROMISE in kinds for *_, kinds in answers]
    show(f"{name}: promises", [each.promises for each in sentences], by_model, by_reader)


def score_folds(shipped, real):
    sentences = [*real, *training.read_written_sentences(EXAMPLES / "asking")]
    folds = training.assign_sentence_folds(sentences)
    models = train_per_fold(sentences, folds, training.train_asking_model)
    answers = [
        answer(replace(shipped, asking=models[fold]), each.text)
        for each, fold in zip(real, folds, strict=False)
    ]
    show_both("Folds", real, answers)
    asks = np.array([each.asks for each in real])
    weights = training.weigh_to_share(asks.mean(), asks)
    show_requests(f"Folds, weighted to a share of {training.REQUEST_SHARE:.0%}", asks, answers, weights)
    by_reader = [bool(kinds) for *_, kinds in answers]
    show("Folds: requests, by a row of any kind", asks, [found for found, *_ in answers], by_reader)


def read_bc3(folder, half, votes):
    """Yields the unquoted sentences of every other thread. A label needs `votes` of the three annotators."""
    marks = Counter(
        (thread.findtext("listno"), mark.tag, mark.get("id"))
        for thread in ElementTree.parse(folder / "bc3-annotation.xml").getroot()
        for mark in thread.iterfind("annotation/labels/*")
    )
    threads = {
        each.findtext("listno"): each for each in ElementTree.parse(folder / "bc3-corpus.xml").getroot()
    }
    for number in sorted(threads)[half::2]:
        for sentence in threads[number].iter("Sent"):
            text = html.unescape(sentence.text or "").strip()
            if text and not text.startswith(">"):
                asks, promises = (marks[number, tag, sentence.get("id")] >= votes for tag in ("req", "cmt"))
                yield training.LabelledSentence(text, asks, promises)


def list_other_sets(folder):
    # The first half's errors were studied while the features were chosen.
    for half, name in enumerate(("studied", "unseen")):
        for votes in (1, 2):
            yield f"BC3, {name} half, {votes}+ votes", list(read_bc3(folder, half, votes))
    written = training.read_written_sentences(EXAMPLES / "asking-held-out")
    yield "Model-written Chinese", [each for each in written if is_chinese(each.text)]
    yield "Model-written English", [each for each in written if not is_chinese(each.text)]


def main(folder):
    shipped, real = RequestReader.load(), training.read_real_sentences(folder / "requests-train.tsv")
    print(" " * 48, "yes/all    model P, R, F1     reader P, R, F1     dropped     added")
    score_folds(shipped, real)
    for name, sentences in list_other_sets(folder):
        show_both(name, sentences, [answer(shipped, each.text) for each in sentences])
    print("Dropped and added: the right/wrong answers that the reader's rules remove or add.")
    print("The promises in the folds are model-labelled.")
    start = time.process_time()
    shipped.asking.score([each.text for each in real])
    print(f"Scoring takes {(time.process_time() - start) / len(real) * 1000:.2f} CPU ms a sentence.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
