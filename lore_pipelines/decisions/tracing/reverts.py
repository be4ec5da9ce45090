"""Reads what a commit's message says about undoing another commit."""

import re

from lore_pipelines.decisions.git.history import Commit

_NAMED = re.compile(
    r"\b(?:revert|re-?appl|re-?land|restor|back(?:s|ed)? out)\w*\W+(?:\w+ ){0,2}?([0-9a-f]{7,64})\b", re.I
)
_UNDOING = re.compile(
    r"\b(?:revert|re-?appl[yi]|re-?land|restor|re-?add|re-?introduc|reinstat|undo)"
    r"|\b(?:back(?:s|ed)? out|roll(?:s|ed)? ?back|br(?:ing|ought) back)\b|回滚|撤销|恢复",
    re.I,
)
_STOCK = re.compile(
    r'\A(?:Revert|Reapply) ".*|This reverts commit \w+(?:, reversing\s+changes made to \w+)?|^[\w-]+-by:.*',
    re.M,
)


def list_named_commits(commit: Commit) -> list[str]:
    """Returns the hashes, perhaps abbreviated, of the commits that the message says it undoes or redoes."""
    return _NAMED.findall(commit.message)


def says_it_undoes(commit: Commit) -> bool:
    return bool(_UNDOING.search(commit.message))


def has_own_words(commit: Commit) -> bool:
    """Tells whether a revert says more than the message that git wrote for it."""
    return len(re.findall(r"[\u3400-\u9fff]|\w+", _STOCK.sub("", commit.message))) >= 3
