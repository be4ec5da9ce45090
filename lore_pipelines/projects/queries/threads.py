"""Reads mail threads, with the links weakened where a reply names a project code that is new to its thread.

Project matching finds that drift after threading has run. The `thread_links` view applies the same rule.
"""

from collections.abc import Collection
from dataclasses import replace

from lore_pipelines.home import Home
from lore_pipelines.mail.queries import ThreadedMail, find_communication_id, read_threaded_mail
from lore_pipelines.mail.records import THREAD_MEMBERS, Drift, LinkStrength
from lore_pipelines.projects.records import PROJECT_HINTS


def read_thread(home: Home, given: str) -> list[ThreadedMail]:
    """Returns the whole thread of the message whose ID starts with `given`, in date order."""
    ids = (id for (id,) in home.lake.read_columns(THREAD_MEMBERS, ["communication_id"]))
    return read_threads(home, [find_communication_id(given, ids)])


def read_threads(home: Home, ids: Collection[str]) -> list[ThreadedMail]:
    """Returns all messages of the threads that contain any of these IDs, in date order."""
    drifts = dict(home.lake.read_columns(PROJECT_HINTS, ["communication_id", "drift"]))
    return [_apply_drift(mail, drifts.get(mail.communication.id)) for mail in read_threaded_mail(home, ids)]


def _apply_drift(mail: ThreadedMail, drift: Drift | None) -> ThreadedMail:
    if drift is None:
        return mail
    return replace(mail, link=replace(mail.link, strength=LinkStrength.WEAK, drift=mail.link.drift or drift))
