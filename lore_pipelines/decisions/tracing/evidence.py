"""What the rest of a commit says about one of its edits: is it a rename, a sweep, or code that moved out?"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from lore_pipelines.decisions.tracing.alignment import are_alike
from lore_pipelines.decisions.tracing.lexer import IN_STRING

_SWEEP = 3
"""From how many places the same edit is taken to be mechanical."""
_LARGEST_FOCUSED = 40
"""A commit that removes more lines than this is taken to be a rewrite."""
_LOGIC = ("&&", "||", "and", "or", "==", "<", "<=", ">", ">=")
_DEFINES = (
    r"\b(?:def|fn|func?|function|class|struct|enum|trait|type|interface|mod|define|let|mut|var|val|const|for|as)"
    r" +NAME\b|^\s*(?:self\.|this\.|pub )?NAME *(?::[^=\n]+)?:?=[^=].*(?<!,)$"
    r"|^\s*(?:pub )?NAME: |\b(?:def|fn|func|function)\b[^\n]*[(,] *\**NAME\b"
    r"|^\s*(?!return|else|await|import|from|use|raise|throw|new)(?:\w+[ *]+)+NAME *[(;=\[]|^\} *NAME;"
)


@dataclass(frozen=True)
class Evidence:
    old_file: str
    new_file: str
    read_commit: Callable[[], tuple[str, str]]
    """Returns the text of all lines that the commit removed, and of all that it added."""

    def is_rename(self, old: str, new: str) -> bool:
        """Tells a new name for the same thing from the name of another thing, as `sha256` is beside `md5`."""
        if not (old.isidentifier() and new.isidentifier()):
            return False
        if old.replace("_", "").lower() == new.replace("_", "").lower():
            return True
        is_one_unused = not _count(old, self.new_file) or not _count(new, self.old_file)
        swaps = min(-self._count_gain(old), self._count_gain(new))
        removed, added = self.read_commit()
        if _defines(old, removed) and _defines(new, added):
            return is_one_unused or swaps >= 2
        is_renumbered = re.sub(r"\d+", "", old) == re.sub(r"\d+", "", new)
        is_related = not is_renumbered and (are_alike(old, new) or _share_part(old, new))
        return swaps >= _SWEEP and is_one_unused and is_related

    def is_extraction(self, gone: Collection[str], come: Collection[str]) -> bool:
        """Tells whether tokens left the line for a new definition that it now names, or the reverse."""
        removed, added = self.read_commit()
        return _is_named_now(gone, come, added) or _is_named_now(come, gone, removed)

    def is_mechanical(self, gone: Collection[str], come: Collection[str]) -> bool:
        """Tells whether the commit swaps these names in many places, or rewrites much else besides."""
        if self.read_commit()[0].count("\n") >= _LARGEST_FOCUSED:
            return True
        gains = [*(self._count_gain(name) for name in come), *(-self._count_gain(name) for name in gone)]
        return min(gains, default=0) > 2 * _SWEEP

    def _count_gain(self, name: str) -> int:
        removed, added = self.read_commit()
        return _count(name, added) - _count(name, removed)


def _is_named_now(parts: Collection[str], names: Collection[str], text: str) -> bool:
    words = [word for part in parts if re.match(r"\w", word := part.removeprefix(IN_STRING))]
    is_defined = any(name.isidentifier() and _defines(name, text) for name in names)
    has_own_logic = any(name in _LOGIC for name in names)
    return bool(words) and is_defined and not has_own_logic and all(_count(word, text) for word in words)


def _count(name: str, text: str) -> int:
    return len(re.findall(rf"{re.escape(name)}\b(?<!\w{re.escape(name)})", text))


def _defines(name: str, text: str) -> bool:
    lines = (line for line in text.split("\n") if name in line and len(line) < 300)
    pattern = re.compile(_DEFINES.replace("NAME", re.escape(name)))
    return any(map(pattern.search, lines))


def _share_part(one: str, other: str) -> bool:
    first, second = ({p.lower() for p in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", n)} for n in (one, other))
    return bool(first & second)
