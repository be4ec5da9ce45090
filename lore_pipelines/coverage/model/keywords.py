"""Keyword matching, which is the fallback when no model answers and the baseline of `lore eval`."""

import re

from lore_pipelines.coverage.categories import Category
from lore_pipelines.coverage.model.schema import Exchange

KEYWORDS = "keywords"
"""The `model_id` of results that come from keyword matching."""


def find_keyword(category: Category, text: str) -> str | None:
    """Returns the first word of the text that begins with one of the category's keywords."""
    pattern = "|".join(map(re.escape, category.keywords))
    word = re.search(rf"(?<![a-z])(?:{pattern})[a-z]*", text, re.IGNORECASE)
    return word[0] if word else None


def match_keywords(exchange: Exchange) -> dict[str, str]:
    """Returns the matching word for each category that has a keyword in the answer."""
    return {each.name: word for each in exchange.categories if (word := find_keyword(each, exchange.answer))}
