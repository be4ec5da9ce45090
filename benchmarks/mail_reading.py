"""Scores the local `mail` solver on writing styles that it was not trained on.

python benchmarks/mail_reading.py [--business MAIL_BUSINESS] [--unrelated FOLDER_OF_EML] [--mistakes]
"""

import argparse
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lore_pipelines.cli.evaluate import show_metrics
from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.encoder.embeddings import Encoder, find_fetched_encoder
from lore_pipelines.llm.evaluation.report import score_answers
from lore_pipelines.llm.task import Solve
from lore_pipelines.llm.training import EXAMPLES
from lore_pipelines.mail.parsers import parse_message
from lore_pipelines.matters.model import training
from lore_pipelines.matters.model.deadline_training import RealMail, read_real_mail, train_deadlines
from lore_pipelines.matters.model.evaluation import EVALUATION, LabelledMail, to_example
from lore_pipelines.matters.model.requests import RequestReader
from lore_pipelines.matters.model.schema import MailReading, MailToRead, UserExample
from lore_pipelines.matters.model.solver import MailSolver, Models

Results = list[tuple[LabelledMail, MailReading]]


def train_models(
    examples: Sequence[LabelledMail], real: Sequence[RealMail], encoder: Encoder
) -> dict[str, Models]:
    """Returns, for each writing style, the models that were trained without the style's fold."""
    folds = training.assign_folds(examples)
    _, classifiers = training.train_classifiers(examples, encoder)
    deadlines = train_per_fold(examples, folds, lambda others: train_deadlines(others, real))
    return {
        each.style: Models(classifiers[fold], replace(RequestReader.load(), deadlines=deadlines[fold]))
        for each, fold in zip(examples, folds, strict=True)
    }


def solve_by_style(
    solvers: Mapping[str, Solve[MailToRead, MailReading]], examples: Sequence[LabelledMail]
) -> Results:
    answers = predict_held_out(solvers, [each.mail for each in examples], [each.style for each in examples])
    return list(zip(examples, answers, strict=True))


def report_learning(models: Mapping[str, Models], results: Results, encoder: Encoder) -> None:
    """Simulates a user who corrects or approves every other mail of a style, and scores the rest."""
    misread = {example for example, answer in results if answer.label not in example.labels}
    solvers, later = {}, []
    for style in models:
        examples = [example for example, _ in results if example.style == style]
        decided = [UserExample(each.mail, frozenset(each.labels), each in misread) for each in examples[::2]]
        solvers[style] = MailSolver(models[style], encoder).adapt(decided).solve
        later += examples[1::2]
    before = sum(example in misread for example in later)
    after = sum(answer.label not in example.labels for example, answer in solve_by_style(solvers, later))
    print(f"\nOf {len(later)} later mails, {before} are misread before learning and {after} after.")


def report_unrelated(folder: Path, encoder: Encoder) -> None:
    """Counts false positives in mail that has no sales work, without list headers or cached vectors."""
    messages = [parse_message(path.read_bytes()) for path in sorted(folder.glob("*.eml"))]
    mails = [
        MailToRead(
            message.subject,
            message.sender.address,
            message.date and message.date.date(),
            message.new_text,
            message.quoted_text,
        )
        for message in messages
    ]
    untagged = [replace(mail, subject=re.sub(r"\[.*?\]", "", mail.subject)) for mail in mails[::4]]
    with tempfile.TemporaryDirectory() as cache:
        solver = MailSolver.load(replace(encoder, cache_folder=Path(cache)))
        for name, batch in (("As sent", mails), ("Every fourth, without the list's tag", untagged)):
            start = time.process_time()
            relevant = sum(answer.relevant for answer in solver.solve(batch))
            speed = len(batch) / (time.process_time() - start)
            print(f"{name}: {relevant} of {len(batch)} relevant, {speed:.0f} a CPU second")


def list_mistakes(results: Results) -> None:
    for example, answer in results:
        if answer.label not in example.labels:
            print(f"{example.labels[0]} as {answer.label} {answer.confidence}: {example.mail.text!r}")
        elif answer.deadline != example.deadline:
            print(f"due {example.deadline} as {answer.deadline}: {example.mail.text!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--business", type=Path, help="the real mail from which deadlines are also learnt")
    parser.add_argument("--unrelated", type=Path, help="a folder of .eml files from a public mailing list")
    parser.add_argument("--mistakes", action="store_true", help="print each example that is read wrongly")
    arguments = parser.parse_args()
    if not (encoder := find_fetched_encoder()):
        raise SystemExit("Run `lore models fetch` first.")
    examples = training.read_training_examples()
    real = read_real_mail(arguments.business, EXAMPLES / "mail-deadlines.jsonl") if arguments.business else []
    models = train_models(examples, real, encoder)
    for name, used in (("Without", None), ("With", encoder)):
        solvers = {style: MailSolver(each, used).solve for style, each in models.items()}
        results = solve_by_style(solvers, examples)
        print(f"\n{name} the encoder")
        show_metrics(score_answers(EVALUATION, [(to_example(each), answer) for each, answer in results]))
    report_learning(models, results, encoder)
    if arguments.unrelated:
        report_unrelated(arguments.unrelated, encoder)
    if arguments.mistakes:
        list_mistakes(results)


if __name__ == "__main__":
    main()
