"""Says what a correction has changed in the queue, or why it has changed nothing."""

from collections.abc import Iterator, Sequence

from lore_pipelines.home import Home
from lore_pipelines.matters.enums import Outcome, to_term
from lore_pipelines.matters.queries.interpretations import interpret_mail
from lore_pipelines.matters.queries.review import ReviewItem, list_open_items
from lore_pipelines.matters.review.corrections import Correction
from lore_pipelines.matters.review.topic_corrections import describe_deadline, describe_type
from lore_pipelines.text.reasons import Reason, phrase


def describe_effects(
    home: Home, mail: Sequence[str], given: Correction, written: list[Reason]
) -> list[Reason]:
    """Adds what routing has made of the mail to what was `written` to Matters."""
    items = list_open_items(home, mail)
    if not items:
        return written + ([] if written or not mail else list(_explain_outcome(home, mail[0])))
    spoken_for = {each.parameters.get("id") for each in written}
    compared = [item for item in items if item.matter_code is None or item.matter_code not in spoken_for]
    found = [*_compare_deadline(compared, given), *_compare_type(compared, given)]
    return written + (found or [phrase("{id} waits for your review.", id=item.id) for item in items])


def _compare_deadline(items: Sequence[ReviewItem], given: Correction) -> Iterator[Reason]:
    if not (given.deadline or given.no_deadline):
        return
    agreeing = [item for item in items if item.deadline == given.deadline]
    yield from (describe_deadline(item.id, item.deadline) for item in agreeing)
    for item in () if agreeing else items:
        if item.deadline:
            yield phrase(
                "{id} has the deadline {day}, which comes from another request or from its Matter.",
                id=item.id,
                day=item.deadline,
            )
        else:
            yield phrase("{id} has no deadline.", id=item.id)


def _compare_type(items: Sequence[ReviewItem], given: Correction) -> Iterator[Reason]:
    if not given.matter_type:
        return
    agreeing = [item for item in items if item.matter_type == given.matter_type]
    yield from (describe_type(item.id, given.matter_type) for item in agreeing)
    for item in () if agreeing else items:
        yield phrase(
            "The mail has the new type, but is part of {id}, which keeps the type {type}.",
            id=item.matter_code or item.id,
            type=to_term(item.matter_type or "other"),
        )


def _explain_outcome(home: Home, mail: str) -> Iterator[Reason]:
    decisions = interpret_mail(home, mail).decisions
    if not decisions:
        yield phrase("No model has read the mail yet. The correction applies as soon as one has.")
    elif decisions[0].outcome is Outcome.INTAKE:
        yield phrase("The mail waits in Intake. {reason}", reason=decisions[0].rationale)
    elif decisions[0].outcome is Outcome.IRRELEVANT:
        yield phrase("The mail makes no work. {reason}", reason=decisions[0].rationale)
    else:
        yield phrase("Nothing new is proposed. {reason}", reason=decisions[0].rationale)
