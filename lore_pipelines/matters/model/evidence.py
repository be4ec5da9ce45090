"""Holds any backend's reading to what the message says."""

from datetime import date

from lore_pipelines.llm.task import InvalidAnswerError
from lore_pipelines.matters.model.inputs import MailToRead
from lore_pipelines.matters.model.schema import MailReading
from lore_pipelines.text.sentences import is_quoted_from


def verify_reading(mail: MailToRead, reading: MailReading) -> MailReading:
    """Drops each claim whose quotation the sender did not write, and each date that had already passed."""
    if not reading.relevant:
        return reading.model_copy(update={"topics": (), "actions": (), "milestones": ()})

    def is_written(quotation: str) -> bool:
        return is_quoted_from(quotation, mail.text) or is_quoted_from(quotation, mail.subject)

    def keep_if_coming(day: date | None) -> date | None:
        return None if day and mail.sent_on and day < mail.sent_on else day

    kept = {old: topic for old, topic in enumerate(reading.topics) if is_written(topic.evidence)}
    if not kept:
        raise InvalidAnswerError("the message is called relevant, but no topic quotes it")
    positions = {old: new for new, old in enumerate(kept)}
    topics = [t.model_copy(update={"deadline": keep_if_coming(t.deadline)}) for t in kept.values()]
    actions = [
        action.model_copy(update={"due": keep_if_coming(action.due), "topic": positions.get(action.topic, 0)})
        for action in reading.actions
        if is_written(action.request)
    ]
    milestones = [
        milestone.model_copy(update={"topic": positions.get(milestone.topic, 0)})
        for milestone in reading.milestones
        if is_written(milestone.evidence) and keep_if_coming(milestone.on)
    ]
    return reading.model_copy(
        update={"topics": tuple(topics), "actions": tuple(actions), "milestones": tuple(milestones)}
    )
