"""The mail task's definition: its prompt, the check of its answers, and the choice of local solver."""

import json
from dataclasses import asdict
from datetime import date
from pathlib import Path

from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.task import InvalidAnswerError, Solve, Task, make_solver
from lore_pipelines.matters.model.schema import MailReading, MailToRead
from lore_pipelines.text.sentences import is_quoted_from


def _render(mail: MailToRead) -> str:
    # Models resolve "next Wednesday" badly unless they are given the weekday.
    sent_on = mail.sent_on and f"{mail.sent_on.isoformat()} ({mail.sent_on:%A})"
    return json.dumps(asdict(mail) | {"sent_on": sent_on}, ensure_ascii=False)


def _is_written(mail: MailToRead, quotation: str) -> bool:
    return is_quoted_from(quotation, mail.text) or is_quoted_from(quotation, mail.subject)


def is_supported(mail: MailToRead, answer: MailReading) -> bool:
    """Tells whether the mail has all of an answer's quotations. It may not, once its text is corrected."""
    quotations = [each.evidence for each in answer.topics] + [each.evidence for each in answer.milestones]
    return all(_is_written(mail, each) for each in (*quotations, *(each.request for each in answer.actions)))


def _verify(mail: MailToRead, answer: MailReading) -> MailReading:
    """Drops each claim whose quotation the sender did not write, and each date that had already passed."""
    if not answer.relevant:
        return answer.model_copy(update={"topics": (), "actions": (), "milestones": ()})

    def keep_if_coming(day: date | None) -> date | None:
        return None if day and mail.sent_on and day < mail.sent_on else day

    kept = {old: topic for old, topic in enumerate(answer.topics) if _is_written(mail, topic.evidence)}
    if not kept:
        raise InvalidAnswerError("the message is called relevant, but no topic quotes it")
    positions = {old: new for new, old in enumerate(kept)}
    topics = tuple(
        each.model_copy(update={"deadline": keep_if_coming(each.deadline)}) for each in kept.values()
    )
    actions = tuple(
        action.model_copy(update={"due": keep_if_coming(action.due), "topic": positions.get(action.topic, 0)})
        for action in answer.actions
        if _is_written(mail, action.request)
    )
    milestones = tuple(
        milestone.model_copy(update={"topic": positions.get(milestone.topic, 0)})
        for milestone in answer.milestones
        if _is_written(mail, milestone.evidence) and keep_if_coming(milestone.on)
    )
    return answer.model_copy(update={"topics": topics, "actions": actions, "milestones": milestones})


def _load_solver(home: Home, encoder: Encoder | None) -> Solve[MailToRead, MailReading]:
    from lore_pipelines.matters.model.solver import MailSolver
    from lore_pipelines.matters.user_examples import read_user_examples

    return MailSolver.load(encoder).adapt(read_user_examples(home), home.root / "vectors").solve


MAIL_TASK = Task(
    name="mail",
    version=1,
    answer_type=MailReading,
    instructions=Path(__file__).with_name("prompt.md").read_text(encoding="utf-8"),
    render=_render,
    verify=_verify,
    solver=lambda home: make_solver(home, "mail-5", _load_solver),
    max_output_tokens=2048,
    label=lambda answer: answer.label,
)
