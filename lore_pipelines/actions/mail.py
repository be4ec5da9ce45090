"""Actions on mail: correcting how a message is classified, and splitting or joining threads."""

from dataclasses import dataclass

from lore_pipelines.actions.refresh import add_refresh, refresh_queue_and_search
from lore_pipelines.home import Home
from lore_pipelines.mail.threads import edits
from lore_pipelines.matters.queries.interpretations import Interpretation, interpret_mail
from lore_pipelines.matters.review import corrections, mail_corrections
from lore_pipelines.matters.review.effects import describe_effects
from lore_pipelines.text.reasons import Reason

Correction = corrections.Correction


@dataclass(frozen=True)
class CorrectedMail(Interpretation):
    effects: list[Reason]
    """What the correction has changed in Matters and in the queue, or why it has not."""


def correct_mail(home: Home, communication: str, correction: Correction) -> CorrectedMail:
    id, written = mail_corrections.correct_mail(home, communication, correction)
    refresh_queue_and_search(home)
    effects = describe_effects(home, [id], correction, written)
    return CorrectedMail(**vars(interpret_mail(home, id)), effects=effects)


split_thread = add_refresh(edits.split_thread, refresh_queue_and_search)
join_threads = add_refresh(edits.join_threads, refresh_queue_and_search)
