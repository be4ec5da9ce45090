"""Splits a submission into sentences, and finds the cues in each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lore_pipelines.text.sentences import shorten, split_sentences
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.triage.boilerplate import is_heading, split_sections
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.model.schema import Submission

_MAX_CHARACTERS = 6000
_QUOTE_LIMIT = 300
_INDENTED_OR_TRACE = re.compile(r"^(?: {4,}|\t|[^\S\n]*at [\w$.]+\().*", re.MULTILINE)
_LINE_BREAK = re.compile(r"(?<=[:：*])[ \t]*\r?\n|\n(?=\*\*|[A-Z][\w ]{0,20}:)")


@dataclass(frozen=True)
class Sentence:
    text: str
    cues: frozenset[str]

    @property
    def is_question(self) -> bool:
        return self.text.rstrip().endswith(("?", "？"))

    @property
    def quote(self) -> str:
        return shorten(self.text, _QUOTE_LIMIT)


@dataclass(frozen=True)
class Turn:
    by_author: bool
    sentences: tuple[Sentence, ...]


@dataclass(frozen=True)
class Passages:
    title: Sentence
    body: tuple[Sentence, ...]
    replies: tuple[Turn, ...]
    heading_cues: frozenset[str]
    """The cues in the template headings that the author filled in, such as "Steps to reproduce"."""

    @property
    def opening(self) -> tuple[Sentence, ...]:
        return (self.title, *self.body)

    @property
    def author_replies(self) -> tuple[Sentence, ...]:
        """The sentences of the author's own replies, starting with the latest reply."""
        return tuple(each for turn in reversed(self.replies) if turn.by_author for each in turn.sentences)


def split_passages(submission: Submission, cues: Cues) -> Passages:
    sections = split_sections(submission.body, submission.boilerplate)
    filled_headings = [heading for heading, is_filled in sections.items() if is_filled]
    return Passages(
        Sentence(submission.title, cues.find(submission.title)),
        parse_sentences(submission.text, cues),
        tuple(Turn(reply.by_author, parse_sentences(reply.body, cues)) for reply in submission.replies),
        frozenset(name for heading in filled_headings for name in cues.find(heading)),
    )


def parse_sentences(text: str, cues: Cues) -> tuple[Sentence, ...]:
    """Returns the text's sentences with their cues. Code, logs and quotations are left out."""
    prose = _LINE_BREAK.sub("\n\n", _INDENTED_OR_TRACE.sub("", to_prose(text)[:_MAX_CHARACTERS]))
    return tuple(Sentence(each, cues.find(each)) for each in split_sentences(prose) if not is_heading(each))


def find_first(sentences: Iterable[Sentence], *names: str) -> Sentence | None:
    """Returns the first sentence that has any of the named cues."""
    return next((each for each in sentences if not each.cues.isdisjoint(names)), None)
