"""Tells, from the text around it, that a sentence which is worded as a request is probably owed by nobody."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise

from lore_pipelines.matters.enums import RequestKind
from lore_pipelines.matters.model.cues import count_concepts, fold, has_cue, is_request, remove_cue
from lore_pipelines.matters.model.dates import find_dates
from lore_pipelines.matters.model.deadlines import find_candidates
from lore_pipelines.matters.model.doubts import is_clock_alone, only_offers_contact
from lore_pipelines.matters.model.features import has_code
from lore_pipelines.matters.model.findings import UNSURE, Finding, is_small_talk
from lore_pipelines.matters.model.schema import MailToRead, TopicType
from lore_pipelines.matters.model.statements import Statement

_LONG_TEXT, _OPENING = 1_500, 800
_CHARACTERS_PER_TERM = 250
_TRADE = frozenset(TopicType) - {TopicType.INTERNAL_FOLLOWUP, TopicType.OTHER}
_MANY_QUESTIONS, _FEW_WORDS = 5, 3
_CLEAR = 0.75
"""The confidence that a statement needs if none of its words ask."""


@dataclass(frozen=True)
class Context:
    """What kind of text a statement stands in."""

    mail: MailToRead
    text: str
    """The mail's own text, or one of its passages."""
    statements: Sequence[Statement]
    is_impersonal: bool
    today: date | None

    @cached_property
    def is_business(self) -> bool:
        """Whether the text is about parts or orders, where hints and lists of questions are meant."""
        return has_code(self.mail) or is_about_business(self.mail.subject, self.text)

    @cached_property
    def is_prose(self) -> bool:
        """Whether the text reads like an article, a story or a notice."""
        questions = sum(each.text.endswith("?") and not each.is_item for each in self.statements)
        is_long = self.statements[-1].end > _LONG_TEXT
        return (self.is_impersonal or is_long or questions >= _MANY_QUESTIONS) and not self.is_business

    @cached_property
    def _names_later_day(self) -> bool:
        today, opening = self.today, fold(f"{self.mail.subject[:_OPENING]}. {self.text[:_LONG_TEXT]}")
        return today is not None and any(each.day > today for each in find_dates(opening, today))

    @cached_property
    def _previous(self) -> dict[int, str]:
        """The text before each statement, by the statement's start."""
        return {second.start: first.text for first, second in pairwise(self.statements)}

    def check_day(self, finding: Finding, statement: Statement) -> Finding:
        """Takes today's date from "please arrive by 8am" if the text is about an event on a later day."""
        if not finding.due or finding.due != self.today or not has_cue("attendance", fold(statement.text)):
            return finding
        own = [each for each in find_candidates(statement, finding.due) if each.day == finding.due]
        if not own or not all(map(is_clock_alone, own)) or not self._names_later_day:
            return finding
        return replace(finding, due=None, unclear_date=statement.text[own[0].start : own[0].end])

    def rank(self, finding: Finding, statement: Statement) -> Finding:
        """Returns the finding, made unsure if the context speaks against it."""
        if not finding.is_sure or len(self.statements) == 1:
            return finding
        folded = fold(statement.text[finding.start - statement.start : finding.end - statement.start])
        previous = fold(self._previous.get(statement.start, ""))
        if previous.endswith("questions?") and only_offers_contact(f"{previous} {folded}"):
            is_idle = True
        elif finding.is_timed:
            is_idle = self.is_prose and _is_reported(folded)
        elif finding.kind is RequestKind.PROMISE:
            is_idle = self.is_prose and not has_cue("handover", folded)
        else:
            is_idle = _is_formula(folded) or self._is_talk(finding, folded, statement.is_item)
        return finding.limit(UNSURE) if is_idle else finding

    def _is_talk(self, finding: Finding, folded: str, is_item: bool) -> bool:
        if has_cue("chinese", folded) or has_cue("direct_request", folded):
            return False
        if self.is_business:
            return has_cue("garbled", folded)
        if self.is_prose:
            return self.is_impersonal or not is_request(folded) or not has_cue("please", folded)
        if is_item or has_cue("please", folded) or _count_trade_terms(folded):
            return False
        if has_cue("rhetorical", folded):
            return True
        if is_request(folded):
            return False
        if folded.endswith("?"):
            return len(folded.split()) < _FEW_WORDS
        return finding.confidence < _CLEAR


def is_about_business(subject: str, text: str) -> bool:
    """Returns whether the start of the text is dense in the terms of a supplier's trade."""
    opening = f"{subject[:_OPENING]} {text[:_OPENING]}"
    is_dense = _count_trade_terms(opening) > len(opening) // _CHARACTERS_PER_TERM + 1
    return is_dense or has_cue("procurement", fold(opening))


def _count_trade_terms(text: str) -> int:
    concepts = count_concepts(text)
    return sum(concepts[each] for each in _TRADE)


def _is_reported(folded: str) -> bool:
    """Returns whether a dated sentence tells of other people's plans."""
    return not any(has_cue(name, folded) for name in ("personal", "deadline_word", "obligation", "request"))


def _is_formula(folded: str) -> bool:
    """Returns whether the words only offer help, point to a web page, or greet."""
    if is_small_talk(folded):
        return True
    if has_cue("further_request", folded) or has_cue("price_word", folded):
        return False
    if has_cue("optional", folded):
        rest = remove_cue("optional", remove_cue("getting_in_touch", folded))
        return not is_request(remove_cue("offer_of_contact", rest))
    return has_cue("general_advice", folded)
