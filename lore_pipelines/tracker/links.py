"""Finds how items relate, from what the tracker records and from what people wrote."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lore_pipelines.tracker.drafts import Draft, Reference
from lore_pipelines.tracker.records import Basis, Closing, Discussion, EntityType, Pointer, Relation

ITEM_URL = re.compile(
    r"https?://[^/\s]+/(?:(?:api/v3/)?repos/(?=[\w.-]+/[\w.-]+/(?:issues|pulls)/))?(?!orgs/[\w.-]+/discussions/)"
    r"(?P<project>[\w.-]+(?:/[\w.-]+){1,20}?)(?:/-)?"
    r"/(?P<type>issues|work_items|discussions|pulls?|merge_requests)/(?P<iid>\d{1,15})\b"
)
_NOT_PROSE = re.compile(
    r"```.*?(?:```|\Z)|``[^`\n]+``|`[^`\n]*`|<!--.*?(?:-->|\Z)|^ {0,3}>[^\n]*", re.DOTALL | re.MULTILINE
)
_URL = re.compile(r"(?:://|\bwww\.|]\()[!-(*-;=?-~]+")
_SHORT_REFERENCE = re.compile(
    r"(?<![&/\w.-])(\w[\w-]*(?:/[\w.-]+)+(?<!\.htm)(?<!\.html)(?<!\.md)(?<!\.pdf))?"
    r"([#!])(\d{1,15})(?![\w-]|\.\d)",
    re.ASCII,
)
_JIRA_KEY = re.compile(r"\b([A-Z][A-Z0-9_]+)-(\d{1,15})\b", re.ASCII)
# A closing comment may credit a request in any order of words: "#7 was merged, which addresses this".
_CREDITS = re.compile(
    r"(?i)\b(?:(?:fix|address)e[sd]|(?:re)?solve[sd]|merged|implemented|landed)\b|修复|解决|合并"
)
_DOUBTS = re.compile(r"(?i)\b(?:not|never|but|except|if|once|until|partl?y|partially)\b|n't|[?？没未不]")
_NOUN = r"(?: (?:the )?(?:issues?|bug|pr|mr|pull request|merge request))?[:：]? ?$"
# The words before a reference decide its relation, and whether it is inward. The first match counts.
_CUES = [
    (re.compile(pattern + _NOUN), relation, inward)
    for pattern, relation, inward in [
        (r"(?:\bnot|n't|\bpartial(?:ly)?|\bpartly|\bmay|\bmight)(?: \w+){1,3}", Relation.MENTIONS, False),
        (
            r"(?:\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing))|修复|关闭|解决)",
            Relation.CLOSES,
            False,
        ),
        (
            r"\b(?:fixed|closed|resolved|addressed|solved|done|implemented|handled|covered)"
            r"(?: \w+)?? (?:by|in|via|with)",
            Relation.CLOSES,
            True,
        ),
        (r"\b(?:duplicate|dupe?) of", Relation.DUPLICATES, False),
        (r"\b(?:super[sc]edes|replaces|obsoletes)", Relation.SUPERSEDES, False),
        (
            r"\b(?:(?:super[sc]eded|replaced|obsoleted) (?:by|with)|in favou?r of|(?:moved to|continued in))",
            Relation.SUPERSEDES,
            True,
        ),
        (r"\b(?:blocked (?:by|on)|depends on)", Relation.BLOCKS, True),
        (r"\bblocks", Relation.BLOCKS, False),
        (r"^mentioned in", Relation.MENTIONS, True),
    ]
]


def find_project(*urls: str) -> str:
    """Returns the project path of the first URL that points to an item, or the empty string."""
    return next((found["project"] for url in urls if (found := ITEM_URL.match(url))), "")


def is_merge_request(found: re.Match[str]) -> bool:
    return found["type"].startswith(("pull", "merge"))


def list_pointers(draft: Draft, threads: Sequence[Discussion], closing: Closing | None) -> list[Pointer]:
    """Returns what an item says about others. `links.sql` resolves this against the items that exist."""
    item = draft.item
    found = [_to_pointer(draft, reference, Basis.RECORD) for reference in draft.references]
    for text in (item.title, item.body, *(commit.message for commit in item.commits)):
        found += _scan_text(text, draft)
    for note in (note for thread in threads for note in thread.notes[0 if thread.root_note_id else 1 :]):
        is_closing = bool(closing and closing.note_id == note.id)
        for pointer in () if note.by_bot else _scan_text(note.body, draft):
            # A closing keyword has no effect in a comment, and "in favour of #7" is mostly an opinion.
            is_ignored = pointer.relation is Relation.CLOSES and not pointer.inward
            is_ignored |= pointer.relation is Relation.SUPERSEDES and pointer.inward and not is_closing
            kept = replace(pointer, relation=Relation.MENTIONS, inward=False) if is_ignored else pointer
            found.append(replace(kept, in_closing_note=is_closing))
    commits = (event.detail for event in draft.events if event.kind == "closed" and event.detail)
    found += (Pointer(item.id, Relation.CLOSES, True, Basis.RECORD, sha=sha) for sha in commits)
    if item.entity_type is EntityType.ISSUE:
        mentions = filter(None, draft.mentioning_commits)
        found += (Pointer(item.id, Relation.MENTIONS, True, Basis.RECORD, sha=sha) for sha in mentions)
    if closing and closing.quote and _CREDITS.search(closing.quote) and not _DOUBTS.search(closing.quote):
        credited = (each for each in _scan_text(closing.quote, draft) if each.relation is Relation.MENTIONS)
        found += (
            replace(each, relation=Relation.CLOSES, inward=True, in_closing_note=True) for each in credited
        )
    if closing and (sha := closing.named_commit):
        found.append(Pointer(item.id, Relation.CLOSES, True, Basis.TEXT, sha=sha, in_closing_note=True))
    return list(dict.fromkeys(found))


def _to_pointer(draft: Draft, to: Reference, basis: Basis) -> Pointer:
    return Pointer(
        draft.item.id, to.relation, to.inward, basis, to.project, to.entity_type, to.iid, draft.shares_numbers
    )


def _scan_text(text: str, draft: Draft) -> Iterator[Pointer]:
    if not any(mark in text for mark in ("#", "!", "://", "-")):
        return
    prose = _NOT_PROSE.sub(" ", text)
    found = [(url, url["project"], is_merge_request(url), url["iid"]) for url in ITEM_URL.finditer(prose)]
    # In a URL, `#45` is an anchor. URLs become spaces, which keeps the positions of the other matches.
    words = _URL.sub(lambda address: " " * len(address[0]), prose)
    if "#" in words or "!" in words:
        marks = "#" if draft.shares_numbers else "#!"
        found += [
            (each, each[1] or "", each[2] == "!", each[3])
            for each in _SHORT_REFERENCE.finditer(words)
            if each[2] in marks
        ]
    if not draft.item_key:
        found += [(key, key[1], False, key[2]) for key in _JIRA_KEY.finditer(prose)]
    for match, project, is_request, number in found:
        before = prose[max(0, match.start() - 60) : match.start()].lower()
        cued = ((relation, inward) for cue, relation, inward in _CUES if cue.search(before))
        relation, inward = next(cued, (Relation.MENTIONS, False))
        entity_type = EntityType.MR if is_request else EntityType.ISSUE
        basis = Basis.JIRA_KEY if match.re is _JIRA_KEY else Basis.TEXT
        yield _to_pointer(draft, Reference(relation, project, entity_type, int(number), inward), basis)
