"""How sources are named for people, in the files and in the terminal."""

import re

from lore_pipelines.decisions.graph import Decision, SourceKind

_SOURCES_NAMED = 4


def describe_source(source: str) -> str:
    place = source.partition(":")[2]
    return {
        SourceKind.PERSON: f"added by {place}",
        SourceKind.PR: f"PR #{place}",
        SourceKind.DISCUSSION: f"the thread of #{re.split('[#!]', place)[-1]}",
        SourceKind.COMMIT: f"commit {place[:7]}",
        SourceKind.HISTORY: f"history at {place[:7]}",
        SourceKind.PATTERN: "a pattern in the code",
    }.get(SourceKind.of(source), place)


def describe_sources(decision: Decision) -> str:
    rest = len(decision.sources) - _SOURCES_NAMED
    return ", ".join(map(describe_source, decision.sources[:_SOURCES_NAMED])) + (
        f" and {rest} more" if rest > 0 else ""
    )
