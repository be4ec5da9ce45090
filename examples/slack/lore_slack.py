"""Reads the export of a Slack workspace: `lore source add slack EXPORT`.

An export is a zip file or a folder, with users.json, channels.json and a `CHANNEL/YYYY-MM-DD.json` for each
day. A message with replies makes a thread, and so do a channel's other messages of one day.
"""

import html
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AliasPath, BaseModel, Field, TypeAdapter, ValidationError

from lore_pipelines.errors import InputError
from lore_pipelines.plugins import ChatMessage, ChatThread, Failure, SourcePlugin, SourceSettings

T = TypeVar("T")
Timestamp = Annotated[str, Field(pattern=r"^[0-9]{1,10}\.[0-9]{1,6}$")]

_ADVICE = "Give the zip file that Slack exported as JSON, or the folder that it was unpacked into."
_DAY_FILE = re.compile(r"([^/]+)/(\d{4}-\d\d-\d\d)\.json")
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_SPEECH = (
    None,
    "bot_message",
    "file_comment",
    "file_share",
    "me_message",
    "reply_broadcast",
    "thread_broadcast",
)
_EDIT_LOG = ("message_changed", "message_deleted")


class User(BaseModel):
    id: str
    name: str = ""
    real_name: str | None = Field(None, validation_alias=AliasPath("profile", "real_name"))
    is_bot: bool = False


class Channel(BaseModel):
    id: str
    name: str | None = None
    """A direct conversation has none, and its folder is named by its ID."""


class File(BaseModel):
    name: str | None = None


class Message(BaseModel):
    ts: Timestamp
    thread_ts: Timestamp | None = None
    subtype: str | None = None
    text: str | None = None
    user: str | None = None
    username: str | None = None
    real_name: str | None = Field(None, validation_alias=AliasPath("user_profile", "real_name"))
    bot_id: str | None = None
    files: list[File] = []


@dataclass(frozen=True)
class Export:
    location: str
    paths: Mapping[str, str]
    """The name that `read` takes for each file, by its path from the folder that holds channels.json."""
    read: Callable[[str], bytes]

    def load(self, path: str, item: type[T]) -> list[T]:
        """Returns the list in a file, or an empty one if the export has no such file."""
        if path not in self.paths:
            return []
        try:
            # Python's parser accepts a byte order mark, and an emoji that was cut in half.
            listed = json.loads(self.read(self.paths[path]))
            return TypeAdapter(list[item]).validate_python(listed)  # type: ignore[valid-type]
        except ValueError as error:
            reason = _explain(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{path} in {self.location} cannot be read: {reason}", _ADVICE) from None


@contextmanager
def open_export(location: str) -> Iterator[Export]:
    root = Path(location)
    if root.is_dir():
        names = [path.relative_to(root).as_posix() for path in root.rglob("*.json")]
        yield Export(location, _find_paths(location, names), lambda name: (root / name).read_bytes())
    elif zipfile.is_zipfile(root):
        # Slack writes names in UTF-8, and does not always say so.
        with zipfile.ZipFile(root, metadata_encoding="utf-8") as archive:
            yield Export(location, _find_paths(location, archive.namelist()), archive.read)
    else:
        raise InputError(f"{location} is neither a folder nor a whole zip file", _ADVICE)


def _find_paths(location: str, names: list[str]) -> dict[str, str]:
    lists = [name for name in names if name.rpartition("/")[2] == "channels.json"]
    if len(lists) != 1:
        problem = "holds several exports" if lists else "has no channels.json"
        raise InputError(f"{location} {problem}", _ADVICE)
    top = lists[0].removesuffix("channels.json")
    return {name.removeprefix(top): name for name in sorted(names) if name.startswith(top)}


def check_export(settings: SourceSettings) -> None:
    if settings.scope or settings.secret_env:
        raise InputError("A slack source takes neither --scope nor --secret-env", "Leave them out.")
    with open_export(settings.location) as export:
        export.load("channels.json", Channel)


def read_export(settings: SourceSettings) -> Iterator[ChatThread | Failure]:
    with open_export(settings.location) as export:
        users = {
            each.id: each for path in ("org_users.json", "users.json") for each in export.load(path, User)
        }
        lists = ("channels.json", "groups.json", "mpims.json", "dms.json")
        ids = {each.name or each.id: each.id for path in lists for each in export.load(path, Channel)}
        names = {id: name for name, id in ids.items()} | {
            id: each.real_name or each.name for id, each in users.items()
        }
        threads: dict[tuple[str, str], dict[str, ChatMessage]] = defaultdict(dict)
        for found in filter(None, map(_DAY_FILE.fullmatch, export.paths)):
            folder, day = found.groups()
            for each in _read_day(export, found[0]):
                if isinstance(each, Failure):
                    yield each
                elif each.subtype not in _EDIT_LOG:
                    message = _to_message(each, ids.get(folder), users, names)
                    threads[folder, each.thread_ts or day][each.ts] = message
    for (folder, start), by_id in threads.items():
        messages = sorted(by_id.values(), key=lambda message: message.sent_at)
        opening = next((each.text for each in messages if each.text.strip() and not each.system), start)
        title = f"#{folder}: {' '.join(opening.split())[:80]}"
        yield ChatThread(f"{ids.get(folder, folder)}/{start}", title, messages)


def _read_day(export: Export, path: str) -> Iterator[Message | Failure]:
    try:
        listed: list[Any] = export.load(path, object)
    except InputError as error:
        yield Failure(path, error.message)
        return
    for position, raw in enumerate(listed, 1):
        try:
            yield Message.model_validate(raw)
        except ValidationError as error:
            yield Failure(f"{path} message {position}", _explain(error))


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"]), problem["msg"]])


def _to_message(
    given: Message, channel_id: str | None, users: Mapping[str, User], names: Mapping[str, str]
) -> ChatMessage:
    text = html.unescape(_MARKUP.sub(lambda found: _spell_out(found, names), given.text or ""))
    user = users.get(given.user or "")
    return ChatMessage(
        id=given.ts,
        author=names.get(given.user or "") or given.real_name or given.username or given.user,
        sent_at=datetime.fromtimestamp(float(given.ts), UTC),
        text="\n".join([text, *(f"[{file.name}]" for file in given.files if file.name)]).strip(),
        url=channel_id and f"https://slack.com/archives/{channel_id}/p{given.ts.replace('.', '')}",
        by_bot=bool(given.bot_id or given.subtype == "bot_message" or (user and user.is_bot)),
        system=given.subtype not in _SPEECH,
    )


def _spell_out(found: re.Match[str], names: Mapping[str, str]) -> str:
    """Turns a mention or a link, such as `<@U12>`, `<!here>` or `<https://a.example|text>`, into text."""
    target, label = found.groups()
    if target[0] in "@#":
        return target[0] + (label or names.get(target[1:], target[1:]))
    if target[0] == "!":
        return label or f"@{target[1:]}"
    return f"[{label}]({target})" if label else target


SOURCE = SourcePlugin(read_export, check_export)
