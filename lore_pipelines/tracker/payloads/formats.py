"""Recognises a payload's format from its content, and passes it to the parser for that format."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from pydantic import ValidationError

from lore_pipelines.config.tracker import TrackerConfig
from lore_pipelines.errors import InputError
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.json_values import split_values
from lore_pipelines.text.spreadsheets import NoHeaderError
from lore_pipelines.tracker.drafts import Contents, Draft, NotAnExportError
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.payloads.github import read_github_comment, read_github_item, unwrap_item
from lore_pipelines.tracker.payloads.gitlab import read_gitlab_item, read_gitlab_notes
from lore_pipelines.tracker.payloads.spreadsheet import read_spreadsheet
from lore_pipelines.tracker.payloads.strangers import StrangeFileError, explain_content

# Allows for a byte order mark, and for the zero bytes of UTF-16 and UTF-32.
_JSON_START = re.compile(rb"[\s\x00\xef\xbb\xbf\xfe\xff]*[\[{]")
_JSON_AFTER_COMMENT = re.compile(rb"(?:\xef\xbb\xbf)?((?:```|//|#)[^\n]{0,200})\n\s*[\[{]")
_JSON_LINE = re.compile(r'^\{\s?".*\}\s*$', re.MULTILINE)
_MERGE_REQUEST_KEYS = ("pulls", "pull_requests", "merge_requests")
_STATES = ("", "open", "opened", "reopened", "locked", "closed", "merged")
_WRAPPER_KEYS = ("issues", *_MERGE_REQUEST_KEYS, "items")


def read_payload(content: bytes, name: str, settings: TrackerConfig | None = None) -> Contents:
    """Parses a payload. A bad item becomes a failure in the result; a bad payload raises `InputError`."""
    text = decode_text(content) if _JSON_START.match(content) else ""
    try:
        contents = _read_json(text, name) if text else read_spreadsheet(content, name, settings)
    except (NoHeaderError, NotAnExportError):
        if found := _JSON_AFTER_COMMENT.match(content):
            raise InputError(
                f"{name} line 1 is not JSON: {found[1].decode(errors='replace').strip()}",
                "Remove the comment or the fence around the JSON.",
            ) from None
        raise StrangeFileError(name, explain_content(content)) from None
    if contents.failures and not (contents.drafts or contents.detached_posts):
        first = contents.failures[0]
        raise InputError(f"{first.item}: {first.reason}", "Correct it, or export it again.")
    return contents


def _read_json(text: str, name: str) -> Contents:
    contents = Contents()
    unknown = []

    def skip_line(where: str, reason: str) -> bool:
        """Records a bad line as a failure and returns True, if the text is JSON Lines.

        Recognising JSON Lines can take a scan of the whole text, so it is done only after an error.
        """
        if text.lstrip().startswith("[") or not _JSON_LINE.search(text):
            return False
        contents.failures.append(Failure(where, reason))
        return True

    values = split_values(text, name, "If the file was cut short, export it again.", skip_line)
    objects = (each for _, value in values for each in _list_objects(value, PurePosixPath(name).parent.name))
    for position, (raw, container) in enumerate(objects, 1):
        where = f"{name} object {position}"
        try:
            if not (isinstance(raw, dict) and _read_object(unwrap_item(raw), container, contents)):
                unknown.append(Failure(where, "It is not an issue, a merge request or a comment"))
            elif (state := _find_unknown_state(unwrap_item(raw))) is not None:
                reason = f'Its state "{state[:80]}" is not open, closed or merged, so it counts as open'
                contents.failures.append(Failure(where, reason))
        except ValidationError as error:
            problem = error.errors()[0]
            reason = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
            contents.failures.append(Failure(where, reason))
    if unknown and not (contents.drafts or contents.detached_posts or contents.failures):
        raise NotAnExportError(name)
    contents.failures += unknown
    authors = (draft.item.author or "" for draft in contents.drafts)
    if apps := {author.removeprefix("app/") for author in authors if author.startswith("app/")}:
        contents.drafts = [_mark_apps(draft, apps) for draft in contents.drafts]
    return contents


def _find_unknown_state(raw: Json) -> str | None:
    state = raw.get("state") if "title" in raw else None
    return state if isinstance(state, str) and state.lower() not in _STATES else None


def _mark_apps(draft: Draft, apps: set[str]) -> Draft:
    """`gh` writes an app as `app/NAME` where it opened an item, but as a bare `NAME` where it commented."""
    posts = (
        replace(post, note=replace(post.note, by_bot=True)) if post.note.author in apps else post
        for post in draft.posts
    )
    return replace(draft, posts=tuple(posts))


def _list_objects(value: object, container: str) -> Iterator[tuple[object, str]]:
    """Yields each object with the key or folder that holds it, which may be the only sign of its type."""
    if isinstance(value, list):
        for each in value:
            yield from _list_objects(each, container)
    elif isinstance(value, dict) and (keys := [k for k in _WRAPPER_KEYS if isinstance(value.get(k), list)]):
        for key in keys:
            yield from _list_objects(value[key], key)
    else:
        yield value, container


def _read_object(raw: Json, container: str, contents: Contents) -> bool:
    """Adds an object of a known kind to `contents`, and returns whether it did."""
    # A milestone also has a number and a title, and must not pass for an issue.
    if "open_issues" in raw or "/milestones/" in str(raw.get("web_url")):
        return False
    if "iid" in raw:
        contents.drafts.append(read_gitlab_item(raw, is_request=container in _MERGE_REQUEST_KEYS))
    elif "number" in raw:
        contents.drafts.append(read_github_item(raw, is_pull=container in _MERGE_REQUEST_KEYS))
    elif "individual_note" in raw or "noteable_type" in raw:
        contents.detached_posts += read_gitlab_notes(raw)
    elif "body" in raw and ("issue_url" in raw or "pull_request_url" in raw):
        contents.detached_posts.append(read_github_comment(raw))
    else:
        return False
    return True
