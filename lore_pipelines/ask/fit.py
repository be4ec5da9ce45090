"""Judges whether passages fit a question at all, so that `ask` need not list the least bad."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.ask.findings import Fit
from lore_pipelines.ask.scores import Scored
from lore_pipelines.ask.stories import Story
from lore_pipelines.ask.terms import Term

_JUDGED = 10
_ALL_WORDS = 0.9
_WORD_BONUS = 0.3
"""What having all the question's words adds to a cosine."""
_ONE_ENCODER = 0.06
"""How much higher the cosines of unrelated texts are without the English encoder."""
_GOOD, _NAME_MARGIN = 0.72, 0.2
_LEAST_BY_WORDS, _GOOD_BY_WORDS, _NAME_MARGIN_BY_WORDS = 0.2, 0.6, 0.3
_FAR_BEHIND = 8
_IDENTIFIER = re.compile(r"[A-Z]{1,6}-?[0-9]{4}[0-9A-Z-]*|[0-9]{9,}")
"""A part or order number. A passage about another one is no answer, however alike it is."""


@dataclass(frozen=True)
class Standard:
    """What a passage has to meet, for one question in one index."""

    question: str
    unknown_names: Sequence[Term]
    """A question about a name or a number that occurs nowhere is seldom answered by a similar passage."""
    may_have_name: bool
    """Whether the question has unknown Chinese words, of which no capital letter tells the names."""
    least_cosine: float

    def judge(self, scored: Scored) -> Fit:
        if not scored.wording.codes and any(_IDENTIFIER.fullmatch(each.text) for each in self.unknown_names):
            return Fit.NONE
        words = scored.wording.window
        if scored.meaning:
            fit = (
                scored.meaning.best
                + _WORD_BONUS * words
                - _ONE_ENCODER * (len(scored.evidence.nearness) == 1)
            )
            least, good, margin = self.least_cosine, _GOOD, _NAME_MARGIN
        else:
            fit, least, good, margin = words, _LEAST_BY_WORDS, _GOOD_BY_WORDS, _NAME_MARGIN_BY_WORDS
        # In the other language a name is written differently, but a code is not.
        if any(each.is_code or not scored.is_in_other_language(self.question) for each in self.unknown_names):
            return Fit.WEAK if fit >= least + margin else Fit.NONE
        if (fit >= good and not self.may_have_name) or words >= _ALL_WORDS:
            return Fit.GOOD
        return Fit.WEAK if fit >= least or scored.wording.codes else Fit.NONE


def set_standard(question: str, terms: Sequence[Term], unknown_words: Sequence[str], chunks: int) -> Standard:
    """`chunks` is the size of the index. The more there are, the nearer the nearest one is by chance."""
    unknown = [term for term in terms if term.is_word and not term.chunks]
    names = [
        t for t in unknown if t.is_code or (t.text != t.text.lower() and not question.startswith(t.text))
    ]
    has_chinese = len(unknown_words) > len(unknown)
    return Standard(question, names, has_chinese, min(0.2 + 0.057 * math.log10(chunks + 1), 0.47))


def judge_fit(standard: Standard, scored: Sequence[Scored]) -> Fit:
    """Returns the best fit among the first candidates."""
    fits = set(map(standard.judge, scored[:_JUDGED]))
    return next((fit for fit in Fit if fit in fits), Fit.NONE)


def drop_stragglers(standard: Standard, stories: Sequence[Story]) -> list[Story]:
    """Drops the stories that are far behind the first, unless they fit well in their own right."""
    return [
        story
        for story in stories
        if story.score > stories[0].score - _FAR_BEHIND or Fit.GOOD in map(standard.judge, story.members)
    ]
