"""Finds how items relate, from what the tracker records and from what people wrote."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lore_pipelines.tracker.drafts import Draft, Reference
from lore_pipelines.tracker.records import EntityType, Link, Relation, State, TrackerItem, make_item_id

ITEM_URL = re.compile(
    r"https?://[^/\s]+/(?:(?:api/v3/)?repos/(?=[\w.-]+/[\w.-]+/(?:issues|pulls)/))?"
    r"(?P<project>[\w.-]+(?:/[\w.-]+){1,20}?)(?:/-)?"
    r"/(?P<type>issues|work_items|pulls?|merge_requests)/(?P<iid>\d{1,15})\b"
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
            r"\b(?:fixed|closed|resolved|addressed|solved|done|implemented) (?:by|in|via|with)",
            Relation.CLOSES,
            True,
        ),
        (r"\b(?:duplicate|dupe?) of", Relation.DUPLICATES, False),
        (r"\b(?:blocked (?:by|on)|depends on)", Relation.BLOCKS, True),
        (r"\bblocks", Relation.BLOCKS, False),
        (r"^mentioned in", Relation.MENTIONS, True),
    ]
]
_STRONGEST_FIRST = list(Relation)


def find_project(*urls: str) -> str:
    """Returns the project path of the first URL that points to an item, or the empty string."""
    return next((found["project"] for url in urls if (found := ITEM_URL.match(url))), "")


def is_merge_request(found: re.Match[str]) -> bool:
    return found["type"].startswith(("pull", "merge"))


def find_links(drafts: Sequence[Draft], renamed: Mapping[str, str]) -> list[Link]:
    """Returns the strongest link from each item to each other item that it refers to.

    `renamed` maps a project's own path, in lower case, to the name that the user gave the source.
    """
    items = {draft.item.id: draft.item for draft in drafts}
    projects = {item.project.casefold(): item.project for item in items.values()} | dict(renamed)
    merged_by_sha = {
        sha: item
        for item in items.values()
        if item.state is State.MERGED
        for sha in (item.merge_commit, *(commit.sha for commit in item.commits))
        if sha
    }
    links = []
    for draft in drafts:
        item = draft.item
        recorded = [(reference, True) for reference in draft.references]
        written = [(reference, False) for reference in _read_references(draft, projects)]
        for reference, is_recorded in recorded + written:
            other_id = _resolve(draft, reference, items, projects)
            if other_id and other_id != item.id:
                is_certain = is_recorded or _is_plausible(item, reference, items.get(other_id))
                links.append(_make_link(item, reference, other_id, is_certain))
        closers = (merged_by_sha.get(event.detail or "") for event in draft.events if event.kind == "closed")
        links += [Link(each.id, Relation.CLOSES, item.id) for each in closers if each and each is not item]
    # The strongest relation comes last, so that it is the one that stays in the dictionary.
    links.sort(key=lambda link: _STRONGEST_FIRST.index(link.relation), reverse=True)
    return [link for _, link in sorted({(link.item_id, link.target_id): link for link in links}.items())]


def _resolve(
    draft: Draft, reference: Reference, items: Mapping[str, TrackerItem], projects: Mapping[str, str]
) -> str | None:
    """Returns the ID of the item that a reference points to.

    Returns None if the project is known and has no such item: the number is then a version or a colour.
    """
    project = projects.get(reference.project.casefold()) if reference.project else draft.item.project
    if project is None:
        return make_item_id(reference.project, reference.entity_type, reference.iid)
    entity_types = list(EntityType) if draft.shares_numbers else [reference.entity_type]
    ids = (make_item_id(project, kind, reference.iid) for kind in entity_types)
    return next((id for id in ids if id in items), None)


def _is_plausible(item: TrackerItem, reference: Reference, other: TrackerItem | None) -> bool:
    """Tells whether a relation that was read from text is plausible.

    Only a merge request closes an item, and "fixed by #7" counts once the item is closed and #7 is merged.
    """
    if reference.relation is not Relation.CLOSES:
        return True
    if reference.inward:
        return item.state is State.CLOSED and other is not None and other.state is State.MERGED
    return item.entity_type is EntityType.MR


def _make_link(item: TrackerItem, reference: Reference, other_id: str, is_certain: bool) -> Link:
    if not is_certain:
        return Link(item.id, Relation.MENTIONS, other_id)
    if reference.inward:
        return Link(other_id, reference.relation, item.id)
    return Link(item.id, reference.relation, other_id)


def _read_references(draft: Draft, projects: Mapping[str, str]) -> Iterator[Reference]:
    item = draft.item
    for text in (item.title, item.body, *(commit.message for commit in item.commits)):
        yield from _scan_text(text, draft, projects)
    for note in (post.note for post in draft.posts if not post.note.by_bot):
        for reference in _scan_text(note.body, draft, projects):
            # A closing keyword has no effect in a comment.
            is_ignored = reference.relation is Relation.CLOSES and not reference.inward
            yield replace(reference, relation=Relation.MENTIONS) if is_ignored else reference


def _scan_text(text: str, draft: Draft, projects: Mapping[str, str]) -> Iterator[Reference]:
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
        keys = _JIRA_KEY.finditer(prose)
        found += [(key, key[1], False, key[2]) for key in keys if key[1].casefold() in projects]
    for match, project, is_request, number in found:
        before = prose[max(0, match.start() - 60) : match.start()].lower()
        cued = ((relation, inward) for cue, relation, inward in _CUES if cue.search(before))
        relation, inward = next(cued, (Relation.MENTIONS, False))
        entity_type = EntityType.MR if is_request else EntityType.ISSUE
        yield Reference(relation, project, entity_type, int(number), inward)
