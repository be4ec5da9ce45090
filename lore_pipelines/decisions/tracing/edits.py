"""Judges an edit of some tokens: does it change what they do or say, and how much?"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lore_pipelines.decisions.tracing.alignment import are_alike, list_edits
from lore_pipelines.decisions.tracing.changes import Change
from lore_pipelines.decisions.tracing.lexer import IN_STRING

DECISIVE = 1.0
"""The force from which an edit, rather than what came before it, explains a line."""

_SMALL = 0.3
_ACCESS = frozenset([".", "::", "->"])
_PLUMBING = frozenset(
    """& * ? : [ ] . :: -> @ as async await const crate dyn export final impl inline let mut private protected
    pub public r ref self static super this var void cls clone into to_owned to_string as_ref as_str
    unwrap Ok Some""".split()  # noqa: SIM905
)
_LOGIC = frozenset(
    """! != !== == === < <= > >= && || + - / % ^ | ~ and or not in is if unless else True False None
    true false null nil NULL""".split()  # noqa: SIM905
)
_SMALL_WORDS = frozenset(
    """a also an and any are as at be been being but by e each for from g has have here however i in into
    is it its note of on or s section see so such that the their then there these they this those thus to
    upon used using via was we were when where which while will with would you
    的 了 是 在 和""".split()  # noqa: SIM905
)
_NORMATIVE = re.compile(
    r"MUST|SHOULD|SHALL|MAY|REQUIRED|RECOMMENDED|OPTIONAL|(?i:not|no|never|cannot|only|true|false)|[不无未非]"
    r"|\d[\w.]*|[-+*/=<>^]=?"
)
_DEFINES = (
    r"\b(?:def|fn|func?|function|class|struct|enum|trait|type|interface|mod|define|let|mut|var|val|const|for|as)"
    r" +NAME\b|^\s*(?:self\.|this\.|pub )?NAME *(?::[^=\n]+)?:?=[^=].*(?<!,)$"
    r"|^\s*(?:pub )?NAME: |\b(?:def|fn|func|function)\b[^\n]*[(,] *\**NAME\b"
    r"|^\s*(?!return|else|await|import|from|use|raise|throw|new)(?:\w+[ *]+)+NAME *[(;=\[]|^\} *NAME;"
)


@dataclass(frozen=True)
class Verdict:
    change: Change
    force: float = 0
    """How far the edit goes towards `DECISIVE`."""


@dataclass(frozen=True)
class Evidence:
    """What tells a new name for the same thing from the name of another thing."""

    old_file: str
    new_file: str
    read_commit: Callable[[], tuple[str, str]]
    """Returns the text of all lines that the commit removed, and of all that it added."""

    def is_rename(self, old: str, new: str) -> bool:
        if not (_is_name(old) and _is_name(new)):
            return False
        if old.replace("_", "").lower() == new.replace("_", "").lower():
            return True
        if re.sub(r"\d+", "", old) == re.sub(r"\d+", "", new):
            return False
        is_old_gone, is_new_fresh = not _count(old, self.new_file), not _count(new, self.old_file)
        removed, added = self.read_commit()
        is_redefined = _defines(old, removed) and _defines(new, added)
        swaps = min(_count(old, removed) - _count(old, added), _count(new, added) - _count(new, removed))
        if is_redefined:
            return is_old_gone or is_new_fresh or swaps >= 2
        return swaps >= 3 and (is_old_gone or is_new_fresh) and (are_alike(old, new) or _share_part(old, new))


def judge_code(old: Sequence[str], new: Sequence[str], evidence: Evidence) -> Verdict:
    verdicts = []
    edits = list(list_edits(old, new))
    if sorted(old) == sorted(new) and not _LOGIC.intersection(new):
        return Verdict(Change.CHANGED, _SMALL)
    for a, b, c, d in edits:
        gone, come = _drop_plumbing(old, a, b), _drop_plumbing(new, c, d)
        if gone == come:
            verdicts.append(Verdict(Change.REWORDED))
        elif len(gone) == len(come) and all(
            one == other or evidence.is_rename(one, other) for one, other in zip(gone, come, strict=True)
        ):
            verdicts.append(Verdict(Change.RENAMED))
        else:
            verdicts.append(Verdict(Change.CHANGED, _weigh_code(gone, come, new)))
    return _add_up(verdicts)


def _drop_plumbing(texts: Sequence[str], start: int, stop: int) -> list[str]:
    """Leaves out modifiers, and qualifiers such as the `os.` of `os.sep`, which change when code moves."""

    def is_plumbing(place: int) -> bool:
        text, following = texts[place], texts[place + 1] if place + 1 < len(texts) else ""
        if text in ("*", "&") and (following[:1].isdigit() or texts[place - 1][0].isdigit()):
            return False
        return text in _PLUMBING or (following in _ACCESS and _is_name(text))

    return [texts[place] for place in range(start, stop) if not is_plumbing(place)]


def _weigh_code(gone: Sequence[str], come: Sequence[str], line: Sequence[str]) -> float:
    differing = [text for text in (*gone, *come) if not (text in gone and text in come)]
    words = [text for text in line if text.startswith(IN_STRING) and text[1:].isalpha()]
    if len(words) >= 5 and all(text.startswith(IN_STRING) for text in differing):
        # A string of several words is a message, whose wording is not a value.
        return _weigh_prose([text[1:] for text in gone], [text[1:] for text in come], len(words))
    if any(text in _LOGIC or text[0].isdigit() or text.startswith(IN_STRING) for text in differing):
        return DECISIVE
    return DECISIVE if come else 2 * _SMALL


def judge_prose(old: Sequence[str], new: Sequence[str], evidence: Evidence, size: int) -> Verdict:
    """`size` is the number of words in the line that was asked about, of which `new` may be a part."""
    verdicts = []
    for a, b, c, d in list_edits(old, new):
        gone, come = old[a:b], new[c:d]
        if len(gone) == len(come) == 1 and _is_term(come[0]) and evidence.is_rename(gone[0], come[0]):
            verdicts.append(Verdict(Change.RENAMED))
        else:
            force = _weigh_prose(gone, come, size)
            verdicts.append(Verdict(Change.CHANGED if force else Change.REWORDED, force))
    return _add_up(verdicts)


def _weigh_prose(gone: Sequence[str], come: Sequence[str], size: int) -> float:
    if "".join(gone) == "".join(come):
        return 0
    if {word for word in gone if _NORMATIVE.fullmatch(word)} != set(filter(_NORMATIVE.fullmatch, come)):
        return DECISIVE
    lost, gained = _list_new_words(come, gone), _list_new_words(gone, come)
    if any(map(_is_term, gained)) and any(map(_is_term, lost)):
        return DECISIVE
    return max(len(gained), len(lost) / 2) / max(size / 4, 1)


def _list_new_words(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Returns the words that say something, without those that only respell an old one."""
    known = {word.lower() for word in old}
    fresh = [word for word in new if word.lower() not in _SMALL_WORDS and word.lower() not in known]
    return fresh if len(old) > 20 else [w for w in fresh if not any(are_alike(w, each) for each in old)]


def _add_up(verdicts: Sequence[Verdict]) -> Verdict:
    changes = {verdict.change for verdict in verdicts}
    change = next(each for each in (Change.CHANGED, Change.RENAMED, Change.REWORDED) if each in changes)
    return Verdict(change, sum(verdict.force for verdict in verdicts))


def _is_name(text: str) -> bool:
    return text.isidentifier() and text not in _LOGIC


def _is_term(word: str) -> bool:
    """Tells whether a word of prose is a proper name or comes from code."""
    return "_" in word or (not word.islower() and word.isascii())


def _count(name: str, text: str) -> int:
    return len(re.findall(rf"{re.escape(name)}\b(?<!\w{re.escape(name)})", text))


def _defines(name: str, text: str) -> bool:
    lines = (line for line in text.split("\n") if name in line and len(line) < 300)
    pattern = re.compile(_DEFINES.replace("NAME", re.escape(name)))
    return any(map(pattern.search, lines))


def _share_part(one: str, other: str) -> bool:
    first, second = ({p.lower() for p in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", n)} for n in (one, other))
    return bool(first & second)
