"""The query for a mail's copies."""

from lore_pipelines.home import Home
from lore_pipelines.mail.records import THREAD_MEMBERS
from lore_pipelines.matters.records import READINGS
from lore_pipelines.matters.routing.copies import group_copies
from lore_pipelines.matters.stored_readings import read_readings
from lore_pipelines.months import to_month
from lore_pipelines.stages.stage import WHOLE
from lore_pipelines.storage.arrow_rows import keep_rows

_ID = "communication_id"


def list_copies(home: Home, id: str) -> list[str]:
    """Returns the IDs of the mail and then of its copies."""
    members = home.lake.read_arrow(THREAD_MEMBERS, WHOLE, [_ID, "thread_id", "sent_at"])
    columns = ["thread_id", "sent_at"]
    for thread, sent_at in THREAD_MEMBERS.to_tuples(keep_rows(members, _ID, [id]), columns):
        mates = THREAD_MEMBERS.to_tuples(keep_rows(members, "thread_id", [thread]), [_ID, "sent_at"])
        if others := [each for each, moment in mates if moment == sent_at and each != id]:
            rows = read_readings(home.lake, to_month(sent_at))
            readings = READINGS.to_records(keep_rows(rows, _ID, [id, *others]))
            for group in group_copies((thread, each) for each in readings):
                if id in (ids := [each.communication_id for each in group]):
                    return [id, *(each for each in ids if each != id)]
    return [id]
