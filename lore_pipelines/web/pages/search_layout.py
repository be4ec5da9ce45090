"""Decides the order of the search page: which exact matches lead, and where the passages go among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.ask.findings import Passage
from lore_pipelines.ask.queries import MAX_QUESTION
from lore_pipelines.search.queries import Result
from lore_pipelines.search.terms import split_query, to_pattern

_MOST_NAMED = 5
_MOST_PASSAGES = 5
_FEW_MATCHES = 5
_LEADING_MATCHES = 3
_LEADING_MATCHES_OF_A_QUESTION = 2
PASSAGES_TO_FIND = _MOST_PASSAGES + _FEW_MATCHES
"""More than are shown, as some are exact matches too."""

_QUESTION = re.compile(
    r"(?i)^\s*(?:wh(?:y|at|en|ere|ich|o|om|ose)|how|is|are|was|were|do|does|did|has|have|can|should)\b\S*\s+\S"
    r"|[?？吗嗎呢]\s*$|[为為]何|[什怎][么麼]|怎[样樣]|如何|哪|多少|是否|有[没沒]有|[谁誰]"
)


@dataclass(frozen=True)
class Layout:
    """The page's three lists, from the top. No record is in two of them."""

    leading: Sequence[Result]
    passages: Sequence[Passage]
    rest: Sequence[Result]


def is_question(query: str) -> bool:
    return bool(_QUESTION.search(query))


def is_worth_asking(query: str, *, has_full_page: bool) -> bool:
    """Passages add nothing to a full page of matches for one word or phrase, and they take longer to find."""
    if len(query) > MAX_QUESTION:
        return False
    return not has_full_page or len(split_query(query)) > 1 or is_question(query)


def choose_named(query: str, projects: Sequence[Result], matters: Sequence[Result]) -> list[Result]:
    """Returns the Projects and Matters that a query names.

    A Project's entry is little more than its names. A Matter's also has its status and its Project.
    """
    patterns = [re.compile(to_pattern(phrase), re.IGNORECASE) for phrase in split_query(query)]
    named = [it for it in matters if all(pattern.search(f"{it.id} {it.title}") for pattern in patterns)]
    chosen = [*projects[:_MOST_NAMED], *named[:_MOST_NAMED]]
    return sorted(chosen, key=lambda it: it.id.casefold() != query.strip().casefold())


def lay_out(query: str, results: Sequence[Result], passages: Sequence[Passage]) -> Layout:
    """Puts the passages after the first few exact matches, so that a long list does not bury them.

    A record that is both is shown as an exact match. For a question it is shown as a passage, unless it
    leads: words such as "why" also match by chance, so the passages are in the better order.
    """
    if is_question(query):
        count = _LEADING_MATCHES_OF_A_QUESTION
        shown = results[:count]
    else:
        count = _LEADING_MATCHES if len(results) > _FEW_MATCHES else _FEW_MATCHES
        shown = results
    taken = {(it.kind, it.id) for it in shown}
    new = [it for it in passages if (it.kind, it.id) not in taken][:_MOST_PASSAGES]
    if not new:
        return Layout(results, (), ())
    quoted = {(it.kind, it.id) for it in new}
    return Layout(results[:count], new, [it for it in results[count:] if (it.kind, it.id) not in quoted])
