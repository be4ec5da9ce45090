"""Actions on mail: correcting how a message is classified, and splitting or joining threads."""

from lore_pipelines.actions.refresh import add_refresh, refresh_queue_and_search
from lore_pipelines.mail.threads import edits
from lore_pipelines.matters.review import corrections

Correction = corrections.Correction

correct_mail = add_refresh(corrections.correct_mail, refresh_queue_and_search)
split_thread = add_refresh(edits.split_thread, refresh_queue_and_search)
join_threads = add_refresh(edits.join_threads, refresh_queue_and_search)
