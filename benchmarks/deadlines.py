"""Scores the deadlines, requests and circulars that the local `mail` solver finds in real mail.

python benchmarks/deadlines.py MAIL_BUSINESS LABELS [--folds] [--mistakes]

It runs without the encoder.
The shipped weights were trained on data/training/mail-deadlines.jsonl, so use --folds with that file.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.matters.model.circular_training import train_circulars
from lore_pipelines.matters.model.deadline_training import RealMail, read_real_mail, train_deadlines
from lore_pipelines.matters.model.schema import MailReading
from lore_pipelines.matters.model.solver import MailSolver
from lore_pipelines.matters.model.training import read_training_examples
from lore_pipelines.matters.records import SURE

Results = Sequence[tuple[RealMail, MailReading]]


def solve_in_folds(solver: MailSolver, examples: Sequence[RealMail]) -> list[MailReading]:
    """Reads each mailbox with deadline and circular models that were trained on the others."""
    written, mailboxes = read_training_examples(), [each.mailbox for each in examples]
    solvers = {}
    for mailbox, (deadlines, circulars) in train_per_fold(
        examples, mailboxes, lambda real: (train_deadlines(written, real), train_circulars(written, real))
    ).items():
        reader = replace(solver.models.requests, deadlines=deadlines, circulars=circulars)
        models = replace(solver.models, requests=reader)
        solvers[mailbox] = replace(solver, models=models).solve
    return predict_held_out(solvers, [each.mail for each in examples], mailboxes)


def list_days(answer: MailReading, confidence: float = 0) -> set[date]:
    return {each.due for each in answer.actions if each.due and each.confidence >= confidence}


def show_share(name: str, outcomes: Sequence[object]) -> None:
    count = sum(map(bool, outcomes))
    print(f"{name:<66}{count:>4} of {len(outcomes):<4} {count / max(1, len(outcomes)):.1%}")


def report(results: Results) -> None:
    deadlines = [(day, example, answer) for example, answer in results for day in example.deadlines]
    show_share("Deadlines with a row of the right date", [day in list_days(a) for day, _, a in deadlines])
    show_share("  at 0.5 or more", [day in list_days(a, SURE) for day, _, a in deadlines])
    personal = [day in list_days(a, SURE) for day, example, a in deadlines if not example.is_circular]
    show_share("  at 0.5 or more, leaving out circulars, which must rank low", personal)
    without = [(example, answer) for example, answer in results if not example.deadlines]
    show_share(
        "Mails without a deadline that get a date at 0.5 or more", [list_days(a, SURE) for _, a in without]
    )
    show_share("  with the days of meetings excused", [list_days(a, SURE) - e.meetings for e, a in without])
    show_share("  leaving out circulars", [list_days(a, SURE) for e, a in without if not e.is_circular])
    show_share("  that get a date at any confidence", [list_days(a) for _, a in without])
    meetings = [day in list_days(answer) for example, answer in results for day in example.meetings]
    show_share("Meetings with a row of the right date", meetings)
    show_share("Circulars taken for circulars", [a.is_circular for e, a in results if e.is_circular])
    show_share("Other mail taken for circulars", [a.is_circular for e, a in results if not e.is_circular])
    owed = [(example.asks and not example.is_circular, answer.asks_recipient) for example, answer in results]
    show_share(
        "Mails with a sure request that ask and are no circular (precision)", [o for o, a in owed if a]
    )
    show_share("Such mails that have a sure request (recall)", [a for o, a in owed if o])


def list_mistakes(results: Results) -> None:
    for example, answer in results:
        for day in sorted(example.deadlines - list_days(answer)):
            print(f"missed {example.name} {day}")
        for each in () if example.deadlines else answer.actions:
            if each.due and each.confidence >= SURE and each.due not in example.meetings:
                print(f"wrong  {example.name} {each.kind} {each.due} {each.confidence}: {each.request}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds the mailboxes")
    parser.add_argument("labels", type=Path, help="a file like data/training/mail-deadlines.jsonl")
    parser.add_argument("--folds", action="store_true", help="hold each mailbox out of the training in turn")
    parser.add_argument("--mistakes", action="store_true", help="print each missed and each wrong date")
    arguments = parser.parse_args()
    examples, solver = read_real_mail(arguments.folder, arguments.labels), MailSolver.load()
    start = time.process_time()
    answers = solver.solve([each.mail for each in examples])
    speed = len(examples) / (time.process_time() - start)
    results = list(
        zip(examples, solve_in_folds(solver, examples) if arguments.folds else answers, strict=True)
    )
    if arguments.mistakes:
        list_mistakes(results)
    report(results)
    length = sum(
        len(text) for each in examples for text in (each.mail.text, *(p.text for p in each.mail.passages))
    )
    print(f"{speed:.0f} mails a CPU second, of {length // len(examples)} characters on average")


if __name__ == "__main__":
    main()
