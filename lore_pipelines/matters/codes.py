"""The IDs that people type: `M-7` for a Matter, `R-12` for a Review Item, `I-3` for an Intake Item."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from lore_pipelines.errors import NotFoundError
from lore_pipelines.text.reasons import phrase


@dataclass(frozen=True)
class Numbering:
    letter: str
    command: str
    describe_missing: Callable[[str], str]

    def to_code(self, number: int) -> str:
        return f"{self.letter}-{number}"

    def to_number(self, given: str) -> int:
        """Parses `R-12`, `r12` or `12`, also in full-width characters."""
        text = unicodedata.normalize("NFKC", given).strip().upper()
        if found := re.fullmatch(rf"(?:{self.letter}-?)?([0-9]{{1,9}})", text):
            return int(found[1])
        raise self.make_not_found(given)

    def make_not_found(self, given: str) -> NotFoundError:
        return NotFoundError(self.describe_missing(given), f"`lore {self.command} list` shows them.")


MATTER = Numbering("M", "matter", lambda id: phrase('There is no Matter "{id}"', id=id))
REVIEW_ITEM = Numbering("R", "review", lambda id: phrase('There is no Review Item "{id}"', id=id))
INTAKE_ITEM = Numbering("I", "intake", lambda id: phrase('There is no Intake Item "{id}"', id=id))

# Tasks and Documents are both numbered from 1, and an ID in the search index must name only one thing.
TASK_PREFIX, DOCUMENT_PREFIX = "T-", "D-"
