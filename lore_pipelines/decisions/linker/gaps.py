"""Finds code that no decision explains, and decisions that have no code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.graph import Decision, Gap, Orphan, Risk, SourceKind, list_folders
from lore_pipelines.decisions.parsers.paths import lies_in
from lore_pipelines.decisions.records import PathHistory
from lore_pipelines.text.reasons import ITEMS, join

_SENSITIVE = re.compile(
    r"(?<![a-z])(?:auth(?!or(?!i))|crypt|secur|passw|secret|token|payment|billing|permission|login|credential|migrations?/)",
    re.I,
)
_LARGE, _SMALL, _OFTEN = 1000, 200, 20


def list_explained(decision: Decision) -> tuple[str, ...]:
    """Returns the paths that a decision explains. Only a stated decision in force explains any."""
    return decision.affects.files if decision.kind.tier < 3 and decision.is_in_force else ()


def find_gaps(unexplained: Sequence[PathHistory], code: Sequence[PathHistory]) -> list[Gap]:
    """Returns the gaps, riskiest first. A folder in which nothing is explained is one gap."""
    explained = {file.path for file in code} - {file.path for file in unexplained}
    partly_explained = {folder for path in explained for folder in list_folders(path)}
    sizes = Counter(folder for file in unexplained for folder in list_folders(file.path))
    areas: dict[str, list[PathHistory]] = defaultdict(list)
    for file in unexplained:
        folders = (f for f in list_folders(file.path) if f not in partly_explained and sizes[f] > 1)
        # A security-sensitive file is listed by itself, so that it is not overlooked.
        is_sensitive = _SENSITIVE.search(file.path.rpartition("/")[2])
        areas[file.path if is_sensitive else next(folders, file.path)].append(file)
    gaps = [_assess_risk(path, files) for path, files in areas.items()]
    return sorted(gaps, key=lambda gap: (list(Risk).index(gap.risk), -gap.lines, gap.path))


def _assess_risk(path: str, files: Sequence[PathHistory]) -> Gap:
    lines, commits = sum(file.code_lines for file in files), max(file.commits for file in files)
    if lies_in("specimens", path) or re.search(r"(?:^|[/_.])(?:tests?|spec)[_.]", path):
        return Gap(path, lines, Risk.LOW, reasons.TESTS())
    signs = {
        reasons.SENSITIVE(): bool(_SENSITIVE.search(path)),
        reasons.LARGE(): lines >= _LARGE,
        reasons.OFTEN_CHANGED(): commits >= _OFTEN,
        reasons.NO_HISTORY(): commits <= 1 and lines >= _SMALL,
    }
    found = [name for name, is_seen in signs.items() if is_seen]
    risk = Risk.HIGH if len(found) > 1 else Risk.MEDIUM if found else Risk.LOW
    default = reasons.SMALL() if lines < _SMALL else reasons.SELDOM_CHANGED()
    return Gap(path, lines, risk, join(found, ITEMS) or default)


def find_orphans(decisions: Sequence[Decision]) -> Iterator[Orphan]:
    for decision in decisions:
        if decision.is_unended and not decision.affects.files:
            if decision.affects.removed_files:
                yield Orphan(decision.id, reasons.CODE_GONE())
            elif decision.kind in (SourceKind.DOC, SourceKind.PERSON):
                yield Orphan(decision.id, reasons.NO_CODE())
