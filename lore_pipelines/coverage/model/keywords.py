"""The degraded mode, and the baseline of `lore eval`: a category counts if the answer has its keyword."""

import re

from lore_pipelines.coverage.categories import Category
from lore_pipelines.coverage.model.schema import Exchange

KEYWORDS = "keywords"
"""Stands in `model_id`."""


def find_keyword(category: Category, text: str) -> str | None:
    """The first word that begins with one of the category's keywords."""
    pattern = "|".join(map(re.escape, category.keywords))
    word = re.search(rf"(?<![a-z])(?:{pattern})[a-z]*", text, re.IGNORECASE)
    return word[0] if word else None


def match_keywords(exchange: Exchange) -> dict[str, str]:
    return {each.name: word for each in exchange.categories if (word := find_keyword(each, exchange.answer))}
