"""Reads the words with which a thread ended: whether they decide something, what, and why."""

import re

from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.messages import to_keywords
from lore_pipelines.text.sentences import shorten, split_sentences

_ANNOUNCED = re.compile(
    r"(?i)\b(?:(?<!that )we(?:'ve| have)? (?:decided|agreed|concluded|came to the conclusion)"
    r"|decision (?:is|was)|decision:|(?:the|our) conclusion (?:is|was)|consensus (?:is|was|to|did not)"
    r"|^(?:decided|conclusion|discussed in [^:]{1,30}:))"
    r"|决定|结论"
)
_REFUSED = re.compile(
    r"(?i)(?:not|n't) worth|\b(?:out of scope|by design|won'?t ?fix|no need for"
    r"|don't (?:think we )?want to (?!take))"
    r"|不做|不考虑|不打算|设计如此"
)
# The speaker is unsure, or the item went away for a reason that says nothing about the design.
_MOOT = re.compile(
    r"(?i)\?|\b(?:i thought|iirc|no longer (?:relevant|applies|applicable|needed|an issue)|obe|overtaken"
    r"|obsolete|out of date|outdated|rebase|conflicts?|up.for.grabs"
    r"|(?:new|another|separate|different) (?:pr|issue))\b"
)
_WORD = re.compile(r"[A-Za-z][\w']*|[^\W\dA-Za-z_]{1,2}")
_MIN_WORDS = 8
_PROPOSED = re.compile(
    r"(?i)\b(?:i (?:propose|suggest)|my sense is|i (?:think|believe) (?:we (?:should|have)|the conclusion))\b"
)
_BECAUSE = re.compile(
    r"(?i)(?:\b(?:because|since)|(?:,|\bclosing(?: this)?) as|因为|由于) ?(?P<clause>.{8,})"
    r"|(?P<purpose>\b(?:so that|due to|in order to|to avoid) .{8,})"
)
_LEAD_IN = re.compile(
    r"(?i)(?:\W|@\S+|(?:ok|but|then|so|closing(?: this(?: issue)?)?|i (?:think|agree|believe))\b)*"
)
_AFTERTHOUGHT = re.compile(r"(?i),? \(?see\b.*|,? (?:because|since|to avoid) .*|, (?:and|so|but) .*")
# "There was consensus to do this" leaves what was decided to the rest of the thread.
_NOTHING_NAMED = re.compile(
    r"(?i)\W*(?:is |was )?(?:(?:not )?to |that )?"
    r"(?:(?:do|merge|close|ban|keep|leave|fix) (?:this|it|that)\b(?! \w+ing)"
    r"|(?:this|it) (?:is|was|should|did)\w*\b(?! (?:impractical|impossible|too))|(?:merge|close)\W*(?:$|see))"
)
_FEWEST_REASON_WORDS = 5


def is_announced(text: str) -> bool:
    """Tells whether the words report a choice in the project's name."""
    return bool(_ANNOUNCED.search(text))


def is_refusal(text: str) -> bool:
    return bool(_REFUSED.search(text))


def stands_alone(text: str) -> bool:
    """Tells whether a quotation announces a choice or argues for one, in enough words to be understood."""
    cues = compile_group("cues")
    is_argued = cues["verdict"].search(text) and (cues["reason"].search(text) or cues["choice"].search(text))
    words = _WORD.findall(re.sub(r"https?://\S+|@\S+", "", text))
    is_stated = is_argued or _ANNOUNCED.search(text) or _REFUSED.search(text)
    return bool(is_stated) and len(words) >= _MIN_WORDS and not _MOOT.search(text)


def quote_ground(text: str) -> str:
    """Returns the words of a verdict that say why, or nothing."""
    for sentence in split_sentences(text):
        found = _BECAUSE.search(sentence)
        clause = found and (found["clause"] or found["purpose"])
        # "Closing, as we decided to use B" gives the reason for closing, and none for B.
        if clause and (is_refusal(clause) or not is_announced(clause)):
            return _drop_reference(clause)
    for sentence in split_sentences(text):
        rest = _drop_reference(_LEAD_IN.sub("", sentence, count=1))
        if is_refusal(rest) and len(to_keywords(_REFUSED.sub("", rest))) > _FEWEST_REASON_WORDS:
            return rest
    return ""


def _drop_reference(text: str) -> str:
    return re.sub(r"(?i),? \(?see:? (?:https?:|#|\[).*", "", text)


def quote_outcome(text: str) -> str | None:
    """Returns the clause that announces a choice, if it names what was chosen."""
    for sentence in split_sentences(text):
        if (found := _ANNOUNCED.search(sentence)) and not _NOTHING_NAMED.match(sentence, found.end()):
            clause = shorten(_AFTERTHOUGHT.sub("", sentence[found.start() :]), 160).rstrip(".。")
            return clause[:1].upper() + clause[1:]
    return None


def tells_outcome(text: str) -> bool:
    """Tells whether a newcomer learns from the words alone what was chosen, or why something was not."""
    return not _PROPOSED.search(text) and bool(quote_outcome(text) or quote_ground(text))
