"""What `lore ask` returns."""

from dataclasses import dataclass
from enum import StrEnum

from lore_pipelines.search.section import Standing


@dataclass(frozen=True)
class Passage:
    """A quotation from one record. The author, date and URL are those of the note that it is from."""

    kind: str
    id: str
    title: str
    quote: str
    """Words of the record's text or title, exactly as they stand there, line breaks included."""
    url: str | None
    """The link at the source. Mail and the user's own records have none."""
    author: str | None
    date: str | None
    project: str | None
    found_in: str
    """`text`, `attachment`, or `quoted` for quoted or forwarded words whose original was not found."""
    place: str | None
    """The attachment that the quotation is from, or the file that its review thread is about."""
    standing: Standing | None
    replaced_by: str | None
    score: float
    story: tuple["Passage", ...] = ()
    """The other records that were found about the same change, such as a request's issue and commits."""


class Fit(StrEnum):
    GOOD = "good"
    WEAK = "weak"
    """The passages touch the question, but may well not answer it."""
    NONE = "none"


@dataclass(frozen=True)
class Reach:
    """How much of the index can be found by meaning. All of it can be found by its words."""

    encoder: bool
    """False if the encoder is turned off or has not been fetched."""
    share: float
    """The share of the indexed texts that has passage vectors, from 0 to 1."""


@dataclass(frozen=True)
class Findings:
    question: str
    passages: tuple[Passage, ...]
    """Best first. Empty if `fit` is `none`, unless the closest passages were asked for."""
    fit: Fit
    unknown_words: tuple[str, ...]
    """The question's words that occur nowhere in the index."""
    coverage: Reach
