"""Judges an edit of prose: does it say something else, or only say it differently?"""

import re
from collections.abc import Sequence

from lore_pipelines.decisions.tracing.alignment import are_alike, list_edits
from lore_pipelines.decisions.tracing.changes import Change
from lore_pipelines.decisions.tracing.evidence import Evidence
from lore_pipelines.decisions.tracing.verdicts import DECISIVE, Verdict, add_up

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


def judge_prose(old: Sequence[str], new: Sequence[str], evidence: Evidence, line: Sequence[str]) -> Verdict:
    """`line` has the words of the line that was asked about, of which `new` may be a part."""
    verdicts = []
    for a, b, c, d in list_edits(old, new):
        gone, come = old[a:b], new[c:d]
        if len(gone) == len(come) == 1 and _is_term(come[0]) and evidence.is_rename(gone[0], come[0]):
            verdicts.append(Verdict(Change.RENAMED))
        else:
            force = weigh_words(gone, come, line)
            verdicts.append(Verdict(Change.CHANGED if force else Change.REWORDED, force))
    return add_up(verdicts)


def weigh_words(gone: Sequence[str], come: Sequence[str], line: Sequence[str]) -> float:
    """A number, a name or a word such as MUST is decisive, as is a third of the line's larger words."""
    if "".join(gone) == "".join(come):
        return 0
    if {word for word in gone if _NORMATIVE.fullmatch(word)} != set(filter(_NORMATIVE.fullmatch, come)):
        return DECISIVE
    # In a name from code, one other part makes it another name.
    is_name_swapped = len(gone) == len(come) == 1 and "_" in gone[0] and "_" in come[0]
    if is_name_swapped and _list_new_words(gone[0].split("_"), come[0].split("_")):
        return DECISIVE
    lost, gained = _list_new_words(come, gone), _list_new_words(gone, come)
    if any(map(_is_term, gained)) and any(map(_is_term, lost)):
        return DECISIVE
    return max(len(gained), len(lost) / 2) / max(len(_list_new_words([], line)) / 3, 1)


def _list_new_words(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Returns the words that say something, without those that only respell an old one."""
    known = {word.lower() for word in old}
    fresh = [word for word in new if word.lower() not in _SMALL_WORDS and word.lower() not in known]
    return fresh if len(old) > 20 else [w for w in fresh if not any(are_alike(w, each) for each in old)]


def _is_term(word: str) -> bool:
    """Tells whether a word of prose is a proper name or comes from code."""
    return "_" in word or (not word.islower() and word.isascii())
