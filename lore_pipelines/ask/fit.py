"""Judges whether the best passages fit a question at all, so that `ask` need not list the least bad."""

import math
from collections.abc import Sequence

from lore_pipelines.ask.findings import Fit
from lore_pipelines.ask.scores import Scored
from lore_pipelines.ask.terms import Term

_JUDGED = 10
_ALL_WORDS = 0.9
_WORD_BONUS = 0.3
"""What having all the question's words adds to a cosine."""
_GOOD, _NAME_MARGIN = 0.72, 0.2
_LEAST_BY_WORDS, _GOOD_BY_WORDS, _NAME_MARGIN_BY_WORDS = 0.2, 0.6, 0.3


def judge_fit(question: str, terms: Sequence[Term], scored: Sequence[Scored], chunks: int) -> Fit:
    """Returns the best fit among the first candidates. `chunks` is the size of the index."""
    names = [term for term in terms if _is_unknown_name(question, term)]
    # The more passages there are, the nearer the nearest one is by chance.
    least = min(0.2 + 0.057 * math.log10(chunks + 1), 0.47)
    fits = {_judge(question, each, names, least) for each in scored[:_JUDGED]}
    return next((fit for fit in Fit if fit in fits), Fit.NONE)


def _is_unknown_name(question: str, term: Term) -> bool:
    """A question about a name or a number that occurs nowhere is seldom answered by a similar passage."""
    is_name = term.is_code or (term.text != term.text.lower() and not question.startswith(term.text))
    return is_name and term.is_word and not term.chunks


def _judge(question: str, scored: Scored, unknown_names: Sequence[Term], least: float) -> Fit:
    words = scored.wording.window
    if scored.meaning:
        fit, good, margin = scored.meaning.best + _WORD_BONUS * words, _GOOD, _NAME_MARGIN
    else:
        fit, good, margin, least = words, _GOOD_BY_WORDS, _NAME_MARGIN_BY_WORDS, _LEAST_BY_WORDS
    # In the other language a name is written differently, but a code is not.
    if any(each.is_code or not scored.is_in_other_language(question) for each in unknown_names):
        return Fit.WEAK if fit >= least + margin else Fit.NONE
    if fit >= good or words >= _ALL_WORDS:
        return Fit.GOOD
    return Fit.WEAK if fit >= least or scored.wording.codes else Fit.NONE
