"""Finds where a text says that one decision supersedes, amends, builds on or cites another."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from lore_pipelines.decisions.findings import Claim
from lore_pipelines.decisions.graph import Relation
from lore_pipelines.decisions.parsers.blocks import LINK
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.markdown import to_plain
from lore_pipelines.text.sentences import shorten, split_sentences

ADR_NUMBER = re.compile(
    r"(?<![A-Za-z])(?:ADR|(?:architecture )?decision(?: record)?|决策)s?[ _#:-]{0,3}0*(\d{1,8})(?!\d)", re.I
)
BEFORE_ADR_NUMBER = r"(?:ADR|decision(?: record)?|决策)s?[ _#:-]{0,3}0*"
"""What precedes the number in `ADR_NUMBER`, as an RE2 pattern for a quick search of many messages."""

# While a sentence is parsed, each reference is replaced by its number between two private-use characters.
_MARK = re.compile("\ue000(\\d+)\ue001")
_PASSIVE_CHINESE = re.compile("[被由](?=[^，。；]{0,40}?\ue001[^，。；]{0,40}?(?:取代|替代|替换|覆盖|推翻))")
# What may stand between a verb and its object, and between two objects.
_WORD_AND_GAP = r"[\w'’-]++[ ,*_`\"(]++"
_BEFORE_OBJECT = re.compile(rf"[\W_]*+(?:{_WORD_AND_GAP}){{0,8}}(?:{_WORD_AND_GAP}|[\w'’-]+_)?[\W_]*+")
_ASIDE = re.compile(r"\b(?:see|per|following|keep(?:s|ing)?)\b|[,(] ?as\b(?! well)")
# A verb such as "replaces" counts only if its object is an ADR or a part of one.
_TOWARDS_RECORD = re.compile(
    r"(?i)(?:^|\b(?:in|of|from|by|both|the|previous|earlier|old|adrs?|decisions?|records?|proposal))[\W_]*$"
)
_BETWEEN_OBJECTS = re.compile(
    r"(?:\s*[(（][^)）]*[)）])?(?:[\W_]|and|as well as|both|the|in part|partly|和|与|及|以及)*"
)
_AFTER_SUBJECT = re.compile(
    r"(?:[\s,*_]|\([^)]*\)|is|was|has|been|now|also|which|partly|partially|in part|已经?|部分)*"
)
# "Superseded. See ADR 5" and "Superseded: ADR 5" leave out the word "by".
_MISSING_BY = re.compile(
    r"(?i)^(\W*(?:status\W+)?(?:super[sc]e+ded|replaced))[^\w\ue000]+(?:see\b|(?:in )?(?=\ue000))"
)
_PART_OF = re.compile(
    r"\W*the (?!(?:\w+ )?(?:decision|approach|choice)s? )[^\ue000]+ (?:in|of|from) \W*\ue000"
    r"|[^\ue000]{0,3}\ue000\d+\ue001\s*(?:中|的|'s )"
)
_HEREBY = re.compile(r"(?i)\bhereby (super[sc]e+ded|replaced)\b(?! by)")
_BY_WAY_OF = re.compile(r"[^\ue000]*\w (?:in|from|of) \W*\ue000")
_SELF = re.compile(r"\W*(?:this|the (?:present|current))\b|\W*本", re.I)
_WHOLE = re.compile(
    r"(?i)\bthis (?:\w+ )?(?:adr|decision|record|document|proposal|approach)\b|本(?:决策|文|记录| ?adr)"
)
_NO_SUBJECT = re.compile(
    r"(?i)(?:[\W\d_]|\b(?:this|it|the|adr|decision|status|accepted|deprecated|is|was|has|been|now|since|later"
    r"|then|also|and|but|[a-z]+ly)\b|[此该现已经于年月日]|决策|状态)*"
)
_RELATIONS = {
    "superseded_by": (Relation.SUPERSEDES, True),
    "amended_by": (Relation.AMENDS, True),
    "supersedes": (Relation.SUPERSEDES, False),
    "reverted_by": (Relation.REVERTS, True),
    "reverts": (Relation.REVERTS, False),
    "amends": (Relation.AMENDS, False),
    "depends_on": (Relation.DEPENDS_ON, False),
}


@dataclass(frozen=True)
class Reference:
    start: int
    end: int
    target: str


Finder = Callable[[str], Sequence[Reference]]
"""A function that returns the references in a block of text, in order and without overlaps."""


def drop_overlaps(references: Iterable[Reference]) -> list[Reference]:
    """Drops each reference that overlaps an earlier one, and sorts the rest by position."""
    kept: list[Reference] = []
    for reference in references:
        if all(reference.end <= other.start or other.end <= reference.start for other in kept):
            kept.append(reference)
    return sorted(kept, key=lambda reference: reference.start)


def parse_claims(own: str, block: str, find: Finder) -> Iterator[Claim]:
    """Yields the claims in a block of text. `own` is the key of the finding that the text belongs to."""
    references = find(block)
    if not references:
        return
    marked = block.replace("\ue000", " ")
    for number, reference in reversed(list(enumerate(references))):
        marked = f"{marked[: reference.start]}\ue000{number}\ue001{marked[reference.end :]}"
    marked = _MISSING_BY.sub(r"\1 by ", re.sub("~~.*?~~", "", LINK.sub(r"\1", marked)))
    marked = re.sub(r"(?i)[-_]in[-_]part\b", " in part", marked)
    marked = _HEREBY.sub(r"\1 by this", marked)
    for sentence in split_sentences(marked):
        words = _MARK.sub(lambda m: block[references[int(m[1])].start : references[int(m[1])].end], sentence)
        evidence = shorten(to_plain(words), 240)
        targets = [references[int(number)].target for number in _MARK.findall(sentence)]
        claims = list(_parse_sentence(own, sentence, references, evidence))
        claims += [Claim(own, Relation.CITES, target, evidence) for target in targets]
        yield from (claim for claim in claims if claim.later != claim.earlier)


def _parse_sentence(
    own: str, sentence: str, references: Sequence[Reference], evidence: str
) -> Iterator[Claim]:
    cues = compile_group("cues")
    verbs = [(found, "superseded_by") for found in _PASSIVE_CHINESE.finditer(sentence)]
    for name, pattern in compile_group("relations").items():
        if name != "supersedes" or not _PASSIVE_CHINESE.search(sentence):
            verbs += [(found, name) for found in pattern.finditer(sentence)]
    verbs.sort(key=lambda verb: verb[0].start())
    for index, (verb, name) in enumerate(verbs):
        start = verbs[index - 1][0].end() if index else 0
        end = verbs[index + 1][0].start() if index + 1 < len(verbs) else len(sentence)
        before, after = sentence[start : verb.start()], sentence[verb.end() : end]
        if cues["unreal"].search(re.split(r"[;；，]|\bbut\b", before)[-1]):
            continue
        relation, is_passive = _RELATIONS[name]
        is_by_self = bool(_SELF.match(after))
        named = _find_subject(before, is_by_self=is_by_self) if not index else None
        may_be_everyday = relation in (Relation.SUPERSEDES, Relation.REVERTS) and named is None
        if may_be_everyday and _is_about_things(before, verb[0], name, after):
            continue
        subject = own if named is None else references[named].target
        objects = [own] if is_by_self else [references[n].target for n in _find_objects(after)]
        is_partial = bool(cues["partial"].search(before + verb[0] + after))
        is_partial = is_partial or (not is_passive and bool(_PART_OF.match(after)))
        if is_passive and named is None:
            # "These ranges are superseded by…" leaves the rest of the record standing.
            is_partial = is_partial or not _is_whole_record(before)
        for other in objects:
            later, earlier = (other, subject) if is_passive else (subject, other)
            if relation is not Relation.REVERTS:
                yield Claim(
                    later, relation, earlier, evidence, is_partial and relation is Relation.SUPERSEDES
                )
            # What a commit reverts is read by `revert_claims`.
            elif later.startswith("doc:") and earlier.startswith("doc:"):
                yield Claim(
                    later, Relation.SUPERSEDES if is_partial else relation, earlier, evidence, is_partial
                )


def _is_about_things(before: str, verb: str, name: str, after: str) -> bool:
    """Tells whether the verb relates things, not decisions, as in "Kafka replaces the queue from ADR 5"."""
    if re.match(r"(?i)super", verb):
        return False
    if name in ("supersedes", "reverts") and not _TOWARDS_RECORD.search(after.partition("\ue000")[0]):
        return True
    is_own = re.search(r"(?i)^[\W\d_]*$|\b(?:this|it|we|status|accepted|deprecated|decision)\b", before)
    return not is_own and bool(_BY_WAY_OF.match(after))


def _find_subject(before: str, *, is_by_self: bool) -> int | None:
    marks = list(_MARK.finditer(before))
    # An item of a list of links: "ADR 1: Use cron (superseded by this one)".
    if (
        is_by_self
        and len(marks) == 1
        and re.fullmatch(r"(?>\W*?\ue000).*[(:–—-][^\w\n(:–—-]*+(?:\n\W*)?", before)
    ):
        return int(marks[0][1])
    return int(marks[-1][1]) if marks and _AFTER_SUBJECT.fullmatch(before, marks[-1].end()) else None


def _find_objects(after: str) -> Iterator[int]:
    end, gap = 0, _BEFORE_OBJECT
    for mark in _MARK.finditer(after):
        between = after[end : mark.start()]
        # "ADR 2: Use Redis, ADR 3: Use Kafka" lists two, each with its title.
        is_titled = end and re.fullmatch(r"\s*[:：–—-][^,;]{1,80}(?:,|and)\s*", between)
        if len(between) > 120 or not (gap.fullmatch(between) or is_titled) or _ASIDE.search(between):
            return
        yield int(mark[1])
        end, gap = mark.end(), _BETWEEN_OBJECTS


def _is_whole_record(before: str) -> bool:
    subject = re.split(r"[:：;；,，(（]|\s[–—-]\s", before)[-1]
    return bool(_WHOLE.search(before) or _NO_SUBJECT.fullmatch(subject))
