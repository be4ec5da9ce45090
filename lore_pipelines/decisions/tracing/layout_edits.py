"""Judges an edit that left a line's tokens as they were. Brackets and indentation can still matter."""

import re

from lore_pipelines.decisions.tokens import join_tokens
from lore_pipelines.decisions.tracing.alignment import Match
from lore_pipelines.decisions.tracing.changes import Change
from lore_pipelines.decisions.tracing.verdicts import DECISIVE, Verdict
from lore_pipelines.decisions.tracing.versions import Version, is_prose_file, list_texts

_GROUP = re.compile(r"(?:(\bnot|\band|&&|[!*/%-]) *|(?<![\w)\]]))\(([^()]*)\)(?= *(and\b|&&|[*/%])?)")
_BRANCH = re.compile(r"\s*(?:if|elif|else|for|while|except)\b")
_LONGEST_LINE = 400


def judge_layout(new: Version, number: int, match: Match) -> Verdict:
    old, old_number = match.version, match.tokens[0].line
    is_comment = new.is_prose and not is_prose_file(new.path) and not new.code[number - 1].strip()
    if (
        is_comment
        and match.is_in_place
        and old.code[old_number - 1].strip() == old.lines[old_number - 1].strip()
    ):
        # The line was commented out.
        return Verdict(Change.CHANGED, DECISIVE)
    if not new.is_prose and _is_same_line(new, number, match):
        before, after = old.code[old_number - 1], new.code[number - 1]
        if _is_whole(before) and _is_whole(after) and _list_groups(before) != _list_groups(after):
            return Verdict(Change.CHANGED, DECISIVE)
        if (
            match.is_in_place
            and new.path.endswith(".py")
            and _has_changed_branch(old, old_number, new, number)
        ):
            return Verdict(Change.CHANGED, DECISIVE)
    return Verdict(name_harmless_change(new, number, match))


def name_harmless_change(new: Version, number: int, match: Match) -> Change:
    if not match.is_in_place or match.version.path != new.path:
        return Change.MOVED
    old_line = match.version.lines[match.tokens[0].line - 1]
    is_same_text = join_tokens(old_line) == join_tokens(new.lines[number - 1])
    is_annotated = not (is_same_text or new.is_prose) and _is_same_line(new, number, match)
    return Change.ANNOTATED if is_annotated else Change.FORMATTED


def _is_same_line(new: Version, number: int, match: Match) -> bool:
    return list_texts(match.version.split_line(match.tokens[0].line)) == list_texts(new.split_line(number))


def _is_whole(line: str) -> bool:
    return len(line) <= _LONGEST_LINE and line.count("(") == line.count(")")


def _list_groups(line: str) -> list[str]:
    """Returns the brackets that override precedence, as in `(a + b) * c` and `not (a or b)`."""
    groups = []
    for before, inside, after in _GROUP.findall(line):
        is_arithmetic = bool({before, after} & {"*", "/", "%", "-"}) and bool(re.search(r" [-+] ", inside))
        looser = r" (?:or|\|\||and|&&) " if before in ("not", "!") else r" (?:or|\|\|) "
        is_logical = bool({before, after} & {"not", "!", "and", "&&"}) and bool(re.search(looser, inside))
        if is_arithmetic or is_logical:
            groups.append(join_tokens(inside))
    return groups


def _has_changed_branch(old: Version, old_number: int, new: Version, number: int) -> bool:
    """Tells whether only its indentation took a line of Python into a branch or a loop, or out of one."""
    old_opener, opener = old.find_opener(old_number), new.find_opener(number)
    reach = max(old_number - old_opener, number - opener)
    above, old_above = range(number - reach, number), range(old_number - reach, old_number)
    return (
        old_number - old_opener != number - opener
        and any(map(_BRANCH.match, (old.code[old_opener - 1], new.code[opener - 1])))
        and all(
            list_texts(old.split_line(a)) == list_texts(new.split_line(b))
            for a, b in zip(old_above, above, strict=True)
        )
    )
