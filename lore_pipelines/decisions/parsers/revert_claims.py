"""Reads which commits and pull requests a commit's message says that it reverts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

VERB = (
    r"revert|reversal|back(?:s|ed|ing)?[ -]?out|roll(?:s|ed|ing)?[ -]?back|undo|undid|回滚|回退|撤[销回]|还原"
)
"""The starts of the words for a revert. RE2 reads this pattern too."""

_LONGEST = 20_000
_CONTEXT = 200
_VERB = re.compile(rf"(?<![a-z/_-])(?:{VERB})(?:e?s|ed|ing)?(?![a-z])", re.I)
_TARGET = re.compile(
    r"[`<\[(]?(?:https?://\S+?/commits?/(?P<linked>[0-9a-f]{7,64})"
    r"|https?://[^/\s]+/(?P<site>\S+?)(?:/-)?/(?:pull|pull-requests|merge_requests)/(?P<page>\d{1,9})"
    r"|(?:(?P<project>[\w.-]+(?:/[\w.-]+)+)[#!]|[#!]|(?:PR|MR|pull request) ?#?|GH-)(?P<number>\d{1,9})"
    r"|(?:[\w.-]+/[\w.-]+@)?(?P<sha>[0-9a-f]{7,64}))(?![0-9a-z]|\.\.\w)[`>\])]?",
    re.I,
)
_WHOLE_WORD = (
    r"(?:of|the|both|all|these|following|my|our|earlier|previous|recent|broken|entire|whole|merge|commits?"
    r"|changes?(?:ets?)?|patch(?:es)?|PRs?|MRs?|pull requests?|revisions?)\b"
)
_SOURCE = r"(?:(?:made|introduced|added|done|merged) )?(?:in|from|by|of|with)\b"
_TO_WHOLE = re.compile(
    rf"(?:[\s:：*了-]|提交|{_WHOLE_WORD}|(?:(?<=change )|(?<=changes )|(?<=commit )){_SOURCE})*", re.I
)
# "Reverts the timeout from abc1234" names one thing that the commit did.
_TO_PART = re.compile(
    rf"(?! (?:to|back|in|by|from|with|is|was)\b)(?: (?!to\b|for\b|revert)[\w`'./-]+){{1,6}}? {_SOURCE}"
    r"(?: (?:the|commit|changes? in))* ",
    re.I,
)
_BETWEEN = re.compile(
    r"(?: ?(?:\([^()]{0,150}\)|\"[^\"]{0,150}\"))?(?:[\s,&+*、和-]|(?:and|also|commits?|PR)\b)+", re.I
)
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。！？\n]")
_CLAUSE_END = re.compile(r"[,;:，；(]|\s[–—-]\s|\b(?:but|so|therefore|and (?:instead|now|also))\b", re.I)
_CONDITION = re.compile(r"\b(?:if|unless|in case|whether|todo|option|alternative\w*)\b|如果|可以|考虑", re.I)
_NOT_DONE = re.compile(
    r"n[’']t\b|\b(?:not|never|no|cannot|nor|without|instead of|rather than|avoid\w*|could|would|might|may"
    r"|should|(?<!now we )can(?! now)|(?<!this )will|plan\w*|want\w*|consider\w*|propos\w+|suggest\w*"
    r"|prepar\w+|tried|accidental\w*|revert\w*|re-?appl\w+|re-?land\w*)\b|\w[’']ll\b|[不未没无]"
    # These speak of a revert that another commit made.
    r"|\b(?:after|before|since|until|despite|by|from|in|for|to(?= the)|with|following|fix(?:es)?)"
    r"(?: the| an?)? $"
    r"|\b(?:had|previously|already|who|was|were|been) $|(?:\b[0-9a-f]{7,64}|#\d+)\)?,? (?:which |that )?$",
    re.I,
)
_DOES_BY = re.compile(r"\b(?:fix|solv|resolv|address|work)\w* (?:\S+ ){0,8}by $", re.I)
_LATER = re.compile(
    r"[ ,]*(?:if|once|when|unless|later|(?:would|could|might|did|was|broke|caused)\b)\b", re.I
)
_ASIDE = re.compile(r'[.;"\n]|\b(?:which|because|as|since)\b')
_PARTLY = re.compile(r"\b(?:partial\w*|partly|in part|mostly|largely|except|apart from)\b|部分", re.I)
_PARTIAL_SUBJECT = re.compile(
    rf"(?:partial\w{{0,40}}|partly|部分)\W*(?:{VERB})|(?:{VERB})\w{{0,40}} (?:a )?parts? of", re.I
)
_QUOTED_SUBJECT = re.compile(r'^([^\w\n]*(?:\w+: )?(?:Revert|Reapply) )".*"', re.M)


@dataclass(frozen=True)
class RevertClaim:
    sha: str | None
    """The start of a commit's hash. None if a pull request is named."""
    number: int | None
    project: str | None
    """The path of the project that the number belongs to, if the message gives one."""
    is_partial: bool


