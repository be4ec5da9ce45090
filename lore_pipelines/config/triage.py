"""The `triage` section: a project's own cue phrases and labels."""

import math
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from lore_pipelines.config.base import Section

_MOST_SPELLINGS = 1000

CueName = Literal[
    "ignore", "bug", "feature", "question", "support", "meta", "security", "critical", "high", "workaround",
    "low", "frustrated", "enthusiastic", "confused", "blocked", "unblocked", "needs_info", "steps",
    "environment", "expected", "goal", "means", "obstacle", "cause", "approach", "edge_case", "tests",
    "untested", "creep", "partial", "approval", "objection", "upkeep", "upkeep_verb", "upkeep_change",
    "upkeep_remark", "visible", "aside",
]  # fmt: skip
LabelMeaning = Literal[
    "bug", "feature", "question", "support", "meta", "critical", "high", "medium", "low", "needs_info",
    "blocked", "security", "declined", "upkeep",
]  # fmt: skip


def _check_phrase(phrase: str) -> str:
    rest = re.sub(r"\([^()]*\)", "", phrase)
    if re.search(r"[()|]", rest) or not re.search(r"[^\W_]", phrase):
        raise ValueError(f'"{phrase}" is not a phrase such as "line (stops|is down)"')
    if math.prod(each.count("|") + 1 for each in phrase.split(")")) > _MOST_SPELLINGS:
        raise ValueError(f'"{phrase}" has too many choices: write it as several phrases')
    return phrase


class TriageConfig(Section):
    cues: dict[CueName, tuple[Annotated[str, AfterValidator(_check_phrase)], ...]] = Field(
        default_factory=dict
    )
    """Phrases to add to each built-in list of cues."""
    labels: dict[str, LabelMeaning | None] = Field(default_factory=dict)
    """The meaning of each tracker label. Null means that the label is ignored."""
