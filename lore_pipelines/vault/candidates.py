"""Groups the links in work logs into Project Candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from lore_pipelines.text.codes import drop_repeats, to_key
from lore_pipelines.vault.records import ProjectCandidate, WorklogLink


def gather_candidates(links: Iterable[WorklogLink]) -> list[ProjectCandidate]:
    """Returns one candidate for each code, however it is spelled, with the most frequent first.

    When the most recent alias is chosen, an undated note counts as the oldest.
    """
    by_key = defaultdict(list)
    for link in sorted(links, key=_get_time_order, reverse=True):
        by_key[to_key(link.code)].append(link)
    return sorted(map(_to_candidate, by_key.values()), key=lambda found: (-found.occurrences, found.code))


def _get_time_order(link: WorklogLink) -> tuple[date, str, str, int]:
    return link.noted_on or date.min, link.source, link.note, link.position


def _to_candidate(newest_first: Sequence[WorklogLink]) -> ProjectCandidate:
    counts = Counter(link.code for link in newest_first)
    code, *variants = drop_repeats(sorted(counts, key=lambda code: (-counts[code], len(code), code)))
    aliases = drop_repeats(link.alias for link in newest_first)
    title = aliases[0] if aliases else code
    return ProjectCandidate(code, title, aliases, tuple(variants), counts.total(), newest_first[0].noted_on)