def is_partial_subject(subject: str) -> bool:
    return bool(_PARTIAL_SUBJECT.search(_QUOTED_SUBJECT.sub(r"\1", subject)))


def parse_reverts(message: str) -> Iterator[RevertClaim]:
    """Yields what the message reverts, and not what it denies, proposes or tells of other commits."""
    if not _VERB.search(message):
        return
    # A quoted subject is another commit's words. A line break within a paragraph is only wrapping.
    subject, _, body = _QUOTED_SUBJECT.sub(r'\1"…"', message[:_LONGEST]).partition("\n")
    body = re.sub(r"(?<=\S) *\n *(?=\S)(?![*-] |This reverts|Reverts)", " ", re.sub(r"(?m)^>.*", "", body))
    text = f"{subject}\n{body}"
    for verb in _VERB.finditer(text):
        before = _SENTENCE_END.split(text[max(verb.start() - _CONTEXT, 0) : verb.start()])[-1]
        clause = _CLAUSE_END.split(before)[-1]
        if verb[0].lower().endswith("s") and re.search(r"\band $", clause):
            clause = ""
        is_told = _NOT_DONE.search(clause) or re.search(r"(?:[0-9a-f]{7}|#\d+)\)?, which $", before)
        if _CONDITION.search(before) or (is_told and not _DOES_BY.search(clause)):
            continue
        targets, names_part = _find_targets(text, verb.end())
        if not targets:
            continue
        after = text[targets[-1].end() : targets[-1].end() + _CONTEXT]
        end = _SENTENCE_END.search(after)
        if _LATER.match(after) or (end and end[0] in "?？"):
            continue
        said = f"{clause} {_ASIDE.split(after)[0][:40]}"
        is_partial = names_part or bool(_PARTLY.search(said)) or is_partial_subject(subject)
        for found in targets:
            sha, number = found["sha"] or found["linked"], found["number"] or found["page"]
            project = found["project"] or found["site"]
            yield RevertClaim(sha and sha.lower(), int(number) if number else None, project, is_partial)


def _find_targets(text: str, start: int) -> tuple[list[re.Match[str]], bool]:
    """Returns the list of references that is a verb's object, and whether only a part of them is meant."""

    def match_after(gap: re.Pattern[str], place: int) -> re.Match[str] | None:
        skipped = gap.match(text, place, place + _CONTEXT)
        if not skipped:
            return None
        # "PR 12" is a reference as a whole, and "(#12)" at the end of a subject is the commit's own.
        word = re.search(r"(?i)\b(?:[pm]r|pull request) $", skipped[0])
        begin = skipped.end() - len(word[0] if word else "")
        return None if text.startswith("(#", begin) else _TARGET.match(text, begin, begin + 2 * _CONTEXT)

    whole = match_after(_TO_WHOLE, start)
    targets, found = [], whole or match_after(_TO_PART, start)
    while found:
        targets.append(found)
        following = match_after(_BETWEEN, found.end())
        # A reference that starts a new paragraph, or a clause of its own, is not in the list.
        is_apart = following and (
            re.search(r"\n(?![\s]*[*-] )", text[found.end() : following.start()])
            or re.match(r" (?:is|was|has|will|stays|remains)\b", text[following.end() : following.end() + 9])
        )
        found = None if is_apart else following
    return targets, whole is None
