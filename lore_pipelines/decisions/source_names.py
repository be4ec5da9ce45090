"""Describes a decision's sources for people, in the reports and in the terminal."""

import re
from collections.abc import Sequence

from lore_pipelines.decisions.graph import Decision, SourceKind
from lore_pipelines.text.reasons import phrase

_SOURCES_NAMED = 4


def describe_source(source: str) -> str:
    place = source.partition(":")[2]
    names: dict[SourceKind, str] = {
        SourceKind.PERSON: phrase("added by {author}", author=place),
        SourceKind.PR: phrase("PR #{number}", number=place),
        SourceKind.DISCUSSION: phrase("the thread of #{number}", number=re.split("[#!]", place)[-1]),
        SourceKind.COMMIT: phrase("commit {sha}", sha=place[:7]),
        SourceKind.HISTORY: phrase("history at {sha}", sha=place[:7]),
        SourceKind.PATTERN: phrase("a pattern in the code"),
    }
    return names.get(SourceKind.of(source), place)


def describe_sources(decision: Decision) -> str:
    return join_first([describe_source(source) for source in decision.sources], _SOURCES_NAMED)


def join_first(names: Sequence[str], limit: int) -> str:
    rest = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {rest} more" if rest > 0 else "")
