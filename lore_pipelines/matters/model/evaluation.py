"""How `lore eval mail` scores a backend's Matter Types and deadlines."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from lore_pipelines.home import Home
from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.encoder.embeddings import find_encoder
from lore_pipelines.llm.evaluation.definition import Evaluation, Example, Prediction
from lore_pipelines.llm.solver import Solve, Solver
from lore_pipelines.matters.model import WEIGHTS
from lore_pipelines.matters.model.cues import count_concepts
from lore_pipelines.matters.model.examples import read_examples
from lore_pipelines.matters.model.schema import IRRELEVANT, LABELS, MailReading, MailToRead, TopicType
from lore_pipelines.matters.model.task import MAIL_TASK
from lore_pipelines.matters.user_examples import read_lessons

_FOLDS = 5


def _read_corrections(home: Home) -> list[Example[MailToRead]]:
    return [
        Example(each.mail, each.labels, "corrected" if each.is_correction else "approved")
        for each in read_lessons(home)
        if len(each.labels) == 1
    ]


def _make_held_out_solver(home: Home, _: Sequence[Example[MailToRead]]) -> Solver[MailToRead, MailReading]:
    """Returns a solver that answers each message the user has labelled without having learnt from it."""

    def load() -> Solve[MailToRead, MailReading]:
        from lore_pipelines.matters.model.solver import MailSolver

        examples, shipped = read_lessons(home), MailSolver.load(find_encoder(home))
        folds = {example.mail: index % _FOLDS for index, example in enumerate(examples)}
        solvers = train_per_fold(
            examples, [folds[each.mail] for each in examples], lambda others: shipped.adapt(others).solve
        )
        # Mail that the user has not labelled is in a fold of its own, whose solver learns from everything.
        solvers[_FOLDS] = shipped.adapt(examples).solve
        return lambda mails: predict_held_out(solvers, mails, [folds.get(mail, _FOLDS) for mail in mails])

    return replace(MAIL_TASK.solver(home), load=load)


def _match_keywords(mail: MailToRead) -> frozenset[str]:
    """Returns the type that has the most terms in the message, or `irrelevant` if no type has any."""
    counts = count_concepts(f"{mail.subject} {mail.text}")
    return frozenset([str(max([IRRELEVANT, *TopicType], key=counts.__getitem__))])


def _measure(answered: Sequence[tuple[Example[MailToRead], MailReading | None]]) -> dict[str, float | None]:
    """Returns the precision, recall and F1 of the earliest deadlines, if the examples have deadlines."""
    pairs = [(each.detail.deadline, _find_earliest(answer)) for each, answer in answered if each.detail]
    labelled, predicted = sum(bool(true) for true, _ in pairs), sum(bool(found) for _, found in pairs)
    if not labelled:
        return {}
    correct = sum(bool(true) and true == found for true, found in pairs)
    return {
        "deadline_precision": round(correct / predicted, 4) if predicted else None,
        "deadline_recall": round(correct / labelled, 4),
        "deadline_f1": round(2 * correct / (labelled + predicted), 4),
    }


def _find_earliest(answer: MailReading | None) -> date | None:
    return min((each.deadline for each in answer.topics if each.deadline), default=None) if answer else None


EVALUATION = Evaluation(
    name="mail",
    task=MAIL_TASK,
    labels=LABELS,
    read_examples=read_examples,
    to_prediction=lambda _, answer: Prediction(frozenset([answer.label]), answer.confidence),
    baseline=_match_keywords,
    weights=WEIGHTS,
    measure=_measure,
    read_corrections=_read_corrections,
    make_held_out_solver=_make_held_out_solver,
)
