"""Parses a commit message or a pull request's description into prose and trailers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.graph import Alternative, DecisionType, Relation
from lore_pipelines.decisions.parsers.blocks import LINK
from lore_pipelines.decisions.parsers.prose import quote_reason
from lore_pipelines.decisions.parsers.rationale import find_alternatives
from lore_pipelines.decisions.parsers.trailers import list_named_decisions
from lore_pipelines.text.markdown import INLINE_CODE
from lore_pipelines.text.sentences import shorten, split_sentences, squash

CONVENTIONAL = re.compile(
    r"(feat|fix|refactor|perf|build|ci|docs?|tests?|style|chore|revert)(?:\(([^)]{0,200}+)\))?(!)?: ", re.I
)
PULL_SUFFIX = re.compile(r" ?\(#(\d+)\)$")

_BREAKING = re.compile(r"^\w+(?:\([^)]*\))?!: |^\W*(?:BREAKING\b|API (?:BREAK|CHANGE))")
_LONGEST = 6000
_NOISE = re.compile(
    r"<!--.*?-->|^[0-9a-f]{7,40} [^\n]*\)$|^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"
    r"|^(?:ACKs for (?:top )?commit|Top commit has no ACKs|#? ?Conflicts:).*"
    r"|^[ \t]*(?:[\w-]+-(?i:by|id|url)|Tree-SHA512|Cc|git-svn-id):[^\n]*"
    r"|^[ \t]*(?:[-*] \[[ xX]\]|\(cherry picked from|\||>)[^\n]*"
    r"|^This reverts commit \w+(?:, reversing\s+changes made to \w+)?\.?"
    rf"|{INLINE_CODE}",
    re.S | re.M,
)
_BULLET = re.compile(r"^\s*(?:(?:[-*+•]+|\d+[.)]|\.+|#\.)\s+|\d+、)")
_TRAILER = re.compile(
    r"^(BREAKING[ -]CHANGES?|Decision|Why|Rationale|Reason|Constraint"
    r"|Rejected|Alternatives?|决策|决定|理由)[ \t]*[:：]\s*"
    r"(.+(?:\n(?![\w -]{2,20}[:：]).+)*)",
    re.I | re.M,
)
_UNFILLED = re.compile(r"(?i)\W*+(?:no|none|n/?a|nothing|tbd|todo|yes ?/ ?no|无|否|)\W*")
"""What stands after a name such as `Breaking change:` in a template that had nothing to say."""
_STOP_WORDS = frozenset(
    re.findall(r"\w+", "a an the to of in on for and or with by from as at is are be it we use add adr")
)


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    """The paragraphs of prose, without code blocks, quotations, checklists and signatures."""
    trailers: Mapping[str, list[str]]
    """The values of lines such as `Why: …`, by their lower-case names."""
    revisions: tuple[tuple[Relation, str], ...] = ()
    """The decisions that it supersedes, amends or reverts by their IDs."""

    @property
    def declares(self) -> bool:
        return bool(self.trailers or self.revisions or self.is_breaking)

    @property
    def is_breaking(self) -> bool:
        return "breaking change" in self.trailers or bool(_BREAKING.search(self.title))


def parse_message(title: str, body: str) -> Message:
    """Reduces a message to its prose and trailers.

    A commit message is plain text, so no Markdown parser reads it. Stored model answers are keyed by a hash
    of the result: a message whose prose changes is sent to the model again.
    """
    body = _NOISE.sub(r"\g<code>", body[: _LONGEST * 4].replace("\r\n", "\n"))
    trailers = defaultdict(list)
    for trailer in _TRAILER.finditer(body):
        name, value = trailer[1], squash(trailer[2])
        # A wrapped sentence can put "reason:" at the start of a line.
        is_wrapped = name.islower() and re.search(
            r"[a-z,] ?\n\Z", body[max(trailer.start() - 3, 0) : trailer.start()]
        )
        if not is_wrapped and not _UNFILLED.fullmatch(value):
            trailers[name.lower().replace("-", " ").removesuffix("s")].append(value)
    blocks = _split_paragraphs(re.sub(r"(?m)^ *(?:#+ .*|[-=]{3,})$", "", body))
    prose = "\n\n".join(filter(None, map(_strip_marks, blocks)))[:_LONGEST]
    revisions = tuple((relation, id) for relation, id in list_named_decisions(body) if relation)
    return Message(shorten(PULL_SUFFIX.sub("", title), 200), prose, trailers, revisions)


def _split_paragraphs(text: str) -> list[str]:
    """Returns the paragraphs and list items, each on one line and without its bullet."""
    blocks: list[list[str]] = [[]]
    for line in text.split("\n"):
        line = re.sub(r"^\s*>+ ?", "", line)
        if not line.strip() or _BULLET.match(line) or line.lstrip().startswith("|"):
            blocks.append([])
        blocks[-1].append(_BULLET.sub("", line))
    return [squash(block) for block in map(" ".join, blocks) if re.search(r"\w", block)]


def _strip_marks(text: str) -> str:
    text = LINK.sub(lambda link: "" if link[0].startswith("!") else link[1], text)
    text = re.sub(
        r"^\s*>+ ?|\*\*|~~|</?(?:br|p|b|i|em|strong|a|img|div|span|details|summary)\b[^>]*>", "", text
    )
    # One lower-case word between double underscores is a name such as `__call__`, and not bold text.
    emphasis = r"(?<![\w*`])(?!__[a-z]{1,40}__)([*_]{1,2})(?=[^\s*_])([^*_\n`]+)\1(?![\w*`])"
    return squash(re.sub(emphasis, r"\2", text))


def to_keywords(title: str) -> set[str]:
    """Returns a title's roughly stemmed words and its pairs of Chinese characters."""
    text = re.sub(r"^[\w/()!-]+: ", "", title.lower())
    kept = set(re.findall(r"[a-z0-9]+", text)) - _STOP_WORDS
    words = {re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word) for word in kept}
    return words.union(re.findall(r"(?=([\u3400-\u9fff]{2}))", text))


