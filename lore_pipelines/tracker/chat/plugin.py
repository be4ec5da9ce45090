"""The types with which another package adds a kind of source, and the calls that Lore makes to it."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from lore_pipelines.entry_points import list_plugins, load_plugin
from lore_pipelines.errors import InputError, LoreError, UsageError
from lore_pipelines.sources import FAMILIES, Source
from lore_pipelines.storage.receipt import Failure

GROUP = "lore.sources"


@dataclass(frozen=True)
class SourceSettings:
    """What the user gave to `lore source add`."""

    location: str
    """The absolute path of a file or folder, or a URL."""
    scope: str | None = None
    """The value of `--scope`, which means whatever the plugin says."""
    secret_env: str | None = None
    """The name of the environment variable with a password or token, if the user gave one."""


@dataclass(frozen=True)
class ChatMessage:
    id: str
    """Unique in its thread, and the same after an edit. An analysis cites it."""
    author: str | None
    sent_at: datetime
    """With a time zone."""
    text: str
    """Plain text or Markdown."""
    url: str | None = None
    by_bot: bool = False
    system: bool = False
    """Whether the service wrote it, as in "Ana joined". Like a bot's message, it is not analysed."""


@dataclass(frozen=True)
class ChatThread:
    id: str
    """Unique in its source, and the same when the thread grows."""
    title: str
    messages: Sequence[ChatMessage]
    """At least one, in any order."""


@dataclass(frozen=True)
class SourcePlugin:
    """What an entry point in the group `lore.sources` refers to. Its name is the kind of source."""

    read: Callable[[SourceSettings], Iterable[ChatThread | Failure]]
    """Yields every thread that the source holds, and a `Failure` for each part that it cannot read.

    If it raises, Lore reports the error and keeps the threads that it read before.
    """
    check: Callable[[SourceSettings], None] = lambda _: None
    """Quickly raises a `LoreError` if this is no such source. `lore source add` and `lore doctor` call it."""


def check_chat(source: Source) -> None:
    plugin = load_kind(source.kind)
    with _blame(source):
        plugin.check(SourceSettings(source.location, source.scope, source.secret_env))


def read_chat(source: Source) -> list[object]:
    """Returns whatever the source's plugin yields, which is still to be validated."""
    plugin = load_kind(source.kind)
    with _blame(source):
        return list(plugin.read(SourceSettings(source.location, source.scope, source.secret_env)))


def load_kind(kind: str) -> SourcePlugin:
    if plugin := load_plugin(GROUP, kind, SourcePlugin):
        return plugin
    kinds = ", ".join(dict.fromkeys([*FAMILIES, *list_plugins(GROUP)]))
    raise UsageError(
        f'"{kind}" is not a kind of source that Lore or an installed plugin reads',
        f"Install the package that adds it to {GROUP}, or use one of: {kinds}.",
    )


@contextmanager
def _blame(source: Source) -> Iterator[None]:
    """Names the plugin in an error that it did not expect. The text is left out if it may hold a token."""
    try:
        yield
    except LoreError:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        may_hold_token = (source.is_remote or source.secret_env) and not isinstance(error, ImportError)
        cause = type(error).__name__ if may_hold_token else f"{type(error).__name__}: {error}"
        raise InputError(
            f'The plugin "{source.kind}" ({GROUP}) failed on {source.location},'
            f" at {frame.filename}:{frame.lineno}, with {cause}",
            "Check the source, or repair the plugin. What was read before is kept.",
        ) from None
