"""How sources are named for people, in the files and in the terminal."""

import re

from lore_pipelines.decisions.graph import Decision, SourceKind
from lore_pipelines.text.reasons import phrase

_SOURCES_NAMED = 4


def describe_source(source: str) -> str:
    place = source.partition(":")[2]
    names: dict[SourceKind, str] = {
        SourceKind.PERSON: phrase("added by {author}", author=place),
        SourceKind.PR: f"PR #{place}",
        SourceKind.DISCUSSION: phrase("the thread of #{number}", number=re.split("[#!]", place)[-1]),
        SourceKind.COMMIT: phrase("commit {sha}", sha=place[:7]),
        SourceKind.HISTORY: phrase("history at {sha}", sha=place[:7]),
        SourceKind.PATTERN: phrase("a pattern in the code"),
    }
    return names.get(SourceKind.of(source), place)


def describe_sources(decision: Decision) -> str:
    rest = len(decision.sources) - _SOURCES_NAMED
    return ", ".join(map(describe_source, decision.sources[:_SOURCES_NAMED])) + (
        f" and {rest} more" if rest > 0 else ""
    )