def are_alike(title: str, other: str) -> bool:
    """Tells whether two titles share half their keywords. Use it only on sources that are already linked."""
    first, second = to_keywords(title), to_keywords(other)
    return 2 * len(first & second) >= max(len(first), len(second), 1)


def list_message_factors(message: Message) -> Iterator[Factor]:
    kind = CONVENTIONAL.match(message.title)
    if message.is_breaking:
        yield Factor(reasons.BREAKING(), 8)
    elif kind and kind[1].lower() in ("feat", "fix", "refactor", "perf"):
        yield Factor(reasons.MARKED(kind=kind[1].lower()), 2)
    if re.search(r"[#!]\d+|/(?:issues|pull|merge_requests)/\d+", message.body):
        yield Factor(reasons.REFERS(), 3)


def find_declared(passage: Finding, message: Message) -> Finding | None:
    """Returns the decision that a trailer or a breaking-change mark declares, which needs no model."""

    def get(*names: str) -> list[str]:
        return [value for name in names for value in message.trailers.get(name, ())]

    is_breaking = message.is_breaking
    if not message.declares:
        return None
    separator = r"(?:(?<!\s)\s+)?(?:\||—| - |: |,? because )\s*"
    rejected = [Alternative(*re.split(separator, v, maxsplit=1)) for v in get("rejected", "alternative")]
    is_pull = passage.source.startswith("pr:")
    base = Factor(reasons.DECLARED_IN_PULL(), 90) if is_pull else Factor(reasons.DECLARED_IN_COMMIT(), 74)
    rationale = get("why", "rationale", "reason", "理由", "constraint") or get("breaking change")
    default_type = DecisionType.ARCHITECTURAL if is_breaking else passage.type
    return replace(
        passage,
        type=DecisionType.CONSTRAINT if get("constraint") else default_type,
        choice=shorten(" ".join(get("decision", "决策", "决定")), 600) or message.title,
        context=shorten(" ".join(rationale), 600) or quote_reason(_TRAILER.sub("", message.body)),
        alternatives=tuple(rejected) or find_alternatives(split_sentences(message.body)),
        factors=(base, *passage.factors),
        tags=(*passage.tags, *(["breaking"] if is_breaking else [])),
        text="",
    )
