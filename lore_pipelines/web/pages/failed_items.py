"""Says what a failed item means for the person, in the page's language. Its own reason is only in English."""

import re

from lore_pipelines.attempts.faults import CUT_SHORT
from lore_pipelines.catalog.failures import StageFailure
from lore_pipelines.catalog.stages import MODEL_STAGES
from lore_pipelines.text.reasons import Reason, phrase

# The first pattern that is found in the reason is used.
_MEANINGS = (
    (
        r"^The status .{1,300} is unknown",
        phrase(
            "Its status is unknown, so it counts as open. "
            "Map the status under tracker.statuses in config.json."
        ),
    ),
    (
        r"^The resolution .{1,300} is unknown",
        phrase(
            "Its resolution is unknown, so it may be open or closed. "
            "Map the resolution under tracker.statuses in config.json."
        ),
    ),
    (
        r"^its status .{1,300} is unknown|^no status is chosen",
        phrase(
            "The decision has no status that Lore knows, so it counts as in force. "
            "Write one such as Accepted or Rejected."
        ),
    ),
    (
        r"^Its date .{1,300} is not understood",
        phrase("The note is in the record, but its date was not understood. Write it as 2026-03-31."),
    ),
    (
        r"^The status is empty|^No column is headed Status",
        phrase("It has no status that Lore can find, so it counts as open."),
    ),
    (
        r"tracker\.dateOrder",
        phrase(
            "The order of day and month is unclear, so the date is left out. "
            "Set tracker.dateOrder in config.json."
        ),
    ),
    (
        r"^The time zone |kept without that date",
        phrase("The issue is in the record, but a date or a time zone in it was not understood."),
    ),
    (
        r"^Its date could be",
        phrase(
            "The note is in the record, but the order of day and month in its date is unclear. "
            "Give it a date property."
        ),
    ),
    (
        r"^It is not a Markdown note",
        phrase("This file is not a Markdown note, and is left out. If it is a note, save it as .md."),
    ),
    (r"^[Ii]t is in iCloud", phrase("It is in iCloud, and not on this computer. Download it.")),
    (
        r"It is a web page|It is a message from the server",
        phrase("It holds a web page or an error message instead of issues. Export it again."),
    ),
    (
        r"It has no header with|^It seems to be a header",
        phrase("Lore does not know its column headings. If it holds issues, export it in English."),
    ),
    (
        r"^It has more cells",
        phrase("The row has more cells than its header, so some may be in the wrong column."),
    ),
    (CUT_SHORT.pattern, phrase("It seems to be cut short. Export or copy it again.")),
    (
        r"^archived, but|^an entry without mail headers",
        phrase("The mail is in the record, but a part of it could not be read."),
    ),
    (
        r"^it is empty(?!, an unfilled)|^It lists no issues",
        phrase("The file is empty. Export or copy it again."),
    ),
    (r"^it is not mail", phrase("This file is not mail, and is left out. If it is an archive, unpack it.")),
    (
        r"Outlook data file",
        phrase("This Outlook data file could not be opened. Drag its messages from Outlook into a folder."),
    ),
    (r"larger than", phrase("It is too large for Lore to read.")),
    (
        r"cannot be read: ",
        phrase("It could not be opened. Close the program that uses it; Lore tries again."),
    ),
)


def explain_item(failure: StageFailure) -> Reason:
    if any(stage.name == failure.stage for stage in MODEL_STAGES):
        return phrase("The model gave no usable answer about it.")
    fitting = (meaning for words, meaning in _MEANINGS if re.search(words, failure.reason))
    return next(fitting, phrase("Lore could not read it. If it matters, export or copy it again."))
