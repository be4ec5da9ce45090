"""Builds the `chat_threads` stage, which turns what a plugin yields into discussions."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from lore_pipelines.entry_points import find_release
from lore_pipelines.errors import UsageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.months import to_month
from lore_pipelines.sources import Family, Source, get_source, list_sources, resolve_path
from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker import records
from lore_pipelines.tracker.chat.plugin import GROUP, ChatThread, check_chat, load_kind, read_chat
from lore_pipelines.tracker.digests import digest_months, digest_thread
from lore_pipelines.tracker.exports import make_stamp
from lore_pipelines.tracker.records import Discussion, DiscussionKind, Note


def define_chat(given: Source) -> Source:
    """Has the plugin check a new source, and completes its location and name."""
    load_kind(given.kind)
    if given.project:
        raise UsageError(f"--project does not apply to a {given.kind} source", "Leave it out.")
    if given.is_remote:
        source = replace(given, name=given.name or given.kind)
    else:
        path = resolve_path(given.location)
        name = path.name if path.is_dir() else path.stem
        source = replace(given, location=str(path), name=given.name or name)
    check_chat(source)
    return source


def fingerprint_chats(home: Home) -> dict[str, str | None]:
    return {source.name: _fingerprint(source) for source in list_sources(home, Family.CHAT)}


def _fingerprint(source: Source) -> str | None:
    """Returns None for a server, and if the path or the plugin is gone, which the build then reports."""
    if source.is_remote or not (release := find_release(GROUP, source.kind)):
        return None
    root = Path(source.location)
    try:
        files = sorted(filter(Path.is_file, root.rglob("*"))) if root.is_dir() else [root]
        return hash_values(source, release, [(str(file), make_stamp(file.stat())) for file in files])
    except OSError:
        return None


def build_chat(home: Home, name: str) -> Output:
    source = get_source(home, name, Family.CHAT)
    if not source.is_remote:
        resolve_path(source.location)
    found: dict[str, Discussion] = {}
    failures = []
    for position, given in enumerate(read_chat(source), 1):
        try:
            if isinstance(given, Failure):
                failures.append(Failure(str(given.item), str(given.reason), bool(given.transient)))
                continue
            thread = _to_discussion(name, _validate(given))
            if found.setdefault(thread.id, thread) is not thread:
                raise ValueError("an earlier thread has the same ID")
        except (TypeError, ValueError, OverflowError) as error:
            reason = f'The plugin "{source.kind}" gave an invalid thread: {error}'
            failures.append(Failure(str(getattr(given, "id", "") or f"thread {position}"), reason))
    threads = sorted(found.values(), key=lambda thread: (thread.month, thread.id))
    digests = records.CHAT_DIGESTS.to_arrow(list(map(digest_thread, threads)))
    return Output(
        {
            records.CHAT_THREADS: threads,
            records.CHAT_DIGESTS: digests,
            records.CHAT_MONTHS: digest_months(digests),
        },
        {"notes": sum(len(thread.notes) for thread in threads)},
        failures,
    )


def _validate(given: object) -> ChatThread:
    if not isinstance(given, ChatThread):
        raise TypeError(f"it is a {type(given).__name__}, not a ChatThread")
    thread = msgspec.convert(msgspec.to_builtins(given, builtin_types=(datetime,)), ChatThread)
    if not (thread.id and thread.id.isprintable()):
        raise ValueError("its ID is empty or not printable")
    if not thread.messages:
        raise ValueError("it has no messages")
    [(id, count)] = Counter(message.id for message in thread.messages).most_common(1)
    if count > 1:
        raise ValueError(f'{count} of its messages have the ID "{id}"')
    if any(message.sent_at.utcoffset() is None for message in thread.messages):
        raise ValueError("a message's time has no time zone")
    return thread


def _to_discussion(source: str, thread: ChatThread) -> Discussion:
    notes = tuple(
        Note(
            each.id,
            each.author,
            each.sent_at.astimezone(UTC),
            each.text,
            each.url,
            None,
            each.system,
            each.by_bot,
        )
        for each in sorted(thread.messages, key=lambda message: message.sent_at)
    )
    id = f"{source}:{thread.id}"
    return Discussion(
        id=id,
        item_id=id,
        project=source,
        entity_type=None,
        iid=None,
        kind=DiscussionKind.CONVERSATION,
        title=thread.title,
        root_note_id=notes[0].id,
        path=None,
        resolved=None,
        month=to_month(notes[0].created_at),
        notes=notes,
    )
