"""Judges an edit of code: does it bring a new value, condition or call, or only rearrange the old one?"""

from collections import Counter
from collections.abc import Sequence

from lore_pipelines.decisions.tracing.alignment import list_edits
from lore_pipelines.decisions.tracing.changes import Change
from lore_pipelines.decisions.tracing.evidence import Evidence
from lore_pipelines.decisions.tracing.lexer import IN_STRING
from lore_pipelines.decisions.tracing.prose_edits import weigh_words
from lore_pipelines.decisions.tracing.verdicts import DECISIVE, Verdict

_SLIGHT = 0.3
_ACCESS = frozenset([".", "::", "->"])
_PLUMBING = frozenset(
    """& * ? : [ ] . :: -> @ as async await const crate dyn export final impl inline let mut private protected
    pub public r ref self static super this var void cls clone into iter into_iter to_owned to_string as_ref
    as_str unwrap Ok Some""".split()  # noqa: SIM905
)
_OPERATORS = frozenset("! != !== == === < <= > >= && || + - * / % ^ & | ~ and or not is".split())  # noqa: SIM905
_CONSTANTS = frozenset(["True", "False", "None", "true", "false", "null", "nil", "NULL"])
_FLOW = frozenset(["if", "else", "elif", "return", "=", "=>"])
_CLOSURE = frozenset(["|", "lambda", "=>"])
_SAME_TESTS = [{"==", "is"}, {"!=", "is", "not"}, {"!", "==", "NULL"}, {"!=", "NULL"}]
"""Sets of tokens that differ between two ways to write one test."""


def judge_code(old: Sequence[str], new: Sequence[str], evidence: Evidence) -> Verdict:
    gone: list[str] = []
    come: list[str] = []
    change = Change.REWORDED
    for a, b, c, d in list_edits(old, new):
        before, after = _drop_plumbing(old, a, b), _drop_plumbing(new, c, d)
        pairs = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
        if len(before) == len(after) and all(_are_names(*p) and evidence.is_rename(*p) for p in pairs):
            change = Change.RENAMED if pairs else change
        else:
            gone += before
            come += after
    # An operator that went from the end of one line to the start of the next only seems to have moved.
    if gone == come and _OPERATORS.issuperset(come):
        return Verdict(change)
    lost, gained = Counter(gone) - Counter(come), Counter(come) - Counter(gone)
    return Verdict(Change.CHANGED, _weigh(list(lost), list(gained), new, evidence))


def _drop_plumbing(texts: Sequence[str], start: int, stop: int) -> list[str]:
    """Leaves out modifiers, and qualifiers such as the `os.` of `os.sep`, which change when code moves."""

    def is_plumbing(place: int) -> bool:
        text, following = texts[place], texts[place + 1] if place + 1 < len(texts) else ""
        if text in ("*", "&") and (following[:1].isdigit() or texts[place - 1][0].isdigit()):
            return False
        # In `name.strip().lower()`, `strip` is followed by a dot too, but it is a call.
        is_first = (
            not place or texts[place - 1] != "." or (place > 1 and texts[place - 2] in ("self", "this"))
        )
        is_swapped = stop - start == 1
        return text in _PLUMBING or (
            following in _ACCESS and is_first and not is_swapped and _are_names(text)
        )

    return [texts[place] for place in range(start, stop) if not is_plumbing(place)]


def _weigh(gone: Sequence[str], come: Sequence[str], line: Sequence[str], evidence: Evidence) -> float:
    differing = {*gone, *come}
    words = [text for text in line if text.startswith(IN_STRING) and text[1:].isalpha()]
    if len(words) >= 5 and all(text.startswith(IN_STRING) for text in differing):
        # A string of several words is a message, whose wording is not a value.
        return weigh_words(
            [text[1:] for text in gone], [text[1:] for text in come], [text[1:] for text in words]
        )
    if differing in _SAME_TESTS or differing <= _FLOW:
        # With nothing gained or lost, the order changed, which matters beside an operator.
        return _SLIGHT if differing or not _OPERATORS.intersection(line) else DECISIVE
    if any(map(_is_literal, gone)) and any(map(_is_literal, come)):
        return DECISIVE
    if evidence.is_extraction(gone, come):
        return _SLIGHT
    if differing & _CLOSURE and all(len(text) == 1 and text.isalpha() for text in differing - _CLOSURE):
        return _SLIGHT
    negations = {"not", "!"} if "!=" in gone else set()
    if any(_is_literal(text) or text in _OPERATORS - negations for text in come):
        return DECISIVE
    names = [[text for text in texts if _are_names(text)] for texts in (gone, come)]
    return _SLIGHT if evidence.is_mechanical(*names) else DECISIVE


def _is_literal(text: str) -> bool:
    return text[0].isdigit() or text.startswith(IN_STRING) or text in _CONSTANTS


def _are_names(*texts: str) -> bool:
    return all(text.isidentifier() and text not in _OPERATORS | _CONSTANTS | _FLOW for text in texts)
