"""Scores the local `mail` solver on writing styles that it was not trained on.

python benchmarks/mail_reading.py [--unrelated FOLDER_OF_EML] [--mistakes]
"""

import argparse
import re
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lore_pipelines.cli.evaluate import show_marks
from lore_pipelines.llm.encoder.embeddings import Encoder, find_fetched_encoder
from lore_pipelines.llm.evaluation.report import mark_answers
from lore_pipelines.mail.parsers import parse_message
from lore_pipelines.matters.model.evaluation import EXAM, to_example
from lore_pipelines.matters.model.examples import LabelledMail
from lore_pipelines.matters.model.inputs import Lesson, MailToRead
from lore_pipelines.matters.model.schema import MailReading
from lore_pipelines.matters.model.solver import Models, Reader, load_models
from lore_pipelines.matters.model.training import (
    assign_folds,
    read_examples,
    train_classifiers,
    train_deadlines,
)

Folds = Sequence[tuple[Models, list[LabelledMail]]]
Results = list[tuple[LabelledMail, MailReading]]


def train_folds(examples: Sequence[LabelledMail], encoder: Encoder) -> Folds:
    """Each fold's examples, with models that were trained without them."""
    placed, folds = list(zip(examples, assign_folds(examples), strict=True)), []
    for fold, classifier in train_classifiers(examples, encoder).items():
        if unseen := [example for example, own in placed if own == fold]:
            deadlines = train_deadlines([example for example, own in placed if own != fold])
            folds.append((Models(classifier, deadlines), unseen))
    return folds


def read_with(reader: Reader, examples: Sequence[LabelledMail]) -> Results:
    return list(zip(examples, reader.read([example.mail for example in examples]), strict=True))


def report_learning(folds: Folds, results: Results, encoder: Encoder) -> None:
    """A user corrects or approves every other mail of a style, and the rest is read."""
    misread = {example for example, reading in results if reading.label not in example.labels}
    later = []
    for models, unseen in folds:
        for style in {example.style for example in unseen}:
            its = [example for example in unseen if example.style == style]
            lessons = [Lesson(each.mail, frozenset(each.labels), each in misread) for each in its[::2]]
            later += read_with(Reader(models, encoder, lessons), its[1::2])
    before = sum(example in misread for example, _ in later)
    after = sum(reading.label not in example.labels for example, reading in later)
    print(f"\nOf {len(later)} later mails, {before} are misread before learning and {after} after.")


def report_unrelated(folder: Path, encoder: Encoder) -> None:
    """Reads mail that holds no sales work, without the help of its list headers or of cached vectors."""
    messages = [parse_message(path.read_bytes()) for path in sorted(folder.glob("*.eml"))]
    mails = [
        MailToRead(m.subject, m.sender.address, m.date and m.date.date(), m.new_text, m.quoted_text)
        for m in messages
    ]
    untagged = [replace(mail, subject=re.sub(r"\[.*?\]", "", mail.subject)) for mail in mails[::4]]
    with tempfile.TemporaryDirectory() as cache:
        reader = Reader(load_models(), replace(encoder, cache_folder=Path(cache)))
        for name, its in (("As sent", mails), ("Every fourth, without the list's tag", untagged)):
            start = time.process_time()
            relevant = sum(reading.relevant for reading in reader.read(its))
            speed = len(its) / (time.process_time() - start)
            print(f"{name}: {relevant} of {len(its)} relevant, {speed:.0f} a CPU second")


def list_mistakes(results: Results) -> None:
    for example, reading in results:
        if reading.label not in example.labels:
            print(f"{example.labels[0]} as {reading.label} {reading.confidence}: {example.mail.text!r}")
        elif reading.deadline != example.deadline:
            print(f"due {example.deadline} as {reading.deadline}: {example.mail.text!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unrelated", type=Path, help="a folder of .eml files from a public mailing list")
    parser.add_argument("--mistakes", action="store_true", help="print each example that is read wrongly")
    arguments = parser.parse_args()
    if not (encoder := find_fetched_encoder()):
        raise SystemExit("Run `lore models fetch` first.")
    folds = train_folds(read_examples(), encoder)
    for name, used in (("Without", None), ("With", encoder)):
        results = [pair for models, unseen in folds for pair in read_with(Reader(models, used), unseen)]
        print(f"\n{name} the encoder")
        show_marks(mark_answers(EXAM, [(to_example(example), reading) for example, reading in results]))
    report_learning(folds, results, encoder)
    if arguments.unrelated:
        report_unrelated(arguments.unrelated, encoder)
    if arguments.mistakes:
        list_mistakes(results)


if __name__ == "__main__":
    main()
